"""Which procedures go to readers, and which are set aside for anchor and practice items.

An anchor from a reader's own procedure would repeat their item, and a practice answer would give
it away. So a procedure serves one purpose only. That purpose does not depend on whether its stimuli
can be shown just now, or someone who starts during a new cut would get other questions.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.hashing import digest
from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Assignment, Participant, ParticipantStatus, Reservation, Role
from phasepanel.survey.sampled import Sampled, sampled_procedures
from phasepanel.survey.suggestions import Assistance, load_assistance


@dataclass
class Pool:
    """A study's procedures, sorted by what the survey can do with them now."""

    # The procedures that a new reader can be given now.
    procedure_ids: list[int] = field(default_factory=list)
    # Those that will join them once they are drawn or cut again, or cleared by screening.
    waiting: list[int] = field(default_factory=list)
    # The ids of the anchor and the practice items, and of the procedures that they come from.
    reserved: dict[Role, list[int]] = field(default_factory=lambda: defaultdict(list))
    set_aside: set[int] = field(default_factory=set)
    # The reserved items were read from the database, where the first live consent put them.
    is_fixed: bool = False
    # Why nobody can start on these procedures, in words for a researcher.
    problems: list[str] = field(default_factory=list)
    # Why a prepared procedure gets no readers, under its name.
    left_out: dict[str, str] = field(default_factory=dict)
    assistance: Assistance = field(default_factory=Assistance)

    @property
    def size(self) -> int:
        """How many procedures get readers, now or soon."""
        return len(self.procedure_ids) + len(self.waiting)


def load_pool(session: Session, *, study: Study, cleared_only: bool = False) -> Pool:
    """The pool as it stands. `cleared_only` gives the one that participants meet.

    In that one, a procedure waits until all its stimuli are screened and no flag is open.
    """
    design, pool = study.definition.design, Pool(assistance=load_assistance(session, study=study))
    pool.problems += pool.assistance.problems
    sampled = sampled_procedures(session, study, cleared_only=cleared_only)
    if design.anchor_items or design.practice_items:
        fixed = select(Reservation.role, Item.id, Item.procedure_id).join(Item)
        fixed = fixed.where(Reservation.study_id == study.id).order_by(Reservation.id)
        for role, item_id, procedure_id in session.execute(fixed):
            pool.reserved[role].append(item_id)
            pool.set_aside.add(procedure_id)
            pool.is_fixed = True
        if not pool.is_fixed:
            _reserve(session, study, pool, sampled)
    panel = _panel(session, study) if design.is_crossed else set()
    for each in sampled:
        if each.id in pool.set_aside:
            if not each.can_be_shown:
                pool.problems.append(
                    f"{each.name} gives anchor or practice items, and its stimuli are not ready. "
                    "Wait until they are cut, or prepare the items."
                )
        elif each.has_seats or each.id in panel:
            _admit(pool, each, panel)
    _check_anchors(session, pool)
    if problem := _too_few(pool, wanted=design.procedures_each(len(pool.procedure_ids))):
        pool.problems.append(problem)
    return pool


def _panel(session: Session, study: Study) -> set[int]:
    """The ids of the procedures that live readers have. A panel's later readers get these."""
    theirs = (
        select(Assignment.procedure_id)
        .join(Participant)
        .where(Participant.study_id == study.id, Participant.cohort == Cohort.LIVE)
        .where(Participant.status.in_((ParticipantStatus.STARTED, ParticipantStatus.FINISHED)))
    )
    return set(session.scalars(theirs.distinct()))


def _admit(pool: Pool, procedure: Sampled, panel: set[int]) -> None:
    """Put a procedure among those that are ready or waiting, or say why it is left out."""
    lacking = pool.assistance.lacking.get(procedure.id)
    if panel and procedure.id not in panel:
        pool.left_out[procedure.name] = (
            "The first live reader did not get it, and all read the same."
        )
    # An item that is drawn anew gets the run's answer once it is cut.
    elif lacking and procedure.can_be_shown:
        items = "1 item has" if lacking == 1 else f"{lacking:,} items have"
        pool.left_out[procedure.name] = f"{items} no suggestion: the run gives no usable answer."
        if panel:
            pool.problems.append(
                f"Every reader must get {procedure.name}, where {items} no suggestion. Withdraw "
                "those items or the procedure."
            )
    else:
        (pool.procedure_ids if procedure.can_be_shown else pool.waiting).append(procedure.id)


