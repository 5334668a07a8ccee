"""Which procedures go to readers, and which are set aside for anchor and practice items.

An anchor from a reader's own procedure would repeat their item, and a practice answer would give
it away. So a procedure serves one purpose only.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import TypeVarTuple

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from phasepanel.hashing import digest
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.items.service import pool_ids
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study
from phasepanel.survey.models import Reservation, Role

_Row = TypeVarTuple("_Row")


@dataclass
class Pool:
    procedure_ids: list[int]
    # The ids of the anchor and the practice items, and of the procedures that they come from.
    reserved: dict[Role, list[int]] = field(default_factory=lambda: defaultdict(list))
    set_aside: set[int] = field(default_factory=set)
    is_fixed: bool = False
    # Why the design cannot run on these procedures.
    problems: list[str] = field(default_factory=list)


def load_pool(session: Session, *, study: Study, confirmed_only: bool = False) -> Pool:
    """With `confirmed_only`, the pool that participants meet: pictures that someone has checked."""
    design = study.definition.design
    pool = Pool(pool_ids(session, study=study, confirmed_only=confirmed_only))
    if design.anchor_items or design.practice_items:
        fixed = select(Reservation.role, Item.id, Item.procedure_id).join(Item)
        fixed = fixed.where(Reservation.study_id == study.id).order_by(Reservation.id)
        for role, item_id, procedure_id in session.execute(fixed):
            pool.reserved[role].append(item_id)
            pool.set_aside.add(procedure_id)
            pool.is_fixed = True
        if not pool.is_fixed:
            _reserve(session, study, pool, confirmed_only=confirmed_only)
        pool.procedure_ids = [each for each in pool.procedure_ids if each not in pool.set_aside]
    if not pool.procedure_ids:
        pool.problems.append(
            "Anchor and practice items take up every prepared procedure, so none is left for "
            "readers. Add procedures, or lower design.anchor_items or design.practice_items."
            if pool.set_aside
            else "No procedure is ready. Import recordings, then prepare the items."
        )
    return pool


def fix_reservations(session: Session, *, study: Study, pool: Pool) -> None:
    """Keep today's choice, so that a procedure added later cannot change it."""
    if not pool.is_fixed:
        session.add_all(
            Reservation(study_id=study.id, item_id=item_id, role=role)
            for role, item_ids in pool.reserved.items()
            for item_id in item_ids
        )


def _reserve(session: Session, study: Study, pool: Pool, *, confirmed_only: bool) -> None:
    definition, design = study.definition, study.definition.design
    ready = set(pool.procedure_ids)
    counts = _askable(select(Procedure.name, Procedure.id, func.count(), Draw.shortfall), study)
    if confirmed_only:
        counts = counts.where(Draw.confirmed)
    found = {
        name: (procedure_id, count)
        for name, procedure_id, count, shortfall in session.execute(
            counts.join(Draw).group_by(Procedure.id, Draw.shortfall)
        )
        if procedure_id in ready or shortfall
    }
    taken = {*design.anchor_procedures, *design.practice_procedures}
    # Each section has practice items of its own, since their answers are shown.
    practice_items = design.practice_items * definition.section_count
    for role, wanted, named in (
        (Role.PRACTICE, practice_items, design.practice_procedures),
        (Role.ANCHOR, design.anchor_items, design.anchor_procedures),
    ):
        # Procedures too short for the pool cost no seat, but would make untypical anchors.
        spare = sorted(
            (n for n in found if n not in taken and (found[n][0] in ready or role != Role.ANCHOR)),
            key=lambda name: (found[name][0] in ready, digest(definition.seed, "reserve", name)),
        )
        names = [name for name in named if name in found]
        while not named and spare and sum(found[name][1] for name in names) < wanted:
            names.append(spare.pop(0))
        taken.update(names)
        ids = [found[name][0] for name in names]
        pool.reserved[role], used = _pick_items(session, study, ids, wanted)
        pool.set_aside |= used
        pool.problems += [
            f"design.{role}_procedures names {name!r}, which is not a prepared procedure. "
            "Correct the name, or prepare the items."
            for name in named
            if name not in found
        ]
        if len(pool.reserved[role]) < wanted:
            pool.problems.append(
                f"The design needs {wanted} {role} items, and the procedures for them have "
                f"{len(pool.reserved[role])}. Add procedures, or lower design.{role}_items."
            )


def _pick_items(
    session: Session, study: Study, procedure_ids: list[int], wanted: int
) -> tuple[list[int], set[int]]:
    """Items by the seed, taking turns between the procedures; and the procedures so used."""
    if not procedure_ids:
        return [], set()
    query = _askable(select(Item.id, Procedure.id, Procedure.name, Item.second), study)
    rows = session.execute(query.where(Procedure.id.in_(procedure_ids))).all()
    by_procedure: dict[int, list[tuple[int, int]]] = {each: [] for each in procedure_ids}
    for item_id, procedure_id, *_ in sorted(
        rows, key=lambda r: digest(study.definition.seed, *r[2:])
    ):
        by_procedure[procedure_id].append((item_id, procedure_id))
    picked = [*filter(None, chain.from_iterable(zip_longest(*by_procedure.values())))][:wanted]
    return [item_id for item_id, _ in picked], {procedure_id for _, procedure_id in picked}


def _askable(query: Select[*_Row], study: Study) -> Select[*_Row]:
    uncut = exists().where(Stimulus.item_id == Item.id, Stimulus.path.is_(None))
    return query.join_from(Procedure, Item).where(
        Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE, Item.stimuli.any(), ~uncut
    )
