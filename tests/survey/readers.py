"""Readers who call the survey's services directly."""

import shutil
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import case, select, update

from phasepanel.db.base import random_id, utcnow
from phasepanel.items.models import Draw, Item, Stimulus
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey import responses, service, steps
from phasepanel.survey.codes import code_from, new_ticket
from phasepanel.survey.models import Assignment, Participant, Question

SMALL = {"sampling": {"items": 3}}
SNIPPETS = [
    {"name": "frame", "length_s": 0},
    *({"name": f"snippet{length_s}", "length_s": length_s} for length_s in (10, 30, 60)),
]
DESIGNS = {
    "paper": {},
    "counterbalanced": {"design": {"order": "counterbalanced"}},
    "several readers": {"design": {"readers_per_procedure": 3, "review": True}},
    "further readers": {"design": {"further_readers": True}},
    "anchors": {"design": {"anchor_items": 2}},
    "lengths": {"conditions": SNIPPETS},
    "practice": {"design": {"practice_items": 1, "cannot_tell": True, "review": True}},
    "all at once": {
        "conditions": SNIPPETS,
        "design": {
            "order": "counterbalanced",
            "readers_per_procedure": 2,
            "anchor_items": 2,
            "practice_items": 1,
            "cannot_tell": True,
        },
        "feedback": [{"key": "quality", "label": "Quality", "options": ["Poor", "Good"]}],
    },
}


def rows(store, query):
    with store.read() as session:
        return session.scalars(query).all()


def change(store, table, *where, **values):
    with store.write() as session:
        session.execute(update(table).where(*where).values(**values))


@contextmanager
def being_cut(store, *procedure_ids):
    """These procedures have no stimuli, as after a new mask, and get new ones as the block ends."""
    items = Stimulus.item_id.in_(select(Item.id).where(Item.procedure_id.in_(procedure_ids)))
    draws, folder = Draw.procedure_id.in_(procedure_ids), random_id()
    change(store, Stimulus, items, path=None)
    change(store, Draw, draws, ready=False)
    yield
    if (store.media_dir / "stimuli").exists():
        shutil.copytree(store.media_dir / "stimuli", store.media_dir / folder)
    path = case((Stimulus.length_s == 0, f"{folder}/test.jpg"), else_=f"{folder}/test.mp4")
    change(store, Stimulus, items, path=path)
    change(store, Draw, draws, ready=True)


class Reader:
    def __init__(self, store, study, cohort=Cohort.LIVE, rng=None, **profile):
        self.store, self.study, self.code = store, study, code_from(new_ticket())
        with store.write() as session:
            study = service.lock_study(session, study_id=study.id)
            self.id = service.start(
                session, study=study, cohort=cohort, profile=profile, code=self.code, rng=rng
            ).id
        self.sections = self.visit()

    def visit(self):
        with self.store.write() as session:
            return steps.visit(
                session,
                study=session.get(Study, self.study.id),
                participant=session.get(Participant, self.id),
                has_read_phases=True,
            )

    @property
    def row(self):
        return rows(self.store, select(Participant).filter_by(id=self.id))[0]

    @property
    def assignment(self):
        return rows(self.store, select(Assignment).filter_by(participant_id=self.id))[0]

    def items(self, *where):
        asked = select(Item).join(Stimulus).join(Question).order_by(Question.position)
        with self.store.read() as session:
            return session.scalars(asked.where(Question.participant_id == self.id, *where)).all()

    def answer(self, question=None, **changes):
        question = question or self.sections[0].questions[0]
        given = {"answer": question.phase, "confidence": 3, "response_ms": 900} | changes
        with self.store.write() as session:
            answer = responses.GivenResponse(question=question.id, **given)
            return responses.store_answers(session, slug=self.study.slug, answers=[answer])

    def feedback(self, section, **changes):
        given = {"question": section.questions[0].id, "difficulty": 2, "length_sufficient": True}
        own = {question.key: question.options[0] for question in self.study.definition.feedback}
        feedback = responses.SectionFeedback(**given | {"answers": own} | changes)
        with self.store.write() as session:
            return responses.store_feedback(session, slug=self.study.slug, feedback=feedback)

    def finish(self):
        for section in self.sections:
            for question in section.questions:
                self.answer(question)
            self.feedback(section)
        return self

    def idle_for(self, **time):
        since = utcnow() - timedelta(**time)
        change(self.store, Participant, Participant.id == self.id, active_at=since)
        return self

    def withdraw(self):
        with self.store.write() as session:
            service.withdraw(session, participant=session.get(Participant, self.id))
