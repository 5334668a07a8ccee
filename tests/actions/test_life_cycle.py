import pytest
from sqlalchemy import select

from phasepanel.actions.change import Caller
from phasepanel.actions.life_cycle import set_status
from phasepanel.actions.studies import update_study
from phasepanel.errors import UserError
from phasepanel.items.models import Item
from phasepanel.procedures.models import Segment
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.protocol import protocol_text
from phasepanel.studies.service import freeze
from tests.support.filmed import CHECKED
from tests.support.studies import add_study, definition


def move(store, study, *statuses):
    for status in statuses:
        moved = set_status(Caller(store, study.id), StudyStatus(status), **CHECKED)
    return moved.status


def update(store, study, **changes):
    update_study(Caller(store, study.id), definition(**changes))
    with store.read() as session:
        return session.get_one(Study, study.id)


def frozen_study(store):
    study = add_study(store, procedures=1, status="paused")
    with store.write() as session:
        freeze(session, study=session.get_one(Study, study.id))
    return study


def test_the_life_cycle_ends_at_closed(each_store):
    study = add_study(each_store, procedures=1)
    assert move(each_store, study, "pilot", "open", "paused", "open", "closed") == "closed"
    with pytest.raises(UserError, match="Closing is final"):
        move(each_store, study, "open")


def test_a_study_without_a_pool_stays_a_draft(store):
    study = add_study(store)
    with pytest.raises(UserError, match="No procedure is ready"):
        move(store, study, "open")
    with store.read() as session:
        assert session.get_one(Study, study.id).status == "draft"


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"sampling": {"spacing_s": 10}},
        {"texts": {"consent": "Other words."}},
        {"design": {"cannot_tell": True}},
        {"picture": {"eye": "left"}},
        {"conditions": [{"name": "frame", "length_s": 0}]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_rule_7_a_frozen_protocol_refuses_changes(store, change):
    with pytest.raises(UserError, match=f"cannot change: {next(iter(change))}"):
        update(store, frozen_study(store), **change)


def test_rule_7_the_plan_may_change_and_the_protocol_prints_the_first(store):
    study = update(store, frozen_study(store), analysis={"margin_points": 12})
    assert study.definition.analysis.margin_points == 12
    assert "equivalence within 5 points" in protocol_text(study)
    assert study.definition.texts.consent in protocol_text(study)


def test_an_open_study_is_paused_before_its_protocol_changes(store):
    with pytest.raises(UserError, match="Pause the study"):
        update(store, add_study(store, procedures=1, status="open"), seed=2)


def test_merged_phases_carry_their_segments_and_outdate_the_items(each_store):
    study = add_study(each_store, procedures=1)
    first, second, *rest = (phase.model_dump() for phase in study.definition.phases)
    with pytest.raises(UserError, match="keep its old name as an alias"):
        update(each_store, study, phases=[first, *rest])
    merged = {"name": "Opening", "aliases": [first["name"], second["name"]]}
    update(each_store, study, phases=[merged, *rest])
    with each_store.read() as session:
        segment = session.scalars(select(Segment).order_by(Segment.start_s)).first()
        assert (segment.label, segment.start_s, segment.end_s) == ("Opening", 0, 200)
        assert set(session.scalars(select(Item.status))) == {"outdated"}


def test_an_alias_cannot_move_while_it_is_unknown_where_a_procedure_uses_it(store):
    """These procedures lack their labels as written, as those of the first release do."""
    first, second, *rest = (phase.model_dump() for phase in definition().phases)
    study = add_study(store, procedures=1, phases=[first | {"aliases": ["P1"]}, second, *rest])
    with pytest.raises(UserError, match="Import the annotations once more"):
        update(store, study, phases=[first, second | {"aliases": ["P1"]}, *rest])
    update(store, study, phases=[first | {"aliases": ["P1", "new"]}, second, *rest])


def test_a_changed_consent_text_is_confirmed_before_the_study_reopens(store):
    study = add_study(store, procedures=1, status="paused")
    update(store, study, texts={"consent": "Other words."})
    with pytest.raises(UserError, match="consent text is the approved one"):
        set_status(Caller(store, study.id), StudyStatus.OPEN)
    assert move(store, study, "open") == "open"
