"""What migration 0002 does with states that the pinned study of format 0001 lacks."""

import time

import pytest
from sqlalchemy import select

from phasepanel.accounts import audit, events
from phasepanel.actions import life_cycle, screening
from phasepanel.actions.change import Caller
from phasepanel.actions.participants import include_participant
from phasepanel.db.schema import open_store
from phasepanel.errors import UserError
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey.access import Reason, RefusedError, obstacle
from phasepanel.survey.models import Participant
from tests.db.first_format import not_yet_upgraded
from tests.db.sample import rows, take_part
from tests.db.test_migrations import assert_exports_as_then
from tests.support.studies import add_study


@pytest.fixture
def upgraded(tmp_path, each_database_url):
    """Opens the stored database on each database in turn, after an SQL script has changed it."""
    opened = []

    def upgrade(script):
        opened.append(open_store(not_yet_upgraded(tmp_path / "old", script, each_database_url)))
        return opened[-1]

    yield upgrade
    for store in opened:
        store.engine.dispose()


def test_twin_stimuli_of_a_renamed_condition_become_one_and_keep_their_answers(upgraded):
    # The simulated reader met `picture`, which was then renamed `frame` and cut again.
    store = upgraded(
        """INSERT INTO stimuli SELECT id + 100, item_id, 'picture', 0, NULL FROM stimuli
           WHERE length_s = 0;
           UPDATE questions SET stimulus_id = stimulus_id + 100 WHERE participant_id = 1
           AND stimulus_id IN (SELECT id FROM stimuli WHERE length_s = 0);"""
    )
    found = rows(store)
    assert [(row.id, bool(row.path)) for row in found["stimuli"]] == [
        (n, True) for n in range(1, 9)
    ]
    asked = [(q.stimulus_id, q.condition) for q in found["questions"] if q.participant_id == 1]
    assert sorted(asked) == [(1, "picture"), (2, "snippet"), (3, "picture"), (4, "snippet")]
    assert (len(found["responses"]), len(found["answers"])) == (8, 16)
    assert_exports_as_then(store, "0001")


@pytest.mark.parametrize("others", ["", "DELETE FROM studies;"], ids=["one left", "none left"])
def test_a_deleted_studys_id_never_comes_back_on_sqlite(tmp_path, others):
    script = f"PRAGMA foreign_keys=ON; {others} UPDATE sqlite_sequence SET seq = 7;"
    store = open_store(not_yet_upgraded(tmp_path / "old", script))
    assert add_study(store, slug="next").id == 8
    with store.write() as session:
        session.connection().exec_driver_sql("DELETE FROM studies WHERE id = 8")
    assert add_study(store, slug="last").id == 9


def test_a_draft_must_still_be_confirmed(upgraded):
    store = upgraded(
        "UPDATE studies SET status = 'draft', frozen_at = NULL, frozen_definition = NULL;"
    )
    found = rows(store)
    assert [(s.allocation, s.consent_confirmed) for s in found["studies"]] == [("balanced", False)]
    assert {(item.clearance, item.carried_over) for item in found["items"]} == {("unscreened", 0)}
    assert found["restrictions"] == []
    screening.sign_off(Caller(store, 1), [procedure.name for procedure in found["procedures"]])
    with pytest.raises(UserError, match="Confirm"):
        life_cycle.set_status(Caller(store, 1), StudyStatus.OPEN)
    confirmed = {"consent_checked": True, "de_identified": True}
    assert take_part(store, life_cycle.set_status(Caller(store, 1), StudyStatus.OPEN, **confirmed))


def test_a_closed_study_is_on_record_as_closed(upgraded):
    store = upgraded("UPDATE studies SET status = 'closed';")
    with store.read() as session:
        study = session.get_one(Study, 1)
    assert (study.status, study.allocation) == ("closed", "fullest_first")
    on_record = [(row.study, row.subject, row.kind) for row in rows(store)["restrictions"]]
    assert on_record == [(study.key, study.key, "closed_study")]
    assert_exports_as_then(store, "0001")


