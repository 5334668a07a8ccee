from dataclasses import replace
from functools import partial

import pytest
from PIL import Image
from pypdfium2 import PdfDocument

from phasepanel.analysis.predicted import Example
from phasepanel.reports.charts import distributions, forest, matrices, phases, reliance
from phasepanel.reports.charts.bars import MOST_ANSWERS, Bars, Counts, bars
from phasepanel.reports.charts.between import triangle
from phasepanel.reports.charts.curves import Curve, curves
from phasepanel.reports.charts.distributions import Column, ModelMean, Panel, Scale
from phasepanel.reports.charts.flow import MOST_GROUPS, Box, Step, flow
from phasepanel.reports.charts.levels import MOST_LINES, Level, levels_forest
from phasepanel.reports.charts.ribbons import ribbons
from phasepanel.reports.charts.sheet import Sheet
from phasepanel.reports.charts.stills import contact_sheet
from phasepanel.reports.charts.style import (
    MODEL_PALETTE,
    PALETTE,
    colour,
    drawn,
    model_colour,
    point_style,
    render,
)
from phasepanel.reports.charts.text import fit, width_of
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.means import Mean
from phasepanel.stats.metrics import confusion
from phasepanel.stats.verdicts import verdicts
from tests.reports.looking import faults, texts_of

LONG = "Dissection of the hepatocystic triangle with the critical view of safety, WWW, part"
JAPANESE = "胆嚢の剥離とクリッピング、胆嚢管および胆嚢動脈の切離と胆嚢床からの剥離、その後の止血"
PERCENT = Scale("Accuracy (%)", range(0, 101, 20), 100)
MEAN = Mean(12_345, 0.999, 0.555, 1.0)


def names(count):
    return [f"{(LONG, JAPANESE, 'W' * 60)[n % 3]} {n}" for n in range(count)]


def models(count):
    return [ModelMean(name, model_colour(n), MEAN) for n, name in enumerate(names(count))]


def accuracy(groups, conditions, against):
    columns = [
        Column(name, {"a": 0.2, "b": 0.9}, MEAN, models(against)) for name in names(conditions)
    ]
    remark = "\n".join(["Stills v 10 s: p < 0.001"] * min(conditions, 3))
    panels = [Panel(name, colour(n), columns, remark) for n, name in enumerate(names(groups))]
    return partial(distributions.distributions, distributions.pages(panels)[0], PERCENT)


