"""Choosing a new reader's procedures and arm, or the true reason why there is none for them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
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
    # The procedures that their browser had before it withdrew.
    earlier: frozenset[int] = frozenset()

    def refusal(self) -> Reason | None:
        """Why they cannot be given their procedures now. None if they can."""
        if reason := self._lack_of_seat():
            return reason
        needed, idle = self._in_the_way
        return Reason.GROUP_FULL if len(idle) < needed else None

    def _lack_of_seat(self) -> Reason | None:
        """Why no newcomer of any group can be given their procedures now."""
        ready, waiting = self.pool.procedure_ids, self.pool.waiting
        if self.pool.problems:
            ready, waiting = [], ready + waiting
        if self.cohort != Cohort.LIVE:
            is_ready = len(ready) >= self._wanted and self.earlier.isdisjoint(waiting)
            return None if is_ready else Reason.PREPARING
        free, awaited = self._with_free_seat(ready), self._with_free_seat(waiting)
        if len(free) >= self._wanted and self.earlier.isdisjoint(awaited):
            return None
        if len(free + awaited) >= self._wanted:  # Seats are about to be there: nobody loses theirs.
            return Reason.PREPARING
        if self._has_room(ready):
            return None
        is_any_held = any(count.total for count in self._readers.values())
        is_full = is_any_held and not self._has_room(ready + waiting)
        return Reason.FULL if is_full else Reason.PREPARING

    def choose_procedures(self, rng: Random) -> list[int]:
        """Procedures with a free seat, then with an idle one, then the least read if allowed."""
        if reason := self.refusal():
            raise RefusedError(reason)
        self._make_way()
        ready = self.pool.procedure_ids
        chosen = self._with_free_seat(ready)
        if len(chosen) >= self._wanted:
            return self._among_free(chosen, rng)
        if self.cohort == Cohort.LIVE:
            chosen += self._take_back_for(chosen, rng)
            if len(chosen) < self._wanted and not self.study.definition.design.further_readers:
                raise RefusedError(Reason.FULL)  # An idle reader came back this instant.
        ranks = {each: (self._readers[each].total,) for each in ready if each not in chosen}
        while len(chosen) < self._wanted:
            chosen.append(self._choose(ranks, rng))
            del ranks[chosen[-1]]
        return chosen

    def _among_free(self, procedure_ids: list[int], rng: Random) -> list[int]:
        """Those of the lowest rank, unless that would leave seats which no later reader can fill.

        Nobody takes two seats of one procedure. So a procedure with a free seat for every reader
        who is still to come can be passed over only so often.
        """
        seats_each = self.study.definition.design.readers_per_procedure
        free = {each: seats_each - self._readers[each].total for each in procedure_ids}
        later = seats.readers_seated(list(free.values()), self._wanted) - 1
        spare = sum(min(count, later) for count in free.values()) - later * self._wanted
        ranks, chosen = {each: self._rank(each) for each in procedure_ids}, []
        for _ in range(self._wanted):
            harmless = {
                each: rank
                for each, rank in ranks.items()
                if spare > 0 or free[each] > later or each in self.earlier
            }
            chosen.append(self._choose(harmless, rng))
            spare -= free[chosen[-1]] <= later
            del ranks[chosen[-1]]
        return chosen

    def _take_back_for(self, free: Collection[int], rng: Random) -> list[int]:
        """Take back idle seats until they and the free ones are enough. Gives their procedures.

        Nobody loses their seats if that would not be enough.
        """
        others = set(self.pool.procedure_ids) - set(free)
        idlers, lacking = self._idlers(others), self._wanted - len(free)
        freed: set[int] = set()
        if len({each for idler in idlers for each in idler.procedure_ids}) >= lacking:
            for idler in idlers:
                helps = len(freed) < lacking and not freed.issuperset(idler.procedure_ids)
                if helps and seats.take_back_if_idle(self.session, idler):
                    freed.update(idler.procedure_ids)
        vars(self).pop("_readers", None)
        order = sorted(freed, key=lambda p: (p not in self.earlier, self._rank(p), rng.random()))
        return order[:lacking]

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
    def _in_the_way(self) -> tuple[int, list[seats.Idler]]:
        """How many readers must lose their seats before the quotas admit them, and who may.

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
        return needed, seats.idlers(session, study=study, pool=pool, whose=whose)

    def _make_way(self) -> None:
        """Take back the idle seats that keep the quotas from admitting them."""
        needed, idle = self._in_the_way
        remaining = iter(idle)
        for _ in range(needed):
            if not any(seats.take_back_if_idle(self.session, each) for each in remaining):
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
        """An earlier procedure of theirs if on offer, or else one of the lowest rank by chance."""
        if again := self.earlier.intersection(ranks):
            return min(again)
        lowest = min(ranks.values())
        return rng.choice([each for each, rank in ranks.items() if rank == lowest])

    def _with_free_seat(self, procedure_ids: Sequence[int]) -> list[int]:
        wanted = self.study.definition.design.readers_per_procedure
        return [each for each in procedure_ids if self._readers[each].total < wanted]

    def _has_room(self, procedure_ids: Sequence[int]) -> bool:
        """Whether enough of these take a further reader, or have a seat that is free or idle."""
        if len(procedure_ids) < self._wanted:
            return False
        if self.study.definition.design.further_readers:
            return True
        idle = {each for idler in self._idlers(procedure_ids) for each in idler.procedure_ids}
        return len(idle.union(self._with_free_seat(procedure_ids))) >= self._wanted

    def _idlers(self, procedure_ids: Collection[int]) -> list[seats.Idler]:
        return seats.idlers(self.session, study=self.study, pool=set(procedure_ids))

    @property
    def _wanted(self) -> int:
        """How many procedures they get."""
        return self.study.definition.design.procedures_each(self.pool.size)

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
