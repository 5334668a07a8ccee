"""Groups of procedures, such as one patient's, that must stay together in one fold."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.annotations.naming import Names, name_key
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Fold, Run


def group_of(attributes: Mapping[str, Any], attribute: str) -> str:
    """A procedure's group under this attribute, or "" if it has no value for it.

    `Patient 7` and `patient 07` are one group, since parting them would leak.
    """
    value = attributes.get(Names(attributes).find(attribute) or attribute)
    return "" if value is None else " ".join(name_key(str(value).strip()))


def parted_pair(
    groups: Mapping[str, str], held_out: Iterable[Collection[str]]
) -> tuple[str, str] | None:
    """Two procedures of one group, of which a fold holds out only the second, if there are any.

    `groups` gives the group of every procedure that the folds were made from.
    """
    for fold in map(set, held_out):
        outside = {group: name for name, group in groups.items() if group and name not in fold}
        for name in sorted(fold):
            if (group := groups.get(name)) in outside:
                return outside[group], name
    return None


@dataclass(frozen=True, slots=True)
class Grouping:
    """How a run's folds treat the groups of one attribute, by the values that it has now."""

    # Some fold holds out a part of a group, and not the rest.
    parts_a_group: bool
    # Each of the run's procedures has a value for the attribute.
    is_known: bool


def groupings(session: Session, *, study_id: int, attribute: str) -> dict[int, Grouping]:
    """The grouping of each of the study's trained runs, keyed by the run's id."""
    procedures = select(Procedure.name, Procedure.attributes).filter_by(study_id=study_id)
    group = {name: group_of(values, attribute) for name, values in session.execute(procedures)}
    held_out: dict[int, list[list[str]]] = defaultdict(list)
    folds = (
        select(Fold.run_id, Fold.procedures["held_out"]).join(Run).where(Run.study_id == study_id)
    )
    for run_id, names in session.execute(folds):
        held_out[run_id].append(names)
    found = {}
    runs = select(Run.id, Run.inputs).where(Run.id.in_(held_out))
    for run_id, inputs in session.connection().execute(runs):
        own = {name: group.get(name, "") for name in inputs}
        found[run_id] = Grouping(parted_pair(own, held_out[run_id]) is not None, all(own.values()))
    return found
