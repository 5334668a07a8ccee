"""One description of the content, as HTML, Word and LaTeX."""

import re
import subprocess
from dataclasses import replace

import pytest
from docx.enum.section import WD_ORIENT
from pypdfium2 import PdfDocument

from phasepanel.reports import latex, paper
from phasepanel.reports.content import Field, Missing, Pivot, Plot, Table, Text, count, percent
from phasepanel.reports.document import PRINTED_ROWS, Results
from phasepanel.reports.files import as_json
from phasepanel.reports.grid import grid_of
from phasepanel.reports.latex_text import escape
from phasepanel.reports.outline import divided
from phasepanel.reports.prose import Bullets, Gap, Heading, Ref, See, joined, say
from tests.reports.documents import (
    as_html,
    as_latex,
    as_word,
    compiled,
    text_of,
    write_without_drawing,
)

MARKUP = r'</w:t><w:fldSimple w:instr="DATE"/> { DATE } &amp; <b> \input{x} 50% $a_b$ [^~] -- #'
SCRIPTS = "胆嚢の剥離 تشريح المرارة כיס מרה Желчь Gefäß ≥"
TYPED = f"{MARKUP} \x00\x0b\x13\ufffe\u202e {SCRIPTS} 🙂 {'w' * 90}\r\nmore"
SCORES = Table(
    "scores",
    "Scores",
    [
        Field("Group", "group"),
        Field("Condition", "condition", names={"frame": "Stills"}),
        Field("n", "n", count),
        Field("Accuracy (%)", "accuracy low high", percent),
    ],
    [
        {"group": "A", "condition": "frame", "n": 3, "accuracy": 0.5, "low": 0.4, "high": 0.6},
        {"group": "B", "condition": "frame", "n": 0, "remark": "Nobody."},
        {"group": "A", "condition": "snippet", "n": 4, "accuracy": 0.7},
    ],
    pivot=Pivot(down="group", across="condition"),
)


def wide(name, conditions):
    rows = [SCORES.rows[0] | {"condition": f"c{i}"} for i in range(conditions)]
    return replace(SCORES, name=name, rows=rows)


def sample(typed="Plain"):
    opening = say(
        "{table} has them{see}. Ask {gap}.",
        table=Ref("scores"),
        see=See("absent", "plot", "said"),
        gap=Gap("the ethics committee"),
    )
    comments = [Field(typed, "who"), Field("Comment", "comment", prose=True)]
    said = Table("said", typed, comments, [{"who": typed, "comment": typed}] * 30, note=typed)
    main = [Text("answer", "Answer", [opening, Heading(typed), Bullets([typed, "Two"])]), SCORES]
    main += [Plot("plot", "A plot", "Its caption.", None), Missing("absent", "Absent", "No data.")]
    long = replace(said, name="long", title="Long", rows=said.rows[:1] * (PRINTED_ROWS + 1))
    supplement = {
        "More": [long, said, wide("wide", 7), wide("wider", 16)],
        "Empty": [Missing("other", "Other", "No data.")],
    }
    return Results("s", typed, "pilot", ["A notice."], "Pilot data", {"Results": main}, supplement)


def test_blocks_are_numbered_as_they_are_printed_and_the_rest_are_listed_once():
    results = sample()
    labels = ["Table 1", "Figure 1", "Table S1", "Table S2", "Table S3"]
    assert list(results.numbers.values()) == labels
    assert [each.text[:-1] for each in as_html(results).find_class("label")] == labels
    captions = [p._p for p in as_word(results).paragraphs if p.style.name == "Caption"]
    assert [text_of(each).partition(".")[0] for each in captions] == labels
    assert re.findall(r"\\label\{(?:tab|fig):(\w+)", as_latex(results)) == list(results.numbers)
    *_, last = results.sections
    assert [each.title for each in results.sections] == ["Results", "More", last.title]
    assert [results.lines(text) for text in last.blocks] == [
        ["Long: tables/long.csv"],
        ["Absent; Other: No data."],
    ]
    assert len(as_json(results)["tables"]["long"]["rows"]) == PRINTED_ROWS + 1


