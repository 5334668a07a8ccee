from itertools import pairwise

import pytest
from pypdfium2 import PdfDocument

from phasepanel.reports.charts.curves import Curve, Dots, by_phase, curves
from phasepanel.reports.charts.forest import Difference, forest
from phasepanel.reports.charts.matrices import PAGE_HEIGHT_IN, matrices
from phasepanel.reports.charts.style import render
from phasepanel.stats.metrics import confusion


def test_the_diagonal_counts_cannot_tell_as_wrong():
    matrix = confusion("aaaab", ["a", "b", None, None, "b"])
    cells = matrices({"": matrix}, "ab", "annotated").axes[0].collections[0].get_array()
    assert cells.tolist() == [[25, 25], [0, 100]]


def test_three_groups_of_matrices_fit_a_page():
    panels = dict.fromkeys("123456", confusion("ab", "ab"))
    assert matrices(panels, "ab", "chosen").get_figheight() <= PAGE_HEIGHT_IN + 1e-9


def test_an_interval_is_drawn_no_longer_than_it_is():
    figure = forest([Difference("Stills", "All", "black", 5, (0.1, 9.9), "different")], margin=5)
    assert figure.axes[1].lines[0].get_solid_capstyle() == "butt"


def test_close_curves_can_fill_their_panel():
    chart = {"": [Curve("model", "black", [50, 100], [55, 60], [(54, 56), None])]}
    low, high = curves(chart, label="", ticks=[50, 100], whole_scale=False).axes[0].get_ylim()
    assert 50 < low < 54
    assert 60 < high < 65


def test_long_names_neither_overlap_nor_hide_the_condition():
    long = "Dissection of the hepatocystic triangle with the critical view of safety, part "
    figures = []

    def draw():
        figures.append(by_phase({"": [Dots("All", "black", [1] * 9)]}, [long] * 9))
        return figures[0]

    render(draw, stamp="")
    boxes = [label.get_window_extent() for label in figures[0].axes[0].get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))
    figure = matrices({f"{long}\nstills": confusion("ab", "ab")}, "ab", "chosen")
    assert figure.axes[0].get_title().endswith("stills")


def test_a_long_run_label_stays_whole_and_beside_the_forest_plot():
    headings = [
        "10 s snippets v lstm10 on resnet50 (frozen)",
        "Stills v linear head on convnext_base.fb_in22k from weights.safetensors (frozen, seed 2)",
    ]
    rows = [Difference(heading, "All", "black", 5, (0, 9), "") for heading in headings]
    drawn = []
    render(lambda: drawn.append(forest(rows, margin=5)) or drawn[0], stamp="")
    left, plot, _ = drawn[0].axes
    boxes = [text.get_window_extent() for text in left.texts]
    assert max(box.x1 for box in boxes) < plot.get_window_extent().x0
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))
    assert [text.get_text().split() for text in left.texts[::2]] == [h.split() for h in headings]


@pytest.mark.filterwarnings("error:Glyph")
def test_every_format_has_the_letters_of_japanese_arabic_and_hebrew(caplog):
    phases = [
        "胆嚢の剥離とクリッピング、胆嚢管および胆嚢動脈の切離",
        "تشريح المرارة",
        "כיס מרה",
        "Gefäß",
    ]
    figures = []

    def draw():
        figures.append(by_phase({"静止画": [Dots("専門医", "black", [1] * 4)]}, phases))
        return figures[0]

    page = PdfDocument(render(draw, stamp="")["pdf"])[0]
    assert set("静止画専門医胆嚢切離" + phases[2] + phases[3]) <= set(
        page.get_textpage().get_text_range()
    )
    assert figures[0].axes[0].get_yticklabels()[0].get_text().count("\n") == 1
    assert caplog.messages == []