def test_an_excluded_readers_seat_is_free_until_they_are_included(upgraded):
    store = upgraded("UPDATE participants SET excluded_reason = 'Synthetic' WHERE id = 2;")
    with store.read() as session:
        study, excluded = session.get_one(Study, 1), session.get_one(Participant, 2)
    take_part(store, study)
    take_part(store, study)
    with pytest.raises(RefusedError):
        take_part(store, study)
    include_participant(Caller(store, 1), excluded.public_id)
    held = [(a.procedure_id, a.seat) for a in rows(store)["assignments"] if not a.taken_back_at]
    assert sorted(each for each in held if each[1]) == [(1, 1), (2, 1), (2, 2)]
    assert rows(store)["participants"][1].excluded_reason is None


@pytest.mark.parametrize("required", ["true", "false"])
def test_an_old_preview_ends_and_a_pilot_reader_goes_on(upgraded, required):
    store = upgraded(
        f"""UPDATE studies SET status = 'pilot',
            definition = replace(definition, '"required":true', '"required":{required}');
            UPDATE participants SET cohort = 'pilot', status = 'started';
            UPDATE participants SET profile = '{{}}' WHERE id = 1;"""
    )
    with store.read() as session:
        study = session.get_one(Study, 1)
        people = session.scalars(select(Participant).order_by(Participant.id))
        assert [obstacle(study, who) for who in people] == [Reason.PREVIEW_OVER, None]


def test_a_mask_amendment_is_typed_and_keeps_its_sentence(upgraded):
    said = ["Amendment: masked case001. A name", "Amendment: withdrew case000. It was masked"]
    values = ", ".join(f"('2027-01-03 10:00:00.000000', 'owner', 1, '{text}')" for text in said)
    store = upgraded(f"INSERT INTO audit_events (at, actor, study_id, action) VALUES {values};")
    with store.read() as session:
        typed = session.scalars(audit.events(study_id=1, kind=events.MasksAmended))
        assert [event.action for event in typed] == said[:1]
    assert [event.action for event in rows(store)["audit_events"]] == ["Filled", *said]


# 143 more procedures with 17 items and 40 segments each, and 143 readers of 34 questions each.
PAPER_SIZE = """
CREATE TEMPORARY TABLE n AS
WITH RECURSIVE c(i) AS (SELECT 1 UNION SELECT i + 1 FROM c WHERE i < 143)
SELECT i, i + 100 AS id FROM c;
INSERT INTO procedures SELECT id, 1, 'op' || id, '{}', NULL, 'both', '[[0,0,0.1,0.1]]', 1 FROM n;
INSERT INTO recording_parts SELECT id, 0, '/op' || id, id, 4000, 0, 0 FROM n;
INSERT INTO draws SELECT id, 'test', 'op' || id, NULL, 1 FROM n;
INSERT INTO segments SELECT NULL, n.id, 'Preparation', k.i * 100, k.i * 100 + 99, k.i % 10 = 0
FROM n, n AS k WHERE k.i <= 40;
INSERT INTO items SELECT n.id * 100 + k.i, 'x' || n.id || '-' || k.i, n.id, k.i * 100 + 50,
'Preparation', NULL, 'active', NULL, NULL, NULL FROM n, n AS k WHERE k.i <= 17;
INSERT INTO stimuli SELECT items.id * 2 + s.id, items.id, s.condition, s.length_s, 'a/b'
FROM items, stimuli AS s WHERE items.id > 100 AND s.id <= 2;
INSERT INTO participants SELECT n.id, 'x' || n.id, 1, cohort, status, protocol_hash, n.id, profile,
conditions, section, started_at, active_at, finished_at, NULL, NULL
FROM n, participants WHERE participants.id = 2;
INSERT INTO assignments SELECT id, id, 1, NULL FROM n;
INSERT INTO questions SELECT s.id, 'x' || s.id, procedure_id, s.id, s.id, 'main', NULL
FROM stimuli AS s JOIN items ON items.id = item_id WHERE item_id > 100;
INSERT INTO responses SELECT id, 'answered', 'Preparation', 3, 5000, 0, 0,
'2027-01-02 10:00:00.000000' FROM questions WHERE id > 100;
"""


def test_a_study_of_the_papers_size_upgrades_in_seconds(tmp_path, each_database_url):
    settings = not_yet_upgraded(tmp_path / "old", PAPER_SIZE, each_database_url)
    started = time.perf_counter()
    store = open_store(settings)
    assert time.perf_counter() - started < 60
    found = rows(store)
    assert (len(found["answers"]), len(found["restrictions"])) == (2 * (143 * 34 + 8), 143 * 5)
    store.engine.dispose()