def by_phase(groups, count):
    people = [MEAN, Mean(3, 0.0)] * (count // 2) + [MEAN] * (count % 2)
    panels = [
        phases.ByPhase(group, condition, colour(n), people, [model] * count, [1])
        for condition, model in zip(
            ("Stills", "10 s snippets, first answer"), models(2), strict=True
        )
        for n, group in enumerate(names(groups))
    ]
    return partial(phases.by_phase, phases.pages(panels)[0], names(count))


def confusions(panels, count):
    matrix = confusion(names(count) * 99, names(count) * 99, names(count))
    counts = {f"{name}\n10 s snippets": matrix for name in names(panels)}
    return partial(matrices.matrices, matrices.pages(counts)[0], names(count), "chosen")


def differences(headings, labels, *, judged=True):
    (verdict,) = verdicts([Estimate(-0.5, 0.2, 9)], margin=0.05, alpha=0.0001)
    row = forest.Difference("", "", "black", -50, (-100, -10.5), "model better, within the margin")
    rows = [
        replace(row, heading=2 * heading, label=f"{label} (n = 100)", verdict=judged and verdict)
        for heading in names(headings)
        for label in names(labels)
    ]
    return partial(forest.forest, forest.pages(rows)[0], margin=5)


def subgroups():
    levels = [
        Level(names(3)[n % 3], name, 1000, -50.5, (-100, 100), "p < 0.001, Holm")
        for n, name in enumerate(names(MOST_LINES - 1))
    ]
    return partial(levels_forest, dict.fromkeys(names(2), levels), margin=5)


def lines(panels, each, **options):
    own = [Curve(n, model_colour(0), [25, 100], [5, 95], [(0, 9), None]) for n in names(each)]
    charts = dict.fromkeys(names(panels), own)
    return partial(curves, charts, label="Share (%)", ticks=range(0, 101, 20), **options)


def counted():
    shown = names(MOST_ANSWERS)
    columns = [Counts(name, ["black"] * len(shown), [1000] * len(shown)) for name in shown]
    return partial(bars, [Bars(LONG, shown, columns[:n]) for n in (1, 7, 7)])


def assisted():
    shares = (dict.fromkeys(names(n), MEAN) for n in (3, 4))
    reading = reliance.Reading(2 * LONG, f"{LONG}\n{LONG}", *shares)
    return partial(reliance.assisted_reading, reliance.pages([reading] * 6)[0])


def timelines():
    seconds = [name for name in names(15) for _ in range(60)]
    example = Example(rank="Best", accuracy=1, annotated=seconds, predicted=seconds)
    return partial(ribbons, dict.fromkeys(names(2), [example] * 3), names(15))


def diagram(groups):
    lost = Box("Not analysed", 9999, dict.fromkeys(names(4), 1000))
    short = Box("Not analysed", 9999, dict.fromkeys("abcd", 1000))
    steps = [Step(Box("Started the survey", 10_000), each) for each in (lost, short, None)]
    return partial(flow, steps, steps[1:], short, [Box(name, 1000) for name in names(groups)])


def pairs(count):
    cells = {(row, column): (-55.5, True) for row in range(count) for column in range(row)}
    return partial(triangle, names(count), cells)


CROWDED = {
    "accuracy of six groups and eight models": (accuracy, 6, 2, 8),
    "accuracy in four conditions": (accuracy, 6, 4, 1),
    "accuracy of one group": (accuracy, 1, 1, 0),
    "phases of six groups": (by_phase, 6, 15),
    "two phases of one group": (by_phase, 1, 2),
    "confusions of fifteen phases": (confusions, 12, 15),
    "confusions of thirty phases": (confusions, 2, 30),
    "fifty phases": (by_phase, 1, 50),
    "confusions of two phases": (confusions, 12, 2),
    "forest": (differences, 8, 6),
    "secondary forest": (partial(differences, judged=None), 2, 8),
    "subgroups": (subgroups,),
    "eight models' curves": (lines, 1, 8),
    "eight panels of curves": (partial(lines, margin=5), 8, 6),
    "bars": (counted,),
    "assisted reading": (assisted,),
    "timelines": (timelines,),
    "flow": (diagram, MOST_GROUPS),
    "eight models": (pairs, 8),
    "sixteen models": (pairs, 16),
}


@pytest.mark.parametrize("case", CROWDED)
def test_no_text_is_clipped_overlaps_or_prints_under_seven_points(case):
    make, *sizes = CROWDED[case]
    assert faults(make(*sizes)) == []


def test_nor_is_any_under_the_stills(tmp_path):
    Image.new("RGB", (16, 9)).save(path := tmp_path / "still.png")
    stills = [(path, f"{name}\n10 of 10 right, confidence 4.5") for name in names(6)]
    assert faults(partial(contact_sheet, {"(a)": stills, "(b)": stills})) == []


def test_each_fault_of_text_is_found():
    def draw():
        sheet = Sheet()
        for x, text in [(1, "one"), (1.1, "two"), (6.7, "three")]:
            sheet.text(x, 1, text)
        return sheet.finish(9)

    assert faults(draw) == ["small: one", "clipped: three", "overlap: one | two"]


def test_a_name_that_is_too_long_keeps_both_ends():
    for name in names(3):
        short = fit(name, 1)
        assert (short.count("\n"), short.count("…")) == (1, 1)
        assert (short[:2], short[-1]) == (name[:2], name[-1])
        assert width_of(short) <= 1
    assert fit(LONG, 3).split() == LONG.split()


def test_a_control_character_stays_out_of_the_svg():
    assert fit("Centre\x0bA\nStills", 3) == "Centre A\nStills"


def test_groups_and_models_differ_without_their_colours():
    styles = [point_style(each) for each in PALETTE + MODEL_PALETTE]
    assert len({(s["marker"], s["mfc"] == "white") for s in styles}) == len(styles)


def test_the_diagonal_counts_cannot_tell_as_wrong():
    matrix = confusion("aaaab", ["a", "b", None, None, "b"])
    for over, shares in [("annotated", [[25, 25], [0, 100]]), ("chosen", [[100, 0], [50, 50]])]:
        cells = matrices.matrices({"": matrix}, "ab", over).axes[0].collections[0].get_array()
        assert cells.tolist() == shares


def test_the_papers_matrices_fit_one_page_and_more_take_another():
    matrix = confusion(names(15), names(15))
    assert [len(page) for page in matrices.pages(dict.fromkeys("12345678", matrix))] == [6, 2]


def test_no_row_of_the_forest_is_lost_between_its_pages():
    rows = [forest.Difference(h, g, "black", 1, None, "") for h in "abc" for g in names(30)]
    assert [row for page in forest.pages(rows) for row in page] == rows


def test_an_interval_is_drawn_no_longer_than_it_is():
    (ax,) = drawn(differences(1, 1), stamp="").axes
    assert {line.get_solid_capstyle() for line in ax.lines} == {"butt"}


def test_close_curves_can_fill_their_panel():
    chart = {"": [Curve("model", "black", [50, 100], [55, 60], [(54, 56), None])]}
    low, high = curves(chart, label="", ticks=[50, 100], whole_scale=False).axes[0].get_ylim()
    assert 50 < low < 54
    assert 60 < high < 65


def test_a_long_run_label_stays_whole_in_the_forest_plot():
    label = (
        "Stills v linear head on convnext_base.fb_in22k from weights.safetensors (frozen, seed 2)"
    )
    rows = [forest.Difference(label, "All", "black", 5, (0, 9), "")]
    figure = drawn(partial(forest.forest, rows, margin=5), stamp="")
    assert label in [text.get_text() for text in texts_of(figure)]


@pytest.mark.filterwarnings("error:Glyph")
def test_every_format_has_the_letters_of_japanese_arabic_and_hebrew(caplog):
    shown = ["胆嚢の剥離とクリッピング、胆嚢管の切離", "تشريح المرارة", "כיס מרה", "Gefäß"]
    panel = phases.ByPhase("専門医", "静止画", "black", [MEAN] * 4, [])
    page = PdfDocument(render(partial(phases.by_phase, [panel], shown), stamp="")["pdf"])[0]
    printed = page.get_textpage().get_text_range()
    assert set("静止画専門医胆嚢切離" + shown[2] + shown[3]) <= set(printed)
    assert caplog.messages == []
