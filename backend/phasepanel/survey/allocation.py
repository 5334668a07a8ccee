"""Choosing a new reader's procedure and arm, or the true reason why there is none for them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from sqlalchemy import ColumnElement, func
from sqlalchemy.orm import Session

from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.models import Allocation, Cohort, Study
from phasepanel.survey import seats
from phasepanel.survey.access import Reason, RefusedError
from phasepanel.survey.models import Participant
from phasepanel.survey.pool import Pool


@dataclass
class Newcomer:
    """Someone who wants to start. Methods that choose need the study's lock."""

    session: Session
    study: Study
    cohort: Cohort
    pool: Pool
    profile: Mapping[str, str]
    # The procedure that their browser had before it withdrew.
    earlier: int | None = None

    def refusal(self) -> Reason | None:
        """Why they cannot be given a procedure now. None if they can."""
        ready, waiting = self.pool.procedure_ids, self.pool.waiting
        if self.pool.problems:
            ready, waiting = [], ready + waiting
        if self.cohort != Cohort.LIVE:
            return None if ready and self.earlier not in waiting else Reason.PREPARING
        awaited = self._with_free_seat(waiting)
        if self._with_free_seat(ready) and self.earlier not in awaited:
            return None
        if awaited:  # A seat is about to be there, so nobody loses theirs.
            return Reason.PREPARING
        if self._has_room(ready):
            return None
        is_any_held = any(count.total for count in self._readers.values())
        return Reason.FULL if is_any_held and not self._has_room(waiting) else Reason.PREPARING

    def choose_procedure(self, rng: Random) -> int:
        """A procedure with a free seat, else with an idle one, else the least read if allowed."""
        if reason := self.refusal():
            raise RefusedError(reason)
        ready = self.pool.procedure_ids
        if free := self._with_free_seat(ready):
            return self._choose({each: self._rank(each) for each in free}, rng)
        if self.cohort == Cohort.LIVE:
            if freed := seats.take_back_idlest(self.session, study=self.study, pool=ready):
                return freed
            if not self.study.definition.design.further_readers:
                raise RefusedError(Reason.FULL)  # The idle reader came back this instant.
        return self._choose({each: (self._readers[each].total,) for each in ready}, rng)

    def choose_arm(self, rng: Random) -> Arm:
        """The arm with the fewest readers of their group.

        Ties go to the length and order that are rarer in the group, then to the arm with the fewest
        readers of all, then to chance.
        """
        definition = self.study.definition
        readers = seats.arm_counts(
            self.session, study=self.study, cohort=self.cohort, peers=self._is_peer
        )
        stills = {condition.name for condition in definition.conditions if not condition.length_s}
        by_length: Counter[frozenset[str]] = Counter()
        by_order: Counter[bool] = Counter()
        for arm in definition.arms:
            by_length[frozenset(arm)] += readers[arm].peers
            by_order[arm[0] in stills] += readers[arm].peers

        def fullness(arm: Arm) -> tuple[int, int, int, float]:
            margins = by_length[frozenset(arm)] + by_order[arm[0] in stills]
            return readers[arm].peers, margins, readers[arm].total, rng.random()

        return min(definition.arms, key=fullness)

    def _rank(self, procedure_id: int) -> tuple[int, ...]:
        """Among procedures with a free seat, the lowest rank is given out first."""
        readers = self._readers[procedure_id]
        if self.study.allocation == Allocation.FULLEST_FIRST:
            return (-readers.total,)
        # Joining another group's procedure lets agreement be measured early.
        return readers.peers, readers.total == readers.peers

    def _choose(self, ranks: Mapping[int, tuple[int, ...]], rng: Random) -> int:
        """Their earlier procedure if it is on offer, and else one of the lowest rank by chance."""
        if self.earlier is not None and self.earlier in ranks:
            return self.earlier
        lowest = min(ranks.values())
        return rng.choice([each for each, rank in ranks.items() if rank == lowest])

    def _with_free_seat(self, procedure_ids: Sequence[int]) -> list[int]:
        wanted = self.study.definition.design.readers_per_procedure
        return [each for each in procedure_ids if self._readers[each].total < wanted]

    def _has_room(self, procedure_ids: Sequence[int]) -> bool:
        """Whether these full procedures take a further reader, or have a seat to take back."""
        return bool(procedure_ids) and (
            self.study.definition.design.further_readers
            or bool(seats.idle_seats(self.session, study=self.study, pool=procedure_ids))
        )

    @cached_property
    def _readers(self) -> dict[int, seats.Readers]:
        return seats.reader_counts(
            self.session, study=self.study, cohort=self.cohort, peers=self._is_peer
        )

    @cached_property
    def _is_peer(self) -> ColumnElement[bool]:
        """The condition that a participant is in their group. Those with no group form one."""
        definition = self.study.definition
        key = definition.analysis.group_by
        if key is None or self.study.allocation == Allocation.FULLEST_FIRST:
            return seats.EVERYBODY
        own = definition.group_of(self.profile)
        groups = definition.analysis.group_of_answer(definition.profile)
        answer = func.coalesce(Participant.profile[key].as_string(), "")
        if own is None:
            return answer.not_in(groups)
        return answer.in_([each for each, group in groups.items() if group == own])
