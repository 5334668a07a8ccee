"""One run gives the suggestions, and nothing changes them."""

import pytest
from sqlalchemy import select

from phasepanel.actions.change import Caller
from phasepanel.actions.life_cycle import set_status
from phasepanel.actions.runs import delete_run
from phasepanel.actions.studies import delete_study, update_study
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.errors import UserError
from phasepanel.items.models import Stimulus
from phasepanel.runs.models import Prediction, Run
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.survey.models import Participant, Question, Role, Suggestion
from phasepanel.survey.pool import load_pool
from tests.exports.panels import records
from tests.support.filmed import API, PAGES
from tests.support.installations import CONFIRMED
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study, definition
from tests.survey.assisted import AFTER, STILL, WITH, add_run
from tests.survey.readers import SMALL, Reader, rows


def assisted(store, procedures=3, conditions=(AFTER,), **design):
    study = add_study(store, procedures=procedures, conditions=conditions, design=design, **SMALL)
    return study, Caller(store, study.id)


def shown_to(reader):
    """The public ids of the runs behind a reader's suggestions, one for each."""
    theirs = select(Run.public_id).join_from(Run, Suggestion).join(Question)
    return rows(reader.store, theirs.where(Question.participant_id == reader.id))


def pool_of(store, study):
    with store.read() as session:
        return load_pool(session, study=session.get(Study, study.id))


def test_opening_needs_a_run_and_fixes_it_for_good(each_store, tmp_path):
    store = each_store
    study, caller = assisted(store)
    with pytest.raises(UserError, match="resnet50, which has no complete run"):
        set_status(caller, StudyStatus.OPEN, **CONFIRMED)
    first = add_run(store, study)
    set_status(caller, StudyStatus.OPEN, **CONFIRMED)
    assert first in str(ok(client_of(store).get(f"{API}/audit")))
    with pytest.raises(UserError, match="cannot be deleted"):
        delete_run(caller, first)

    newer = add_run(store, study, wrong_every=1)
    update_study(
        caller, definition(conditions=[AFTER], analysis={"runs": {"resnet50": newer}}, **SMALL)
    )
    early = Reader(store, study)
    set_status(caller, StudyStatus.PAUSED)
    write_backup(store, out=tmp_path / "backup.zip")
    restore(store.settings, backup=tmp_path / "backup.zip", replace=True)
    set_status(caller, StudyStatus.OPEN)
    assert shown_to(early) == shown_to(Reader(store, study)) == [first] * 3
    agree = (
        select((Prediction.answer == Suggestion.value) & (Suggestion.probability == 0.8))
        .join_from(Suggestion, Question)
        .join(Stimulus)
        .join(Prediction, Prediction.item_id == Stimulus.item_id)
        .where(Prediction.run_id == Suggestion.run_id)
    )
    assert rows(store, agree) == [True] * 6

    set_status(caller, StudyStatus.PAUSED)
    delete_study(caller)
    assert rows(store, select(Run)) == rows(store, select(Suggestion)) == []


def test_a_pilot_moves_on_to_a_newer_run_and_keeps_the_one_that_people_saw(store):
    study, caller = assisted(store)
    tried = add_run(store, study)
    Reader(store, study, Cohort.SIMULATED)
    piloted = add_run(store, study)
    set_status(caller, StudyStatus.PILOT, **CONFIRMED)
    pilot = Reader(store, study, Cohort.PILOT)
    final = add_run(store, study)
    assert (shown_to(pilot), shown_to(Reader(store, study, Cohort.PILOT))) == (
        [piloted] * 3,
        [final] * 3,
    )
    delete_run(caller, tried)
    assert rows(store, select(Participant.cohort)) == [Cohort.PILOT] * 2
    with pytest.raises(UserError, match="were shown"):
        delete_run(caller, piloted)


def test_an_item_without_a_suggestion_keeps_its_procedure_out_and_the_checklist_says_so(store):
    study, _ = assisted(store)
    client = client_of(store)
    assert "which has no complete run" in ok(client.get(f"{PAGES}/checklist")).text
    add_run(store, study, skip={"case000"}, abstain={"case001"})
    pool, page = pool_of(store, study), ok(client.get(f"{PAGES}/checklist")).text
    assert (len(pool.procedure_ids), sorted(pool.left_out)) == (1, ["case000", "case001"])
    for words in ("3 items have no suggestion", "1 item has no suggestion", "resnet50 (imported)"):
        assert words in page
    page = ok(client.get(f"{PAGES}/procedures")).text
    assert (page.count("Left out"), page.count("In the pool")) == (2, 1)
    exported = records(store, study, "procedures")
    assert [(row["in_pool"], "no suggestion" in row["shortfall"]) for row in exported] == [
        ("0", True),
        ("0", True),
        ("1", False),
    ]


def test_the_checklist_names_a_model_that_is_neither_built_in_nor_imported(store):
    conditions = [STILL | {"model": "resnet5O"}, {"name": "clip", "length_s": 9, "model": "lstm10"}]
    study, _ = assisted(store, 1, conditions)
    client = client_of(store)
    page = ok(client.get(f"{PAGES}/checklist")).text
    assert "names the model resnet5O" in page
    assert "names the model lstm10" not in page
    add_run(store, study, name="resnet5O")
    assert "names the model" not in ok(client.get(f"{PAGES}/checklist")).text


def test_the_dashboard_says_what_gain_to_expect(store):
    study, _ = assisted(store)
    add_run(store, study)
    assert "gain under “helped” has a 95%" in ok(client_of(store).get(f"{PAGES}/checklist")).text


def test_anchors_get_one_and_practice_and_the_unassisted_arm_none(store):
    study, _ = assisted(store, 4, [STILL, WITH], anchor_items=2, practice_items=1)
    add_run(store, study, skip={"case002"})
    assert pool_of(store, study).left_out == {}  # That procedure gives the practice instead.
    readers = [Reader(store, study, Cohort.PILOT) for _ in range(2)]
    assert {r.row.arm[0]: len(shown_to(r)) for r in readers} == {"still": 0, "helped": 5}
    assert set(rows(store, select(Question.role).join(Suggestion))) == {Role.MAIN, Role.ANCHOR}


def test_a_named_anchor_procedure_needs_its_suggestions(store):
    study, _ = assisted(store, anchor_items=1, anchor_procedures=["case000"])
    add_run(store, study, skip={"case000"})
    assert "case000 gives anchor items" in pool_of(store, study).problems[0]


def test_assistance_cannot_be_added_or_dropped_after_the_first_answer(store):
    study, caller = assisted(store)
    add_run(store, study)
    set_status(caller, StudyStatus.OPEN, **CONFIRMED)
    Reader(store, study).answer()
    with pytest.raises(UserError, match="cannot change: assistance"):
        update_study(caller, definition(conditions=[AFTER | {"assist": None}], **SMALL))
