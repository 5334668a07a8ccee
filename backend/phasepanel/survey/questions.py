"""Making a new participant's questions."""

from collections.abc import Collection
from random import Random

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant, Question, Role
from phasepanel.survey.pool import Pool
from phasepanel.survey.suggestions import add_suggestions


def add_questions(
    session: Session,
    *,
    study: Study,
    participant: Participant,
    procedure_ids: Collection[int],
    pool: Pool,
    rng: Random,
) -> None:
    """Store a section for each condition of their arm: practice first, then the rest shuffled.

    The items of several procedures are shuffled together.
    """
    practice, anchors = pool.reserved[Role.PRACTICE], pool.reserved[Role.ANCHOR]
    stimuli = session.execute(
        select(Stimulus.id, Stimulus.length_s, Item.id)
        .join(Item)
        .where(Item.procedure_id.in_(procedure_ids) | Item.id.in_(practice + anchors))
        .where(Item.status == ItemStatus.ACTIVE)
        .order_by(Stimulus.id)
    ).all()
    roles = dict.fromkeys(practice, Role.PRACTICE) | dict.fromkeys(anchors, Role.ANCHOR)
    asked: list[tuple[int, Role, str]] = []
    for number, name in enumerate(participant.arm):
        other_practice = set(practice) - set(practice[number :: len(participant.arm)])
        section = [
            (stimulus_id, roles.get(item_id, Role.MAIN), name)
            for stimulus_id, length_s, item_id in stimuli
            if length_s == study.definition.length_of(name) and item_id not in other_practice
        ]
        rng.shuffle(section)
        asked += sorted(section, key=lambda question: question[1] != Role.PRACTICE)
    rows = [
        {
            "participant_id": participant.id,
            "stimulus_id": each,
            "position": position,
            "role": role,
            "condition": name,
        }
        for position, (each, role, name) in enumerate(asked, 1)
    ]
    if rows:
        session.connection().execute(insert(Question), rows)
    add_suggestions(session, study=study, participant=participant, runs=pool.assistance.runs)
