import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.reference import reference
from tests.support.commands import Server, run
from tests.support.researchers import stranger
from tests.support.studies import add_study

ROOT = Path(__file__).parents[2]


def test_the_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, target)
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert [
        (page.name, target) for page, target in links if not (page.parent / target).exists()
    ] == []
    assert set(pages[1:]) <= {page.parent / target for page, target in links}


def test_help_loads_no_heavy_library():
    script = "import sys, phasepanel.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"sqlalchemy", "numpy", "fastapi", "celery", "torch"}.isdisjoint(loaded)


def test_a_study_from_its_template_to_its_deletion(store, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(run(store, "study", "template", "rapn").stdout)
    run(store, "study", "create", file)
    assert "exists already" in run(store, "study", "create", file, fails=True).stderr
    file.write_text(file.read_text().replace("minutes = 30", "minutes = 20"))
    run(store, "study", "update", file)
    assert "lasts about 20 minutes" in run(store, "study", "protocol", "rapn").stdout
    run(store, "study", "delete", "rapn", "--yes")
    assert "rapn" not in run(store, "study", "list").stdout


def test_opening_prints_the_link_alone_and_the_interval_beside_it(store):
    study = add_study(store, procedures=30)
    result = run(store, "study", "open", "cholec80", "--confirm")
    assert result.stdout == f"http://127.0.0.1:8000/s/cholec80?code={study.links[0].code}\n"
    assert "expect a 95% interval" in result.stderr
    assert stranger(store).post(run(store, "sign-in").stdout.strip()).url.path == "/admin/welcome"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["study", "open", "nope"], "There is no study 'nope'"),
        (["study", "template", "nope"], "Choose from rapn, cholec80, blank"),
        (["worker"], "needs PHASEPANEL_BROKER_URL"),
        (["jobs", "retry", "nope"], "There is no job"),
    ],
)
def test_a_mistake_ends_in_its_cause(store, arguments, told):
    assert told in run(store, *arguments, fails=True).stderr


def test_a_busy_port_is_named(store):
    with Server(store) as server:
        assert "--port" in run(store, "serve", "--port", server.port, fails=True).stderr
