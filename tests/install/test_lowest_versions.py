"""The lower bounds in pyproject.toml are true: tests that reach each dependency pass on them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from packaging.version import Version

from tests.install.image import ROOT, call
from tests.install.test_declared import NEEDED, by_name

pytestmark = pytest.mark.acceptance

TESTS = [
    *["annotations", "deploy", "exports", "jobs", "reports", "stats", "studies", "web/api"],
    *["cli/test_commands.py", "db/test_migrations.py"],
    *["ml/test_folds.py", "ml/test_hardware.py", "ml/test_inference.py", "ml/test_trunks.py"],
    *["runs/test_downloads.py", "survey/test_qr.py", "video/test_cut.py"],
    "ml/screening/test_text.py",
]


@pytest.fixture
def lowest_python(tmp_path):
    """An environment with the lowest version of each dependency, and test tools that fit."""
    uv, python = [sys.executable, "-m", "uv", "--no-cache", "--quiet"], tmp_path / "venv/bin/python"
    call(*uv, "venv", "--python", sys.executable, tmp_path / "venv")
    options = ["--python", python, "--no-header", "--no-annotate", "--resolution=lowest-direct"]
    resolved = by_name(call(*uv[:-1], "pip", "compile", *options, ROOT / "pyproject.toml").split())
    for name, needed in NEEDED.items():
        (bound,) = (each for each in needed.specifier if each.operator == ">=")
        (chosen,) = resolved[name].specifier
        assert Version(chosen.version) == Version(bound.version), f"raise the bound of {name}"
    (tmp_path / "lowest.txt").write_text("\n".join(str(resolved[name]) for name in NEEDED))
    options = ["--python", python, "--constraints", tmp_path / "lowest.txt"]
    call(*uv, "pip", "install", *options, "--editable", f"{ROOT}[dev]")
    yield python
    shutil.rmtree(tmp_path / "venv")


def test_the_lowest_versions_that_are_allowed_work(lowest_python):
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    command = [lowest_python, "-m", "pytest", "-q", *(f"tests/{name}" for name in TESTS)]
    # That page quotes the help as the pinned Typer words it.
    command += ["-k", "not test_the_reference_is_current", "--tb=short", "--disable-warnings"]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-20_000:] + result.stderr
    assert re.search(r"\d{3,} passed", result.stdout)
