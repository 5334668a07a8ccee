"""Simulated readers and runs with known accuracies, written straight into the database."""

import csv
import io
import random
from collections import defaultdict

import numpy as np
from sqlalchemy import delete, insert, select, update

from phasepanel.db.base import utcnow
from phasepanel.exports.service import export
from phasepanel.items.models import Item, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.inputs import sources_of
from phasepanel.runs.models import HeldOut, Prediction, Run
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Answer, Assignment, Feedback, Participant, Question, Response
from tests.support.studies import SEGMENT_S

ACCURACY = {"Medical Student": 0.3, "Resident": 0.42, "Fellow": 0.45, "Consultant": 0.55}
SNIPPET_GAIN = 0.12
LANDMARKS = ["instruments", "the kidney", "Vessel loops", "anatomy", "fat", "smoke plume", "clips"]


def add_readers(store, study, count, *, cohort="live", accuracy=ACCURACY, seed=0):
    """Readers who finished. They take professions, procedures, orders and lengths in turn."""
    rng, definition = random.Random(seed), study.definition
    stills = [c.name for c in definition.conditions if not c.length_s]
    snippets = [c.name for c in definition.conditions if c.length_s]
    with store.write() as session:
        stimuli = defaultdict(lambda: defaultdict(list))
        query = select(Item.procedure_id, Stimulus.length_s, Stimulus.id, Item.phase).join(Item)
        for procedure, length_s, *rest in session.execute(_of(study, query)):
            stimuli[procedure][length_s].append(rest)
        procedures, professions = sorted(stimuli), list(accuracy)
        for number in range(count):
            turn, profession = divmod(number, len(professions))
            conditions = stills + (snippets and [snippets[turn // 2 % len(snippets)]])
            if definition.design.order == "counterbalanced" and turn % 2:
                conditions.reverse()
            profile = {q.key: rng.choice(q.options or ["Text"]) for q in definition.profile}
            person = Participant(
                study_id=study.id,
                cohort=cohort,
                status="finished",
                protocol_hash=study.protocol_hash,
                profile=profile | {"profession": professions[profession]},
                arm=conditions,
                finished_at=utcnow(),
            )
            session.add(person)
            session.flush()
            procedure = procedures[number % len(procedures)]
            session.add(Assignment(participant_id=person.id, procedure_id=procedure))
            base = accuracy[professions[profession]]
            asked = [
                (
                    stimulus,
                    condition,
                    phase,
                    base + SNIPPET_GAIN * (condition in snippets and 0 < base < 1),
                )
                for condition in conditions
                for stimulus, phase in stimuli[procedure][definition.length_of(condition)]
            ]
            _answer(session, person, asked, definition.phase_names, rng)
            session.add_all(_feedback(person, c, c in snippets, rng) for c in conditions)


def _answer(session, person, asked, phases, rng):
    questions = [
        {
            "participant_id": person.id,
            "stimulus_id": stimulus,
            "position": i,
            "role": "main",
            "condition": condition,
        }
        for i, (stimulus, condition, _, _) in enumerate(asked, 1)
    ]
    session.execute(insert(Question), questions)
    theirs = select(Question.id).where(Question.participant_id == person.id)
    ids = session.scalars(theirs.order_by(Question.position))
    responses, answers = [], []
    for question, (_, _, phase, chance) in zip(ids, asked, strict=True):
        answer = _guess(phase, phases, chance, rng)
        confidence = min(5, max(1, round(rng.gauss(1.5 + 2 * chance + (answer == phase)))))
        response_ms = rng.randint(3000, 20000)
        responses.append(
            {"question_id": question, "outcome": "answered", "response_ms": response_ms}
        )
        answers += [
            {"question_id": question, "prompt": prompt, "round": "alone", "value": str(value)}
            for prompt, value in (("phase", answer), ("confidence", confidence))
        ]
    session.execute(insert(Response), responses)
    session.execute(insert(Answer), answers)


def _feedback(person, condition, is_snippet, rng):
    return Feedback(
        participant_id=person.id,
        condition=condition,
        difficulty=rng.randint(1, 4) + is_snippet,
        landmarks=", ".join(rng.sample(LANDMARKS, 3)),
        length_sufficient=rng.random() < 0.3 if is_snippet else None,
        comment="A simulated comment." if is_snippet and rng.random() < 0.1 else None,
    )


def _guess(phase, phases, chance, rng):
    if rng.random() < chance:
        return phase
    others = [other for other in phases if other != phase]
    nearness = [abs(phases.index(other) - phases.index(phase)) ** -1.5 for other in others]
    return rng.choices(others, nearness)[0]


def add_run(store, study, model, *, accuracy=0.55, complete=True, **columns):
    """A run that answers each item, and gives that answer throughout the item's segment."""
    columns = {"fraction": 1.0, "recipe": "paper", "seed": 1} | columns
    rng, phases = random.Random(f"{model}{columns}"), study.definition.phase_names
    trained = {"trunk": {"name": "simulated"}, "epochs": 30}
    with store.write() as session:
        sources = sources_of(session, study=study)
        run = Run(
            study_id=study.id,
            model=model,
            settings={"per": "second"} if columns["recipe"] == "external" else trained,
            phases=list(phases),
            inputs={name: source.digests for name, source in sources.items()},
            completed_at=utcnow() if complete else None,
            answered=len(sources),
            **columns,
        )
        session.add(run)
        session.flush()
        predictions, counts = [], defaultdict(lambda: np.zeros((len(phases), len(phases) + 1), int))
        for item in session.scalars(_of(study, select(Item))):
            answer = _guess(item.phase, phases, accuracy, rng)
            counts[item.procedure_id][phases.index(item.phase), phases.index(answer)] += SEGMENT_S
            predictions.append(
                {
                    "run_id": run.id,
                    "item_id": item.id,
                    "fold": item.procedure_id % 5 + 1,
                    "answer": answer,
                    "probability": rng.betavariate(3 + 3 * (answer == item.phase), 2),
                }
            )
        session.execute(insert(Prediction), predictions)
        session.add_all(
            HeldOut(run_id=run.id, procedure_id=key, fold=key % 5 + 1, counts=table.tolist())
            for key, table in counts.items()
        )
    return run


def _of(study, query):
    return query.join(Procedure).where(Procedure.study_id == study.id).order_by(Item.id)


def change(store, *statements):
    with store.write() as session:
        for statement in statements:
            session.execute(statement)


def unanswered(outcome, *conditions):
    """The statements that make these questions end as `failed` or `cannot_tell`."""
    questions = select(Question.id).where(*conditions)
    return (
        update(Response).where(Response.question_id.in_(questions)).values(outcome=outcome),
        delete(Answer).where(Answer.question_id.in_(questions)),
    )


def exported(store, study, table, format="csv", cohort="live"):
    with store.read() as session:
        fresh = session.get(Study, study.id)
        return b"".join(
            export(session, study=fresh, table=table, format=format, cohort=Cohort(cohort))
        )


def records(store, study, table, cohort="live"):
    text = exported(store, study, table, cohort=cohort).decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))
