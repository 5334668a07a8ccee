"""The reference standard and the subgroups in the report, held against the exports."""

from statistics import fmean

import pytest
from matplotlib.text import Text
from scipy import stats
from sqlalchemy import select, update

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.procedures.models import Procedure
from phasepanel.reports.sections import subgroups
from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant
from tests.exports.designs import assisted_study
from tests.exports.panels import change, records
from tests.reports.reading import paper_like, results, row
from tests.support.annotators import add_annotators
from tests.support.studies import definition

SHORT = {"items": 5}


def late_s(position):
    """The second disputes items in every other procedure. The third has only four procedures."""
    return {"name-a": 0, "name-b": 60 if position % 2 else 4} | (
        {"name-c": 10} if position < 4 else {}
    )


def methods(found):
    return " ".join(found["texts"]["methods"])


def lead(store, study, reference_of, *, group="Consultants"):
    """People minus model on stills from the exports alone, and how many pairs it rests on."""
    items = {item["item_id"]: item for item in records(store, study, "items")}
    predictions = records(store, study, "predictions")
    model = {p["item_id"]: p["answer"] for p in predictions if p["model"] == "resnet50"}
    values = [
        (r["answer"] == phase) - (model[r["item_id"]] == phase)
        for r in records(store, study, "responses")
        if (r["group"], r["condition"]) == (group, "frame")
        and (phase := reference_of(items[r["item_id"]]))
    ]
    return pytest.approx((fmean(values), len(values)))


def test_the_main_result_is_repeated_against_each_annotator_and_on_undisputed_items(each_store):
    study = paper_like(each_store, 12, sampling=SHORT)
    add_annotators(each_store, study, late_s)
    found = results(each_store, study)
    assert "name-" not in str(found)
    assert "3 annotators, and all 12 procedures had at least two" in methods(found)
    assert "against each annotator's own phases (Table S" in methods(found)
    for name, reference_of in {
        "Main analysis": lambda item: item["phase"],
        "Undisputed items": lambda item: item["disputed"] == "0" and item["phase"],
        **{f"Annotator {n}": lambda item, n=n: item[f"annotator_{n}_phase"] for n in (1, 2, 3)},
    }.items():
        cell = {"group": "Consultants", "condition": "frame", "reference": name}
        result = row(found["reference_people_models"], **cell)
        assert (result["difference"], result["pairs"]) == lead(each_store, study, reference_of)
    # Four boundaries in each procedure of 500 s.
    pair = row(found["annotator_agreement"], annotators="1 and 2")
    assert (pair["seconds"], pair["agreement"]) == (6000, pytest.approx(1 - 4 * 32 / 500))
    apart = row(found["annotator_boundaries"], annotators="1 and 2")
    assert [apart[key] for key in ("matched", "unmatched", "mean_s", "largest_s")] == [
        48,
        0,
        32,
        60,
    ]
    assert row(found["disputed_items"], which="Analysed")["disputed"] == 6 * 4


def test_the_gain_from_assistance_is_repeated_too(store):
    conditions = [{"name": "frame", "length_s": 0, "model": "resnet50", "assist": "after"}]
    study = assisted_study(store, conditions, readers=4, procedures=4)
    add_annotators(store, study, lambda n: {"a": 0, "b": 60 * (n == 0)})
    found = results(store, study)
    main, undisputed, *_ = found["reference_assistance"]
    assert main["difference"] == row(found["assistance"], group="All participants")["difference"]
    assert 0 < undisputed["assisted_n"] < main["assisted_n"]
    assert "On stills, participants first committed" in methods(found)
    assert "First answers were given after the suggestions on earlier items" in methods(found)


def test_without_several_annotators_the_methods_say_why_they_are_not_compared(store):
    study = paper_like(store, 2, sampling=SHORT)
    assert "[Authors: an earlier release of PhasePanel kept only" in methods(results(store, study))
    add_annotators(store, study, lambda _: {"": 0})
    found = results(store, study)
    assert "One annotation of each procedure was imported, so" in methods(found)
    names = [*found["tables"], *found["not_computed"]]
    assert not [name for name in names if name.startswith(("annotator", "reference", "disputed"))]
    described = [(r["shown_as"], r["description"]) for r in found["phase_descriptions"]]
    assert described == [(phase.name, phase.description) for phase in study.definition.phases]


def test_subgroups_are_exploratory_unless_planned_and_single_nobody_out(store):
    plan = {"subgroups": ["centre", "absent"]}
    study = paper_like(store, 24, sampling=SHORT, analysis=plan)
    with store.write() as session:
        for n, procedure in enumerate(session.scalars(select(Procedure))):
            centre = (
                {} if n < 5 else {"centre": "Lone" if n == 5 else "AB"[n % 2] if n < 19 else "C"}
            )
            procedure.attributes = centre | {"patient": "XY"[n % 2], "serial": f"S{n}"}
        for n, person in enumerate(session.scalars(select(Participant))):
            person.profile = person.profile | {"expertise": ("Viewer", "Bedside Assistant")[n % 2]}
    found = results(store, study)
    rows = [r for r in found["subgroups"] if r["condition"] == "frame"]
    assert {r["key"] for r in rows}.isdisjoint({"patient", "serial"})
    assert min(r["readers"] for r in rows) >= 5
    centres = {r["level"]: r["readers"] for r in rows if r["by"] == "Procedure's centre (planned)"}
    assert centres == {"A": 7, "B": 6, "C": 5, "Others, pooled": 6}
    assert "subgroups_planned_2" in found["not_computed"]

    people = records(store, study, "participants")
    viewers = [p["participant_id"] for p in people if p["expertise"] == "Viewer"]
    predictions = records(store, study, "predictions")
    model = {p["item_id"]: int(p["correct"]) for p in predictions if p["model"] == "resnet50"}
    stills = [r for r in records(store, study, "responses") if r["condition"] == "frame"]
    leads = [
        fmean(int(r["correct"]) - model[r["item_id"]] for r in stills if r["participant_id"] == one)
        for one in viewers
    ]
    level = row(rows, by="Expertise (exploratory)", level="Viewer")
    interval = stats.ttest_1samp(leads, 0).confidence_interval()
    assert (level["difference"], level["low"], level["high"]) == pytest.approx(
        (fmean(leads), *interval)
    )
    assert {r["key"] for r in found["subgroup_tests"] if r["p_adjusted"]} == {"centre"}

    change(store, update(Study).values(frozen_definition=definition(sampling=SHORT)))
    assert not any(r["planned"] for r in results(store, study)["subgroups"])


def test_a_control_character_in_a_level_leaves_the_figure_readable(store):
    study = paper_like(store, 10, sampling=SHORT)
    first = Procedure.id <= 5
    change(
        store,
        update(Procedure).where(first).values(attributes={"centre": "Bell\x07tower"}),
        update(Procedure).where(~first).values(attributes={"centre": "Other"}),
    )
    with store.read() as session:
        figure, *_ = subgroups.blocks(StudyData(Scope.of(session, session.get(Study, study.id))))
        drawn = [text.get_text() for text in figure.draw().findobj(Text)]
    assert "Bell tower" in drawn
