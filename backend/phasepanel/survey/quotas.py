"""How many readers each group has, and what its quota asks for."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, false, func, literal, select, true
from sqlalchemy.orm import Session

from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Assignment, Participant


@dataclass(frozen=True)
class Quotas:
    """One cohort's quotas, and how many places of each group are held now."""

    limits: dict[str, int]
    held: Counter[str | None]

    @classmethod
    def of(cls, session: Session, *, study: Study, cohort: Cohort) -> Self:
        """A pilot has no quotas, so that it and the previews are open to whoever is at hand."""
        limits = {} if cohort == Cohort.PILOT else study.definition.access.quotas
        return cls(
            limits, places_held(session, study=study, cohort=cohort) if limits else Counter()
        )

    def is_full(self, group: str | None) -> bool:
        return group is not None and self.held[group] >= self.limits.get(group, math.inf)

    @property
    def kept(self) -> int:
        """How many free seats the groups that are short of their quota still need."""
        return sum(max(0, limit - self.held[group]) for group, limit in self.limits.items())

    @property
    def within_limit(self) -> list[str]:
        """The groups that would be owed a seat again if one of their readers lost theirs."""
        return [group for group, limit in self.limits.items() if self.held[group] <= limit]


def places_held(session: Session, *, study: Study, cohort: Cohort) -> Counter[str | None]:
    """How many of each group hold a seat. Seats in a withdrawn procedure no longer count."""
    definition, key = study.definition, study.definition.analysis.group_by
    seated = select(Assignment.participant_id).join(Procedure)
    seated = seated.where(Procedure.study_id == study.id, ~Procedure.withdrawn)
    holders = (
        select(_answer(definition).label("answer"))
        .where(Participant.study_id == study.id, Participant.cohort == cohort)
        .where(Participant.id.in_(seated.where(Assignment.taken_back_at.is_(None))))
        .subquery()
    )
    counts = select(holders.c.answer, func.count()).group_by(holders.c.answer)
    held: Counter[str | None] = Counter()
    for answer, count in session.execute(counts):
        held[definition.group_of({key or "": answer})] += count
    return held


def possible_groups(definition: Definition) -> list[str | None]:
    """The groups that a newcomer can be in. None is that of those who skip the question."""
    analysis = definition.analysis
    may_skip = any(q.key == analysis.group_by and not q.required for q in definition.profile)
    return [*analysis.group_names(definition.profile), *[None] * may_skip]


def in_groups(definition: Definition, groups: Collection[str | None]) -> ColumnElement[bool]:
    """The condition that a participant is in one of these groups, or with None in no group."""
    if definition.analysis.group_by is None:
        return true() if EVERYONE in groups else false()
    group_of = definition.analysis.group_of_answer(definition.profile)
    if None in groups:
        return _answer(definition).not_in([a for a in group_of if group_of[a] not in groups])
    return _answer(definition).in_([a for a in group_of if group_of[a] in groups])


def _answer(definition: Definition) -> ColumnElement[str]:
    """A participant's answer to the question that forms the groups, or an empty text."""
    key = definition.analysis.group_by
    return func.coalesce(Participant.profile[key].as_string(), "") if key else literal("")