def test_the_main_part_takes_its_blocks_out_of_their_sections():
    other = replace(SCORES, name="other")
    parts = divided({"Groups": [other, SCORES]}, {"Results": ["unknown", "scores"]})
    assert parts == ({"Results": [SCORES]}, {"Groups": [other]})


def test_references_and_gaps_are_marked_in_each_format():
    results, gap = sample(), "[Authors: the ethics committee]"
    opening = f"Table 1 has them (Figure 1, Table S1). Ask {gap}."
    assert as_json(results)["texts"]["answer"] == [opening, "Plain", "Plain", "Two"]
    card = as_html(results).get_element_by_id("answer")
    assert card.find("p").text_content() == opening
    assert card.xpath(".//a/@href | .//mark/text()") == ["#scores", "#plot", "#said", gap]
    (line,) = (p._p for p in as_word(results).paragraphs if text_of(p._p) == opening)
    assert line.xpath("w:fldSimple/@w:instr")[0] == r" REF scores \h "
    assert line.xpath("w:r[w:rPr/w:highlight]/w:t/text()") == [gap]
    assert r"(Figure~\ref{fig:plot}, Table~\ref{tab:said}). Ask \gap{" in as_latex(results)


def test_prose_refuses_to_lose_its_numbers():
    with pytest.raises(TypeError, match="needs a format"):
        say("{share}", share=0.5)
    with pytest.raises(TypeError, match="f-string"):
        f"{say('{n}', n=1)}"
    assert (
        sample().plain(joined(["{a}", "", say("{b}", b="{c}") * True, say("x") * 0])) == "{a} {c}"
    )


def test_a_pivot_is_printed_side_by_side_and_stored_tidy():
    results = sample()
    expected = [
        ["", "Stills", "snippet"],
        ["Group", "n", "Accuracy (%)", "n", "Accuracy (%)"],
        ["A", "3", "50.0 (40.0\xa0to\xa060.0)", "4", "70.0"],
        ["B", "0", "–a", "–", "–"],
    ]
    rows = as_html(results).get_element_by_id("scores").iter("tr")
    assert [[cell.text_content() for cell in row] for row in rows] == expected
    table = as_word(results).tables[0]._tbl
    assert [[text_of(cell) for cell in row.tc_lst] for row in table.tr_lst] == expected
    assert len(table.xpath("w:tr/w:trPr/w:tblHeader")) == 2
    assert r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}" in latex.table(results, SCORES)
    assert [row["condition"] for row in as_json(results)["tables"]["scores"]["rows"]] == [
        row["condition"] for row in SCORES.rows
    ]
    assert len(grid_of(replace(SCORES, rows=SCORES.rows * 2)).rows) == 4, "no row may be lost"


def test_wide_tables_lie_sideways_and_wider_ones_are_cut_between_conditions():
    results = sample()
    assert [len(paper.panels(results, results.blocks[name])) for name in ("wide", "wider")] == [
        1,
        2,
    ]
    for panel in paper.panels(results, results.blocks["wider"]):
        assert {len(span) for _, span in panel.grid.spanners[1:]} == {2}
    word = as_word(results)
    assert [s.orientation == WD_ORIENT.LANDSCAPE for s in word.sections] == [False, True, False]
    assert all(text_of(section.footer._element) == "Pilot data1" for section in word.sections)
    assert word.inline_shapes[0]._inline.docPr.get("descr") == "A plot. Its caption."
    assert word.inline_shapes[0]._inline.get("distL") == "0"


