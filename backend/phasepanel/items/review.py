"""Looking over the pool and its stills."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, page_of
from phasepanel.errors import Code, NotFoundError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.items.service import (
    draws_by_procedure,
)
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.studies.models import Study
from phasepanel.video.quality import FLAT


@dataclass(frozen=True, slots=True)
class Standing:
    """Where one procedure's items stand. `reason` is why it is not in the pool, or None."""

    procedure: str
    reason: str | None
    items: int
    phases_without_item: tuple[str, ...]
    redrawn: int
    unusable: int


@dataclass(frozen=True, slots=True)
class Rating:
    """`score` is the still's weakest quality over the study's median, and `flaw` names it."""

    item_id: str
    procedure: str
    second: int
    phase: str | None
    sharpness: float
    brightness: float
    flatness: float
    score: float
    flaw: str
    path: str | None


def standings(session: Session, *, study: Study) -> list[Standing]:
    ours = Procedure.study_id == study.id
    draws = draws_by_procedure(session, study=study)
    counts: dict[int, Counter[ItemStatus]] = defaultdict(Counter)
    bare: dict[int, set[str]] = defaultdict(set)
    labels = select(Segment.procedure_id, Segment.label).join(Procedure).distinct()
    for id_, phase in session.execute(labels.where(ours, ~Segment.excluded)):
        bare[id_].add(phase)
    items = select(Item.procedure_id, Item.status, Item.phase).join(Procedure).where(ours)
    for id_, status, phase in session.execute(items):
        counts[id_][status] += 1
        if status == ItemStatus.ACTIVE:
            bare[id_].discard(phase)

    def standing(id_: int, name: str, is_withdrawn: bool) -> Standing:
        draw, count = draws.get(id_), counts[id_]
        reason = None
        if draw is None or not draw.ready:
            withdrawn = "an item was withdrawn" if count[ItemStatus.WITHDRAWN] else None
            reason = (draw and draw.shortfall) or withdrawn or "it is not prepared yet"
            reason = "it was withdrawn" if is_withdrawn else reason
        is_sampled = count[ItemStatus.ACTIVE] and not (draw and draw.list_key)
        phases = study.definition.phase_names if is_sampled else ()
        return Standing(
            procedure=name,
            reason=reason,
            items=count[ItemStatus.ACTIVE],
            phases_without_item=tuple(phase for phase in phases if phase in bare[id_]),
            redrawn=count[ItemStatus.REDRAWN],
            unusable=count[ItemStatus.UNUSABLE],
        )

    names = (
        select(Procedure.id, Procedure.name, Procedure.withdrawn)
        .where(ours)
        .order_by(Procedure.name)
    )
    return [standing(*row) for row in session.execute(names)]


def blank_items(session: Session, *, study: Study) -> list[tuple[str, int]]:
    """The procedure and second of each item in use whose still is flat or black."""
    found = select(Procedure.name, Item.second).join(Item).where(Procedure.study_id == study.id)
    found = found.where(Item.status == ItemStatus.ACTIVE, Item.flatness >= FLAT)
    return [(name, second) for name, second in session.execute(found.order_by(Item.id))]


def worst_first(
    session: Session, *, study: Study, window: Window, procedure: str | None = None
) -> Page[Rating]:
    """The items that have been cut. `path` is each one's still, or else its shortest snippet."""
    measures = (Item.sharpness, Item.brightness, Item.flatness)
    rated = (
        select(Item.id, Procedure.name, *measures)
        .join_from(Item, Procedure)
        .where(Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE)
        .where(Item.sharpness.is_not(None))
    )
    found = session.connection().execute(rated.order_by(Procedure.name, Item.second)).all()
    if not found:
        return page_of([], window)
    ids, names, sharpness, brightness, flatness = zip(*found, strict=True)
    merits = np.array([sharpness, brightness, 1 - np.array(flatness)])
    usual = np.median(merits, axis=1, keepdims=True)
    ratios = merits / np.where(usual, usual, 1)
    order = ratios.min(axis=0).argsort(kind="stable").tolist()
    page = page_of([index for index in order if procedure in (None, names[index])], window)

    shortest_s = study.definition.lengths_s[0]
    shown = (
        select(Item.id, Item.public_id, Item.second, Item.phase.label("phase"), Stimulus.path)
        .outerjoin(Stimulus, (Stimulus.item_id == Item.id) & (Stimulus.length_s == shortest_s))
        # Written out, since a whole study's ids are more than a statement may have as parameters.
        .where(Item.id.in_(bindparam("ids", [ids[i] for i in page.rows], literal_execute=True)))
    )
    details = {row.id: row for row in session.execute(shown)}

    def rating(index: int) -> Rating:
        item, own = details[ids[index]], ratios[:, index]
        return Rating(
            item_id=item.public_id,
            procedure=names[index],
            second=item.second,
            phase=item.phase,
            sharpness=sharpness[index],
            brightness=brightness[index],
            flatness=flatness[index],
            score=float(own.min()),
            flaw=("blurred", "dark", "flat")[own.argmin()],
            path=item.path,
        )

    return Page([*map(rating, page.rows)], page.total, page.limit, page.offset)


def get_item(session: Session, *, study: Study, public_id: str) -> Item:
    ours = select(Item).join(Procedure).where(Procedure.study_id == study.id)
    printable = public_id.isprintable()
    item = session.scalar(ours.where(Item.public_id == public_id)) if printable else None
    if item is None:
        raise NotFoundError(
            f"The study {study.slug} has no item {public_id!r}.", Code.NO_SUCH_ITEM, slug=study.slug
        )
    return item
