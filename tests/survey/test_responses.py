from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, select

from phasepanel.errors import NotFoundError, UserError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.service import lock_study, set_definition
from phasepanel.survey.access import Reason, obstacle
from phasepanel.survey.models import Answer, Assignment, Feedback, Participant, Question, Response
from phasepanel.survey.service import release_outdated
from tests.support.studies import add_study, definition
from tests.survey.readers import SMALL, Reader, change, rows

REWORDED = definition(**SMALL, texts={"aim": "Another aim."})


def first_reader(store, procedures=2):
    return Reader(store, add_study(store, procedures=procedures, status="open", **SMALL))


def redefine(store, study, new):
    with store.write() as session:
        study = lock_study(session, study_id=study.id)
        set_definition(session, study=study, definition=new)
        release_outdated(session, study=study)
    return study


def test_rule_4_an_answer_sent_many_times_at_once_is_stored_once(each_store):
    reader = first_reader(each_store)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: reader.answer(confidence=2), range(8)))
    reader.answer(confidence=5)
    assert rows(each_store, select(Answer.value).filter_by(prompt="confidence")) == ["2"]


def test_rule_4_feedback_sent_again_changes_nothing(each_store):
    reader = first_reader(each_store)
    for question in reader.sections[0].questions:
        reader.answer(question)
    for difficulty in (2, 5):
        reader.feedback(reader.sections[0], difficulty=difficulty, landmarks=" fat\0\r\nclips ")
    assert reader.row.section == 2
    finished_at = reader.finish().row.finished_at
    assert reader.finish().row.finished_at == finished_at
    still, snippet = rows(each_store, select(Feedback).order_by(Feedback.condition))
    assert (still.difficulty, still.landmarks, still.length_sufficient) == (2, "fat\nclips", None)
    assert snippet.length_sufficient is True


def test_rule_4_the_order_of_questions_is_stored(store):
    reader = first_reader(store)
    assert reader.visit() == reader.sections
    first, second = rows(store, select(Question).order_by(Question.position))[:2]
    change(store, Question, Question.id == first.id, position=0)
    change(store, Question, Question.id == second.id, position=-1)
    assert [each.id for each in reader.visit()[0].questions[:2]] == [
        second.public_id,
        first.public_id,
    ]


def test_rule_7_the_first_live_answer_freezes_the_protocol(each_store):
    reader = first_reader(each_store)
    assert reader.row.protocol_hash == reader.study.protocol_hash
    shown = rows(each_store, select(Procedure.id).where(Procedure.shown))
    assert shown == [reader.assignment.procedure_id]
    assert rows(each_store, select(Study.frozen_definition)) == [None]
    reader.answer()
    assert rows(each_store, select(Study.frozen_definition)) == [reader.study.definition]
    with pytest.raises(UserError, match="cannot change: texts"):
        redefine(each_store, reader.study, REWORDED)


def test_rule_7_whoever_met_an_older_protocol_is_stopped_and_freezes_nothing(each_store):
    reader = first_reader(each_store, procedures=1)
    change(each_store, Study, status=StudyStatus.PAUSED)
    study = redefine(each_store, reader.study, REWORDED)
    with each_store.read() as session:
        assert obstacle(study, session.get(Participant, reader.id)) == Reason.CHANGED
    assert rows(each_store, select(Procedure.shown)) == [False]
    reader.answer()
    assert rows(each_store, select(Response.late)) == [True]
    assert rows(each_store, select(Study.frozen_at)) == [None]
    assert (
        Reader(each_store, study).row.protocol_hash
        == study.protocol_hash
        != reader.row.protocol_hash
    )


def test_answers_after_the_close_are_late_and_open_no_further_section(store):
    reader = first_reader(store)
    change(store, Study, status=StudyStatus.CLOSED)
    for question in reader.sections[0].questions:
        assert not reader.answer(question).may_go_on
    reader.feedback(reader.sections[0])
    assert rows(store, select(Response.late)) == [True] * 3
    assert (reader.row.status, reader.row.section) == ("started", 1)


def test_a_withdrawn_item_is_skipped_at_once(store):
    reader = first_reader(store)
    change(store, Item, Item.id == reader.items()[1].id, status=ItemStatus.WITHDRAWN)
    assert reader.sections[0].questions[1].id in reader.answer().skip
    assert [len(section.pending) for section in reader.visit()] == [1, 2]


def test_nobody_finishes_without_answering(store):
    reader = first_reader(store)
    for section in reader.sections:
        with pytest.raises(UserError, match="after the last question"):
            reader.feedback(section)


def test_withdrawing_deletes_everything_even_beside_arriving_answers(each_store):
    reader = first_reader(each_store, procedures=1)
    for question in reader.sections[0].questions:
        reader.answer(question)
    reader.feedback(reader.sections[0])
    with ThreadPoolExecutor(4) as threads:
        answers = [threads.submit(reader.answer, each) for each in reader.sections[1].questions]
        threads.submit(reader.withdraw).result()
    assert all(isinstance(each.exception(), NotFoundError | None) for each in answers)
    for table in (Answer, Response, Feedback, Question):
        assert rows(each_store, select(table)) == []
    assert rows(each_store, select(Assignment).filter_by(taken_back_at=None)) == []
    with pytest.raises(NotFoundError):
        reader.answer()
    assert Reader(each_store, reader.study).assignment.seat == 1


def test_an_answer_takes_four_statements_and_no_study_lock(postgres_store):
    reader, statements = first_reader(postgres_store), []
    reader.answer()
    event.listen(postgres_store.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    reader.answer(reader.sections[0].questions[1])
    assert len(statements) == 4
    assert not any("FOR NO KEY UPDATE" in statement for statement in statements)
