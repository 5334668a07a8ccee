"""Simulated readers of assisted studies and expert panels, written straight into the database."""

import random

from sqlalchemy import delete, insert, select

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, Reference, Stimulus
from phasepanel.runs.models import Prediction, Run
from phasepanel.studies.prompts import Points
from phasepanel.survey.models import (
    Answer,
    Assignment,
    Participant,
    Question,
    Response,
    Suggestion,
)
from tests.exports.panels import add_run
from tests.support.studies import add_study

ALONE = {"name": "frame", "length_s": 0, "model": "resnet50"}
AFTER = ALONE | {"assist": "after", "show_probability": True}
WITH = ALONE | {"name": "helped", "assist": "with"}
PROMPTS = [
    {"key": "clear", "kind": "yes_no", "label": "Is the triangle cleared?"},
    {"key": "grade", "kind": "scale", "label": "How inflamed is it?"},
    {"key": "tool", "kind": "choice", "label": "Which tool?", "options": ["Hook", "Clip", "None"]},
    {"key": "safe", "kind": "yes_no", "label": "Is it safe to divide?"},
    {"key": "where", "kind": "points", "label": "Tap what told you"},
]
# `safe` has no reference.
OPTIONS = {"clear": ("yes", "no"), "grade": "12345", "tool": ("Hook", "Clip", "None")}


def assisted_study(store, conditions, *, readers=12, procedures=12, design=None, **behaviour):
    study = add_study(store, procedures=procedures, conditions=conditions, design=design or {})
    run = add_run(store, study, "resnet50", accuracy=0.7)
    add_panel(store, study, readers, run=run, **behaviour)
    return study


def expert_panel(store, *, readers=4, conditions=({"name": "frame", "length_s": 0},), **behaviour):
    """No phases and no confidence. An imported run answers the prompts that have references."""
    crossed = {"procedures_per_reader": "all", "ask_confidence": False}
    settings = {"prompts": PROMPTS, "sampling": {"items": 5}, "conditions": list(conditions)}
    study = add_study(store, procedures=8, design=crossed, **settings)
    rng = random.Random(0)
    with store.write() as session:
        fresh = session.merge(study)
        design = study.definition.design.model_copy(update={"ask_phase": False})
        fresh.definition = study.definition.model_copy(update={"phases": (), "design": design})
        run = Run(
            study_id=study.id,
            model="outside",
            recipe="external",
            fraction=1,
            settings={"per": "item"},
            completed_at=utcnow(),
        )
        session.add(run)
        session.execute(delete(Reference))
        for item in session.scalars(select(Item.id)).all():
            for prompt, options in OPTIONS.items():
                own, right = {"item_id": item, "prompt": prompt}, rng.choice(options)
                answer = _guess(right, options, 0.7, rng)
                session.add(Reference(source="annotation", value=right, **own))
                session.add(Prediction(run_id=run.id, answer=answer, **own))
    add_panel(store, fresh, readers, run=run, **behaviour)
    return fresh


def place_of(item_id):
    """Where simulated readers point on this item."""
    rng = random.Random(item_id)
    return rng.uniform(0.2, 0.8), rng.uniform(0.2, 0.8)


def add_panel(store, study, count, *, run, accuracy=0.5, follow=0.6):
    """Readers who finished. When assisted, they take the suggestion with the chance `follow`."""
    rng, definition = random.Random(0), study.definition
    options = OPTIONS | {"phase": definition.phase_names, "safe": ("yes", "no")}
    conditions = {condition.name: condition for condition in definition.conditions}
    rows = {table: [] for table in (Question, Response, Suggestion, Answer)}
    with store.write() as session:
        stimuli = session.execute(
            select(Item.procedure_id, Item.id, Stimulus.length_s, Stimulus.id).join(Stimulus)
        ).all()
        right = {(r.item_id, r.prompt): r.value for r in session.scalars(select(Reference))}
        told = {(p.item_id, p.prompt): p for p in session.scalars(select(Prediction))}
        procedures = sorted({procedure for procedure, *_ in stimuli})
        for number in range(count):
            arm = definition.arms[number % len(definition.arms)]
            profession = ("Consultant", "Resident")[number // 2 % 2]
            person = Participant(
                study_id=study.id,
                cohort="live",
                status="finished",
                protocol_hash=study.protocol_hash,
                profile={"profession": profession},
                arm=list(arm),
                finished_at=utcnow(),
            )
            session.add(person)
            session.flush()
            each = definition.design.procedures_each(len(procedures))
            theirs = {procedures[(number * each + i) % len(procedures)] for i in range(each)}
            session.add_all(Assignment(participant_id=person.id, procedure_id=p) for p in theirs)
            asked = [
                (conditions[name], item, stimulus)
                for name in arm
                for procedure, item, length_s, stimulus in stimuli
                if procedure in theirs and length_s == conditions[name].length_s
            ]
            for position, (condition, item, stimulus) in enumerate(asked, 1):
                key = {"question_id": len(rows[Question]) + 1}
                rows[Question].append(
                    {"id": key["question_id"], "participant_id": person.id, "role": "main"}
                    | {"stimulus_id": stimulus, "position": position, "condition": condition.name}
                )
                second = "answered" if condition.assist == "after" else None
                rows[Response].append(
                    key | {"outcome": "answered", "response_ms": 5000, "second_outcome": second}
                )
                for prompt, kind in definition.asked.items():
                    if isinstance(kind, Points):
                        own = kind.stored([[v + rng.gauss(0, 0.03) for v in place_of(item)]])
                    elif prompt == "confidence":
                        own = str(rng.randint(1, 5))
                    else:
                        truth = right.get((item, prompt), options[prompt][item % 2])
                        own = _guess(truth, options[prompt], accuracy, rng)
                    given = {} if condition.assist == "with" else {"alone": own}
                    if condition.assist:
                        given["assisted"] = own
                    if condition.assist and (model := told.get((item, prompt))):
                        shown = {"value": model.answer, "probability": model.probability}
                        rows[Suggestion].append(key | {"prompt": prompt, "run_id": run.id} | shown)
                        given["assisted"] = model.answer if rng.random() < follow else own
                    rows[Answer] += [
                        key | {"prompt": prompt, "round": r, "value": v} for r, v in given.items()
                    ]
        for table, own in rows.items():
            if own:
                session.execute(insert(table), own)


def _guess(right, options, chance, rng):
    return right if rng.random() < chance else rng.choice([o for o in options if o != right])