def _check_anchors(session: Session, pool: Pool) -> None:
    """An anchor without a suggestion would stand out among the reader's own items."""
    if pool.assistance.lacking and pool.reserved[Role.ANCHOR]:
        anchors = select(Procedure.name).join(Item).where(Item.id.in_(pool.reserved[Role.ANCHOR]))
        lacking = anchors.where(Procedure.id.in_(pool.assistance.lacking)).distinct()
        pool.problems += [
            f"{name} gives anchor items, and some of its items have no suggestion. Name another "
            "anchor procedure, or use a run that answers on all its items."
            for name in sorted(session.scalars(lacking))
        ]


def _too_few(pool: Pool, *, wanted: int) -> str | None:
    """Why the ready procedures are not enough for one reader, who gets `wanted` of them."""
    if (ready := len(pool.procedure_ids)) >= wanted:
        return None
    if ready:
        return (
            f"Each reader gets {wanted:,} procedures, and the pool has {ready:,}. Add and prepare "
            "procedures, or lower the design's procedures per reader."
        )
    if pool.assistance.lacking and pool.left_out and not pool.waiting:
        return (
            "No procedure has a suggestion for each of its items. Train the model again, or import "
            "predictions that cover them."
        )
    if pool.set_aside and not pool.waiting:
        return (
            "Anchor and practice items take up every prepared procedure, so none is left for "
            "readers. Add procedures, or lower the design's anchor or practice items."
        )
    return "No procedure is ready. Import recordings, then prepare the items."


def fix_reservations(session: Session, *, study: Study, pool: Pool) -> None:
    """Store the anchor and practice items, so that a procedure added later cannot change them."""
    if not pool.is_fixed:
        session.add_all(
            Reservation(study_id=study.id, item_id=item_id, role=role)
            for role, item_ids in pool.reserved.items()
            for item_id in item_ids
        )


def _reserve(session: Session, study: Study, pool: Pool, sampled: Sequence[Sampled]) -> None:
    """Choose the anchor and practice items, from the named procedures or else by the seed."""
    definition, design = study.definition, study.definition.design
    active = select(Item.procedure_id, func.count()).join(Procedure)
    active = active.where(Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE)
    items = dict(session.execute(active.group_by(Item.procedure_id)).all())
    found = {
        one.name: one for one in sampled if one.id in items and (one.has_seats or one.is_short)
    }
    lacking = pool.assistance.lacking
    has_readers = {name: one.has_seats and one.id not in lacking for name, one in found.items()}
    taken = {*design.anchor_procedures, *design.practice_procedures}
    # Each section has practice items of its own, since their answers are shown.
    practice_items = design.practice_items * definition.section_count
    for role, wanted, named in (
        (Role.PRACTICE, practice_items, design.practice_procedures),
        (Role.ANCHOR, design.anchor_items, design.anchor_procedures),
    ):
        # Procedures that stay out of the pool cost no seat, but would make untypical anchors.
        spare = sorted(
            (n for n in found if n not in taken and (has_readers[n] or role != Role.ANCHOR)),
            key=lambda name: (has_readers[name], digest(definition.seed, "reserve", name)),
        )
        names = [name for name in named if name in found]
        while not named and spare and sum(items[found[name].id] for name in names) < wanted:
            names.append(spare.pop(0))
        taken.update(names)
        ids = [found[name].id for name in names]
        pool.reserved[role], used = _pick_items(session, study, ids, wanted)
        pool.set_aside |= used
        pool.problems += [
            f"The design names {name!r} for {role} items, but that is no prepared procedure. "
            "Correct the name, or prepare the items."
            for name in named
            if name not in found
        ]
        if len(pool.reserved[role]) < wanted:
            pool.problems.append(
                f"The design needs {wanted} {role} items, and the procedures for them have "
                f"{len(pool.reserved[role])}. Add procedures, or lower that number."
            )


def _pick_items(
    session: Session, study: Study, procedure_ids: list[int], wanted: int
) -> tuple[list[int], set[int]]:
    """Pick items by the seed, from each procedure in turn. Returns them and the procedures used."""
    if not procedure_ids:
        return [], set()
    rows = session.execute(
        select(Item.id, Procedure.id, Procedure.name, Item.second)
        .join_from(Item, Procedure)
        .where(Procedure.id.in_(procedure_ids), Item.status == ItemStatus.ACTIVE)
    ).all()
    by_procedure: dict[int, list[tuple[int, int]]] = {each: [] for each in procedure_ids}
    for item_id, procedure_id, *_ in sorted(
        rows, key=lambda r: digest(study.definition.seed, *r[2:])
    ):
        by_procedure[procedure_id].append((item_id, procedure_id))
    picked = [*filter(None, chain.from_iterable(zip_longest(*by_procedure.values())))][:wanted]
    return [item_id for item_id, _ in picked], {procedure_id for _, procedure_id in picked}
