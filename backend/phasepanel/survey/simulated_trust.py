"""How far simulated readers trust a model, so that a chosen gain and over-reliance come out."""

from collections.abc import Iterator
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus, Reference, Source
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Prediction
from phasepanel.studies.definition.sampling import Condition
from phasepanel.studies.models import Study
from phasepanel.survey.pool import Pool, load_pool
from phasepanel.survey.simulated import Trust, chance_of_right, ease, options_by_prompt

# The chances of giving way to a right and to a wrong suggestion, where none is asked for.
USUAL = Trust(in_right=0.6, in_wrong=0.2)


def planted_trust(
    session: Session, *, study: Study, skill: float, gain: float | None, over_reliance: float | None
) -> dict[str, dict[str, Trust]]:
    """For each condition's name, the trust in the suggestions on each prompt.

    `over_reliance` is the trust in a wrong suggestion. That in a right one is set so that accuracy
    on the pool's items is expected to rise by `gain`, on each prompt that has references.
    """
    definition = study.definition
    if (gain, over_reliance) != (None, None) and not any(c.assist for c in definition.conditions):
        raise UserError("A gain or over-reliance needs a condition with `assist`.")
    usual = USUAL if over_reliance is None else USUAL._replace(in_wrong=over_reliance)
    found = {c.name: dict.fromkeys(definition.asked, usual) for c in definition.conditions}
    if gain is None:
        return found
    pool = load_pool(session, study=study)
    if pool.problems:
        raise UserError("\n".join(pool.problems))
    is_planted = False
    for condition in (each for each in definition.conditions if each.assist):
        for key in options_by_prompt(definition):
            if items := list(_items(session, study, pool, condition, key, skill=skill)):
                in_right = _trust_for(gain, usual.in_wrong, items, f"{key} under {condition.name}")
                found[condition.name][key], is_planted = usual._replace(in_right=in_right), True
    if not is_planted:
        raise UserError("A gain needs a prompt that has both references and suggestions.")
    return found


def _trust_for(gain: float, in_wrong: float, items: list[tuple[bool, float]], what: str) -> float:
    """The trust in right suggestions that makes up for the wrong ones, and adds the gain."""
    loss = in_wrong * fmean(chance * (not is_right) for is_right, chance in items)
    room = fmean((1 - chance) * is_right for is_right, chance in items)
    if not 0 <= gain + loss <= room:
        raise UserError(
            f"With this model, skill and over-reliance, the gain on {what} can be from "
            f"{-loss:z.3f} to {room - loss:z.3f}. Choose one in between, or change those."
        )
    return (gain + loss) / room if room else 0


def _items(
    session: Session, study: Study, pool: Pool, condition: Condition, prompt: str, *, skill: float
) -> Iterator[tuple[bool, float]]:
    """For each item with a reference: whether the model is right, and a lone reader's chance."""
    rows = session.execute(
        select(Procedure.name, Item.second, Reference.value, Prediction.answer)
        .join_from(Item, Procedure)
        .join(Reference, Reference.item_id == Item.id)
        .join(Prediction, Prediction.item_id == Item.id)
        .where(Procedure.id.in_(pool.procedure_ids), Item.status == ItemStatus.ACTIVE)
        .where(Reference.prompt == prompt, Reference.source == Source.ANNOTATION)
        .where(Prediction.prompt == prompt)
        .where(Prediction.run_id == pool.assistance.runs[condition.name].id)
    )
    for name, second, truth, suggestion in rows:
        added = ease(study.definition, condition.length_s, prompt, truth, [name, second])
        yield suggestion == truth, chance_of_right(skill, added)
