PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: install demo test lint lint-js pins acceptance bench baselines docs
.PHONY: run-packages test-packages acceptance-packages

# Installs those of the Debian packages that are missing. The lock makes parallel targets take turns.
define apt_install
	@missing=$$(for name in $(1); do \
		dpkg-query -W -f '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
	if [ -z "$$missing" ]; then :; elif command -v apt-get >/dev/null; then \
		flock Makefile $(SUDO) apt-get update -qq && \
		flock Makefile $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; \
	else echo "This is not Debian. See that these are installed:" $$missing; fi
endef

install: .venv/installed

demo: install
	$(BIN)/phasepanel demo

test:
	$(MAKE) --jobs 3 lint test-packages
	$(BIN)/python -m compileall -q backend ml migrations
	$(BIN)/pytest -n 2 --dist loadscope --no-loadscope-reorder

lint: .venv/installed-dev lint-js
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js: node_modules/installed
	npm run --silent lint

# Full-size training, faults, fuzzing, fresh installs and the image.
acceptance: .venv/installed-dev .served/installed test-packages acceptance-packages
	$(BIN)/pytest -n 2 --dist loadscope --no-loadscope-reorder -m acceptance

# Times PhasePanel beside each baseline. FOOTAGE=path names a surgical video to do it on.
bench: baselines test-packages
	$(BIN)/python -m benchmarks $(if $(FOOTAGE),--footage "$(FOOTAGE)")

baselines: .venv/installed-dev .baselines/installed

docs: .venv/installed-dev
	$(BIN)/python -m tests.cli.reference > docs/commands.md

# Renews constraints.txt with the newest versions. With UPGRADE= it only follows pyproject.toml.
# It does not install the old pins first, as they may be what no longer installs.
UPGRADE ?= --upgrade
pins:
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv pip compile pyproject.toml --extra dev $(UPGRADE) --output-file constraints.txt \
		--universal --python-version 3.11 --fork-strategy fewest \
		--quiet --no-annotate --custom-compile-command "make pins"

run-packages:
	$(call apt_install,ca-certificates python3-venv ffmpeg)

test-packages: .tools/installed
	$(call apt_install,chromium fonts-dejavu-core fonts-inter fonts-ipaexfont-gothic git postgresql redis-server)

acceptance-packages:
	$(call apt_install,buildah debootstrap)
	$(call apt_install,firefox-esr webkit2gtk-driver xvfb gstreamer1.0-libav gstreamer1.0-plugins-good)
	$(call apt_install,libreoffice-writer fonts-liberation fonts-dejavu-core fonts-ipaexfont-gothic)
	$(call apt_install,texlive-latex-recommended texlive-fonts-recommended texlive-luatex lmodern)

.venv/installed: pyproject.toml constraints.txt | run-packages
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Debian has no Compose v2. Without it and Caddy, the tests of the compose file are skipped.
# It has no geckodriver either, without which the acceptance test in Firefox fails.
.tools/installed:
	if command -v micromamba >/dev/null; then rm -rf .tools && \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge docker-compose caddy geckodriver && \
		touch $@; fi

node_modules/installed: package-lock.json
	$(if $(shell command -v npm),,$(call apt_install,npm))
	npm ci --silent --ignore-scripts
	touch $@

# transformers is no dependency of the product, so it lies apart. It finds torch in .venv.
.served/installed: tests/whole/served_model.txt | .venv/installed
	$(BIN)/python -m venv --clear .served
	$(BIN)/python -c "import site; print(*site.getsitepackages(), sep='\n')" \
		> "$$(.served/bin/python -c 'import site; print(site.getsitepackages()[0])')/venv.pth"
	.served/bin/pip install --quiet -r $<
	touch $@

.baselines/installed: benchmarks/baselines/video.txt benchmarks/baselines/otree/requirements.txt | .venv/installed
	$(BIN)/pip install --quiet --no-deps --upgrade --target .baselines/video -r $<
	$(PYTHON) -m venv .baselines/otree
	.baselines/otree/bin/pip install --quiet -r benchmarks/baselines/otree/requirements.txt
	touch $@
