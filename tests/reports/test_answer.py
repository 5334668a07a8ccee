"""The report's opening and its tables, as a reader of the printed pages meets them."""

import re

import pytest
from scipy import stats
from sqlalchemy import select

from phasepanel.reports.content import Field, Pivot, Table, Text, count, percent
from phasepanel.reports.contrasts import RANKS_DECIDE, as_row
from phasepanel.reports.grid import grid_of
from phasepanel.reports.outline import divided
from phasepanel.reports.sections.answer_on_phases import _size
from phasepanel.reports.service import build_results
from phasepanel.reports.verdicts import plain
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.contrasts import paired
from phasepanel.stats.verdicts import verdicts
from phasepanel.studies.models import Cohort, Study
from tests.exports.designs import AFTER, assisted_study, expert_panel
from tests.exports.panels import add_readers, add_run, records
from tests.reports.reading import paper_like, row
from tests.support.studies import add_study

SHORT = {"items": 8}


def built(store):
    with store.read() as session:
        return build_results(
            session, study=session.scalars(select(Study)).one(), cohort=Cohort.LIVE
        )


def answer(results):
    first = results.sections[0].blocks[0]
    assert first.name == "answer"
    return " ".join(results.lines(first))


def printed(table):
    grid = grid_of(table)
    lines = [[column.field.label for column in grid.columns]]
    lines += [["" if cell.repeats else cell.words for cell in cells] for cells in grid.rows]
    return [[text.replace("\xa0", " ") for text in line] for line in lines]


def test_it_says_who_was_better_with_the_numbers_of_the_exports(store):
    study = add_study(store, procedures=12)
    add_readers(store, study, 12, accuracy={"Consultant": 0.85, "Medical Student": 0.1})
    add_run(store, study, "resnet50", accuracy=0.5)
    results = built(store)
    said = answer(results)
    assert "12 were analysed: Medical Students (n = 6) and Consultants (n = 6)." in said
    assert "nobody from Surgical Trainees" in said
    assert results.lines(results.blocks["answer"])[0] == (
        "In naming the surgical phase on stills, Medical Students were less accurate than the "
        "model; Consultants were more accurate than the model."
    )
    own = row(results.blocks["people_models"].rows, group="Consultants", condition="frame")
    both = f"{100 * own['people']:.1f}% v {100 * own['model_accuracy']:.1f}%"
    assert f"Consultants were more accurate than the model ({both}: +" in said
    assert "is a neural network that sees a single frame" in said
    assert "The model lstm10 has no complete run." in said
    assert "Order was fixed" in said

    scores = {}
    for each in records(store, study, "responses"):
        if (each["group"], each["condition"]) == ("Consultants", "frame"):
            scores.setdefault(each["participant_id"], []).append(100 * int(each["correct"]))
    means = [sum(own) / len(own) for own in scores.values()]
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert (
        f"Consultants in {sum(means) / 6:.1f}% (95% CI {low:.1f} to {min(high, 100):.1f})" in said
    )

    main = [block.name for block in results.sections[0].blocks[1:]]
    assert main == ["figure_flow", "profiles", "figure2_accuracy", "figure_people_models"]
    heads, first, *_ = printed(results.blocks["profiles"])
    assert heads[2:] == [
        "Medical Students (n = 6)",
        "Consultants (n = 6)",
        "All participants (n = 12)",
    ]
    assert first == ["Profession", "Medical Student", "6 (100.0)", "0", "6 (50.0)"]
    difference = row(
        results.blocks["tests_groups"].rows,
        measure="accuracy",
        condition="frame",
        first="Medical Students",
        second="Consultants",
    )
    assert difference["corrected_level"] > 0.95
    assert difference["corrected_low"] < difference["low"]
    assert (
        f"{100 * difference['difference']:+.1f} (+"
        in printed(results.blocks["tests_groups"])[3][-2]
    )


def test_a_pilot_of_one_claims_nothing_and_has_no_stray_plural(store):
    paper_like(store, 1, sampling={"items": 1})
    said = answer(results := built(store))
    assert "Of 1 participant who started, 1 was analysed" in said
    assert "to 1 item from 1 procedure" in said
    assert said.startswith("There are too few participants")
    assert not re.search(r"CI|accurate|p=", said)
    kept = {"phase_accuracy", "calibration_people", "figure_confusion_people_by_chosen"}
    assert kept <= results.blocks.keys() - results.numbers.keys()
    shown = [results.blocks[name] for name in results.numbers]
    notes = " ".join(results.plain(b.note if b.kind == "table" else b.caption) for b in shown)
    assert not re.search("violin|dotted", notes), "A caption tells only of what is drawn"