def test_a_crowded_table_gets_subheadings_and_breaks_only_above_them():
    rows = [
        SCORES.rows[0] | {"site": f"{MARKUP} {site}", "group": f"G{g}", "condition": f"c{c}"}
        for site in range(3)
        for g in range(10)
        for c in range(3)
    ]
    fields = [Field("Site", "site"), *SCORES.fields]
    table = replace(SCORES, fields=fields, rows=rows, pivot=Pivot("site group", "condition"))
    results = Results("s", "T", "live", [], "", {"Results": [table]}, {})
    (panel,) = paper.panels(results, table)
    assert panel.subheadings == {10 * site: f"Site: {MARKUP} {site}" for site in range(3)}
    assert (panel.breaks, panel.grid.columns[0].field.label) == ({10, 20}, "Group")
    lines = as_word(results).tables[0]._tbl.tr_lst[2:]
    assert [text_of(cell) for cell in lines[11].tc_lst] == [panel.subheadings[10]]
    assert [n for n, line in enumerate(lines) if "G9" in text_of(line)] == [10, 21, 32]
    assert [bool(lines[n].xpath(".//w:keepNext")) for n in (9, 10)] == [True, False]
    source = latex.table(results, table)
    assert (source.count(r"\multicolumn{7}{l}"), source.count("newline*")) == (3, 31)
    assert r"\input" not in source


def test_a_figure_can_be_kept_as_a_file():
    plot = Plot("plot", "A plot", "", None, file_only=True)
    results = Results("s", "T", "live", [], "", {"Results": [plot]}, {})
    assert as_json(results)["figures"]["plot"]["number"] is None
    assert results.lines(results.sections[0].blocks[0]) == ["A plot: figures/plot.pdf"]


def test_users_text_stays_text():
    results = sample(TYPED)
    body = as_word(results).element.body
    assert {code.split()[0] for code in body.xpath("//w:fldSimple/@w:instr")} == {"REF", "SEQ"}
    cell = body.xpath("(//w:tbl)[2]/w:tr[2]/w:tc[2]")[0]
    assert text_of(cell).split() == [*MARKUP.split(), *SCRIPTS.split(), "🙂", "w" * 90 + "more"]
    assert cell.xpath("w:p/w:r[w:rPr/w:rtl]/w:t/text()") == ["تشريح المرارة כיס מרה"]
    assert MARKUP in as_html(results).find(".//h1").text_content()
    assert r"\input" not in as_latex(results)
    assert latex.document(results).startswith("% !TeX program = lualatex")
    assert latex.document(sample("Gefäß ≥")).startswith("% !TeX program = pdflatex")
    doi = r"doi:10.\allowbreak{}1198/\allowbreak{}jbes.\allowbreak{}2010071"
    assert escape("doi:10.1198/jbes.2010071") == doi
    assert escape("[\\{%}]<_^~#$\n--") == (
        r"{[}\textbackslash{}\{\%\}{]}\textless{}\_\textasciicircum{}\textasciitilde{}\#\$ "
        r"-\mbox{}-"
    )


def text_within_margins(path):
    """The PDF's text. None of it lies in a page's left or right margin."""
    found = []
    for page in PdfDocument(path):
        text = page.get_textpage()
        for left, _, right, _ in (text.get_rect(i) for i in range(text.count_rects())):
            assert 48 < left < right < page.get_mediabox()[2] - 48
        found.append(text.get_text_range())
    return " ".join(" ".join(found).split())


@pytest.mark.acceptance
@pytest.mark.parametrize("program", ["pdflatex", "lualatex"])
def test_the_latex_compiles_within_its_margins_whatever_was_typed(tmp_path, program):
    latin = "".join(map(chr, range(0xA1, 0x180)))
    write_without_drawing(sample(f"{TYPED} {latin} ‘’‚“”„—…•‰€™†‡←→ȘșȚț"), tmp_path)  # noqa: RUF001
    log = compiled(tmp_path, program)
    assert not re.findall(r"Overfull.*|Reference.*undefined", log)
    text = text_within_margins(tmp_path / "report.pdf")
    assert "Table 1 has them (Figure 1, Table S1)." in text
    assert "Table S3. Scores" in text
    assert ("胆嚢の剥離" in text) == ("Желчь" in text) == (program == "lualatex")


@pytest.mark.acceptance
def test_the_word_file_opens_and_fits_its_pages(tmp_path):
    write_without_drawing(sample(TYPED), tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "report.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = text_within_margins(tmp_path / "report.pdf")
    for words in ["Table 1 has them (Figure 1, Table S1).", "Table S3. Scores", "{ DATE }", "胆嚢"]:
        assert words in text
