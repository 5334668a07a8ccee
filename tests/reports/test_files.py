import json
import re
import subprocess
from xml.etree import ElementTree

import docx
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from sqlalchemy import update

from phasepanel.reports.stamps import has_participants
from phasepanel.survey.models import Feedback
from tests.exports.panels import add_readers, add_run, change
from tests.reports.documents import compiled
from tests.reports.reading import paper_like, written
from tests.support.commands import run
from tests.support.studies import add_study

MARKUP = r'=<script>alert(1)</script> $\frac$ \input{x} 50% & "a_b" ../# [^~]'
PAPER = (
    "table1 table2 table3 table4 tableS6 tableS7 figure1 figure2 figure3 figure4 figureS5 figureS6"
)


def marked_up(store):
    study = add_study(
        store,
        procedures=8,
        title=MARKUP,
        phases=[{"name": MARKUP}, {"name": "[b]"}, {"name": "*c"}],
        analysis={"groups": {MARKUP: ["Resident", "Fellow"]}},
    )
    add_readers(store, study, 12, cohort="simulated")
    for model, fraction in [("resnet50", 0.5), ("resnet50", 1.0), ("lstm10", 1.0)]:
        add_run(store, study, model, fraction=fraction)
    change(store, update(Feedback).values(comment=MARKUP + "\n\nmore", landmarks=MARKUP))
    return study


def test_a_whole_report_is_labelled_accessible_and_keeps_text_as_text(store, tmp_path, browser):
    study, out = marked_up(store), tmp_path / "report"
    run(store, "report", study.slug, "--cohort", "simulated", "--out", out)
    document = json.loads((out / "results.json").read_text())
    assert set(PAPER.split()) <= {path.name.split("_")[0] for path in out.glob("*/*")}
    for name in document["figures"]:
        words = "".join(ElementTree.parse(out / f"figures/{name}.svg").getroot().itertext())
        assert ("Simulated participants" in words) == has_participants(name)
        assert Image.open(out / f"figures/{name}.png").width > 1000
        assert (out / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    for name in document["tables"]:
        csv, tex = ((out / f"tables/{name}.{ending}").read_text() for ending in ("csv", "tex"))
        assert {"Simulated participants" in each for each in (csv, tex)} == {has_participants(name)}
        assert not re.search(r'(^|,)"?=', csv, re.MULTILINE)
        assert r"\input" not in tex

    fonts = re.findall(
        r"font-family: ([^;\"]*)", (out / "figures/figure2_accuracy.svg").read_text()
    )
    assert set(fonts) == {"'DejaVu Sans', 'IPAexGothic', sans-serif"}
    word = docx.Document(out / "report.docx")
    assert len(word.inline_shapes) == len(document["figures"])
    assert MARKUP in [paragraph.text for paragraph in word.paragraphs]
    assert r"\input{tables/people_models.tex}" in (out / "report.tex").read_text()
    assert f"n_{MARKUP}" in document["tables"]["profiles"]["rows"][0]
    assert not re.search(r'"title": "(Table|Figure) S?\d', json.dumps(document))

    page = browser.new_page(viewport={"width": 390, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "report.html").as_uri())
    assert requests == [page.url]
    assert page.inner_text("h1") == MARKUP
    assert page.locator("script").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert Axe().run(page).response["violations"] == []
    page.close()

    # The next report in the same folder leaves none of this one's figures behind.
    (out / "figures/mine.png").touch()
    assert "No participant is in the analysis yet." in written(store, study, out)
    assert not (out / "figures/figure2_accuracy.png").exists()
    assert (out / "figures/mine.png").exists()


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_one_participant_can_be_drawn(store, tmp_path):
    page = written(store, paper_like(store, 1), tmp_path)
    assert "cannot be tested" in page
    assert 'id="tests_groups"' not in page
    assert "tables/tests_groups.csv" in page
    assert not re.search(r">\s*(nan|None)\b", page)
    assert "No participants" not in (tmp_path / "figures/figure2_accuracy.svg").read_text()


@pytest.mark.acceptance
def test_every_table_compiles_alone_and_the_whole_within_its_margins(store, tmp_path):
    written(store, marked_up(store), tmp_path, "simulated")
    tables = "\\clearpage\n".join(path.read_text() for path in sorted(tmp_path.glob("*/*.tex")))
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        + f"\n{tables}\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-1000:]
    assert "Overfull" not in compiled(tmp_path, "pdflatex")