@pytest.mark.parametrize(
    ("mean", "se", "finding", "has_both"),
    [
        (0.2, 0.02, "different", False),
        (0, 0.1, "inconclusive", False),
        (0.031, 0.01, "different but equivalent", True),
    ],
)
def test_the_opening_gives_each_interval_that_its_verdict_needs(mean, se, finding, has_both):
    (verdict,) = verdicts([Estimate(mean, se, 50)], margin=0.05)
    own = {"people": 0.5, "model_accuracy": 0.5 - mean, "difference": mean}
    table = Table("t", "T", [Field(key, key, percent) for key in own], [own])
    assert verdict.finding == finding
    assert ("for equivalence 90% CI" in plain(_size(table, 0, verdict))) == has_both


def test_without_a_model_or_without_participants(store):
    study = add_study(
        store, procedures=4, sampling=SHORT, conditions=[{"name": "frame", "length_s": 0}]
    )
    assert answer(built(store)) == "No participant is in the analysis yet."
    add_readers(store, study, 4)
    said = answer(built(store))
    assert re.search(r"named the right phase in [\d.]+% \(95% CI", said)
    assert said.endswith("No model is compared with the participants.")


def test_an_assisted_study_opens_with_its_gain(store):
    assisted_study(store, [AFTER], readers=6, procedures=6)
    results = built(store)
    gain = row(results.blocks["assistance"].rows, group="All participants")
    assert f"The gain was {100 * gain['difference']:+.1f} points (95% CI" in answer(results)
    assert "rated the difficulty" in results.blocks["figure4_difficulty"].reason
    assert "assistance_findings" not in [b.name for s in results.sections for b in s.blocks]


def test_a_panel_on_its_own_prompts_has_a_paragraph_for_each(store):
    expert_panel(store)
    lines = (results := built(store)).lines(results.blocks["answer"])
    cleared, _, _, safe = (line for line in lines if line.startswith("“"))
    assert re.search("triangle cleared.*sensitivity of.*alpha of.*the model outside", cleared)
    assert re.fullmatch(r"“Is it safe to divide\?”: participants agreed .* \(95% CI .*\)\.", safe)
    assert any("fewer than ten procedures" in line for line in lines)
    leads = printed(results.blocks["prompts_models"])
    at = leads[0].index("Measure")
    for measure, pattern in [("accuracy", r"\d\d\.\d"), ("absolute error", r"\d\.\d\d")]:
        shown = next(line for line in leads if line[at] == measure)
        assert re.fullmatch(pattern, shown[leads[0].index("Participants")])


def test_a_rank_test_that_its_interval_contradicts_says_so():
    def remark(gains):
        before = {(n, n): [0.0] for n in range(len(gains))}
        after = {(n, n): [gain] for n, gain in enumerate(gains)}
        return as_row(paired(before, after, shared=False)).get("remark")

    assert remark([0.1, 0.11, 0.12]) == RANKS_DECIDE
    assert remark([0.1, 0.11, 0.12] * 3) is None


def test_measures_can_be_stacked_without_empty_rows_or_columns():
    fields = [Field("Group", "group"), Field("Condition", "condition"), Field("n", "n", count)]
    fields += [Field("Right", "right", percent), Field("Unknown", "unknown", count)]
    rows = [
        {"group": group, "condition": condition, "n": n, "right": n / 10}
        for group, condition, n in [("A", "x", 1), ("A", "y", 2), ("B", "x", 3), ("C", "x", 0)]
    ]
    layout = {"pivot": Pivot("condition", "group", stacked=True), "prints": lambda row: row["n"]}
    assert printed(Table("t", "T", fields, rows, **layout)) == [
        ["Condition", "Measure", "A", "B"],
        ["x", "n", "1", "3"],
        ["", "Right", "10.0", "30.0"],
        ["y", "n", "2", "–"],
        ["", "Right", "20.0", "–"],
    ]
    assert printed(Table("t", "T", fields, rows[:2], **layout))[:2] == [
        ["Group", "Measure", "x", "y"],
        ["A", "n", "1", "2"],
    ]


def test_a_figure_brings_its_further_pages_to_the_main_part():
    first, second, other = (Text(name, "", []) for name in ("plot", "plot_2", "plot_more"))
    parts = divided({"Groups": [first, other, second]}, {"Results": ["plot"]})
    assert parts == ({"Results": [first, second]}, {"Groups": [other]})
