"""Choosing a new reader's procedure and arm, or the true reason why there is none for them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.models import Allocation, Cohort, Study
from phasepanel.survey import seats
from phasepanel.survey.access import Reason, RefusedError
from phasepanel.survey.pool import Pool
from phasepanel.survey.quotas import Quotas, in_groups


@dataclass
class Newcomer:
    """Someone who wants to start. Methods that choose need the study's lock."""

    session: Session
    study: Study
    cohort: Cohort
    pool: Pool
    # Their group under the analysis plan. Those who have none form one.
    group: str | None
    # The procedure that their browser had before it withdrew.
    earlier: int | None = None

    def refusal(self) -> Reason | None:
        """Why they cannot be given a procedure now. None if they can."""
        if reason := self._lack_of_seat():
            return reason
        needed, idle = self._in_the_way
        return Reason.GROUP_FULL if len(idle) < needed else None

    def _lack_of_seat(self) -> Reason | None:
        """Why no newcomer of any group can be given a procedure now."""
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
        self._make_way()
        ready = self.pool.procedure_ids
        if free := self._with_free_seat(ready):
            return self._choose({each: self._rank(each) for each in free}, rng)
        if self.cohort == Cohort.LIVE:
            idle = seats.idle_seats(self.session, study=self.study, pool=ready)
            if freed := seats.take_back_first(self.session, idle):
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

    @cached_property
    def _in_the_way(self) -> tuple[int, list[seats.IdleSeat]]:
        """How many seats must be taken back before the quotas admit them, and which ones may be.

        A full quota can take only from its own idle readers. A group without a quota cannot have
        the seats that are kept for others, be they free or idle.
        """
        session, study, definition = self.session, self.study, self.study.definition
        quotas = Quotas.of(session, study=study, cohort=self.cohort)
        is_live = self.cohort == Cohort.LIVE
        pool, needed = None, 0
        if self.group is not None and self.group in quotas.limits:
            needed = quotas.held[self.group] - quotas.limits[self.group] + 1
            whose = in_groups(definition, [self.group])
        elif quotas.limits and is_live and not definition.design.further_readers:
            pool = self.pool.procedure_ids
            free = seats.count_free(study, self._readers, pool + self.pool.waiting)
            needed = quotas.kept - free + 1
            whose = ~in_groups(definition, quotas.within_limit)
        if needed <= 0 or not is_live:
            return needed, []
        return needed, seats.idle_seats(session, study=study, pool=pool, whose=whose)

    def _make_way(self) -> None:
        """Take back the idle seats that keep the quotas from admitting them."""
        needed, idle = self._in_the_way
        remaining = iter(idle)
        for _ in range(needed):
            if seats.take_back_first(self.session, remaining) is None:
                raise RefusedError(Reason.GROUP_FULL)  # An idle reader came back this instant.
            vars(self).pop("_readers", None)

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
        """The condition that a participant is one of those among whom they are balanced."""
        if self.study.allocation == Allocation.FULLEST_FIRST:
            return seats.EVERYBODY
        return in_groups(self.study.definition, [self.group])
