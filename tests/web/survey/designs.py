"""Studies beyond the paper's: with prompts of every kind, and with a model that answers them."""

import os

from sqlalchemy import select

from phasepanel.items.models import Item, Reference, Source
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Prediction, Run
from phasepanel.survey.models import Answer, Question
from tests.survey.assisted import add_run
from tests.web.survey.test_languages import CUT_OFF
from tests.web.survey.test_pages import check

PROMPTS = [
    {
        "key": "tool",
        "kind": "choice",
        "label": "Which tool?",
        "options": ["Hook", "Clipper", "Bag"],
    },
    {"key": "safe", "kind": "yes_no", "label": "Is it safe to cut?", "description": "Look twice."},
    {"key": "grade", "kind": "scale", "label": "How inflamed?", "lowest": 0, "highest": 10}
    | {"lowest_label": "Not at all", "highest_label": "Severely"},
    {"key": "cue", "kind": "points", "label": "Tap what told you", "most_points": 2},
]
ONLY_PROMPTS = {"ask_phase": False, "ask_confidence": False}


def _items(session, study):
    return session.scalars(select(Item.id).join(Procedure).filter_by(study_id=study.id)).all()


def add_references(store, study, **values):
    """Give every item of the study these references, by prompt."""
    with store.write() as session:
        session.add_all(
            Reference(item_id=item, prompt=key, source=Source.ANNOTATION, value=value)
            for item in _items(session, study)
            for key, value in values.items()
        )


def add_model(store, study, *, answers=None, **options):
    """`add_run`, whose run also gives these answers to the study's own prompts on every item."""
    public_id = add_run(store, study, **options)
    with store.write() as session:
        run_id = session.scalar(select(Run.id).filter_by(public_id=public_id))
        session.add_all(
            Prediction(run_id=run_id, item_id=item, prompt=key, answer=value, probability=0.6)
            for item in _items(session, study)
            for key, value in (answers or {}).items()
        )


def stored_rounds(store, question):
    """A question's stored answers, by round and then by prompt."""
    given = select(Answer).join(Question, Question.id == Answer.question_id)
    rounds = {}
    with store.read() as session:
        for each in session.scalars(given.where(Question.public_id == question)):
            rounds.setdefault(each.round, {})[each.prompt] = each.value
    return rounds


def look(page, selector, name):
    """Check a page with axe and for text that is cut off. Screenshots are at three widths."""
    check(page, selector)
    assert page.evaluate(CUT_OFF) == []
    if folder := os.environ.get("PHASEPANEL_SCREENSHOTS"):
        before = page.viewport_size
        for width, height in ((320, 568), (390, 720), (1440, 800)):
            page.set_viewport_size({"width": width, "height": height})
            page.screenshot(path=f"{folder}/{name}-{width}.png", animations="disabled")
        page.set_viewport_size(before)
