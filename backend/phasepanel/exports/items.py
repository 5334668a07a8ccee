"""Procedures, their timelines and their items."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from phasepanel.exports.formats import BATCH_ROWS
from phasepanel.exports.scope import Scope
from phasepanel.exports.table import PRIVATE, Column, Table, table_of
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.items.withdrawn import withdrawn_procedures
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.survey.models import Participant, Question


class ProcedureRow(NamedTuple):
    procedure: Annotated[str, "The procedure's name."]
    duration_s: Annotated[float | None, "The recording's length in seconds."]
    in_pool: Annotated[int, "1 if it can be assigned to a participant."]
    shortfall: Annotated[str | None, "Why sampling left it out of the pool.", PRIVATE]
    items_redrawn: Annotated[int, "Items that a researcher had drawn again."]
    items_unusable: Annotated[int, "Items drawn again because their picture was blank."]
    attributes: dict[str, Any]


class SegmentRow(NamedTuple):
    procedure: Annotated[str, "As in procedures."]
    label: Annotated[str, "The phase, or the reason for an excluded span."]
    start_s: Annotated[float, "The start in seconds, inclusive."]
    end_s: Annotated[float, "The end in seconds, exclusive."]
    excluded: Annotated[int, "1 for a span that is never shown, trained on or scored."]


class ItemRow(NamedTuple):
    item_id: Annotated[str, "A random id."]
    procedure: Annotated[str, "As in procedures."]
    # Seeded by the procedure's name, so drawing again from a guessed name would confirm the guess.
    timestamp_s: Annotated[int, "The second of the still, on which each snippet ends.", PRIVATE]
    phase: Annotated[str, "The annotated phase."]
    still_path: Annotated[str | None, "Relative to the media folder.", PRIVATE]
    snippet_path: Annotated[str | None, "The shortest snippet, likewise.", PRIVATE]
    status: Annotated[str, "active, withdrawn, or why it was retired after this cohort saw it."]
    corrected_phase: Annotated[str | None, "A later correction, for the sensitivity analysis."]
    longer_snippets: dict[str, Any]


def procedures_table(scope: Scope) -> Table:
    rows = list(procedure_rows(scope))
    keys = sorted({key for row in rows for key in row.attributes})
    own = {key: Column(key, str, "An attribute given at import.", private=True) for key in keys}
    return table_of(ProcedureRow, rows, own)


def segments_table(scope: Scope) -> Table:
    return table_of(SegmentRow, segment_rows(scope))


def items_table(scope: Scope) -> Table:
    own = {
        str(length_s): Column(f"snippet_{length_s}s_path", str, "A longer snippet.", private=True)
        for length_s in scope.definition.snippet_lengths_s[1:]
    }
    return table_of(ItemRow, item_rows(scope), own)


def procedure_rows(scope: Scope) -> Iterator[ProcedureRow]:
    def count(status: ItemStatus) -> ColumnElement[int]:
        theirs = select(func.count()).where(Item.procedure_id == Procedure.id)
        return theirs.where(Item.status == status).scalar_subquery()

    duration_s = select(func.sum(RecordingPart.duration_s))
    rows = scope.session.execute(
        select(
            Procedure.name,
            duration_s.where(RecordingPart.procedure_id == Procedure.id).scalar_subquery(),
            Draw.ready,
            Draw.shortfall,
            count(ItemStatus.REDRAWN),
            count(ItemStatus.UNUSABLE),
            Procedure.attributes,
        )
        .outerjoin(Draw, Draw.procedure_id == Procedure.id)
        .where(Procedure.study_id == scope.study.id)
        .order_by(Procedure.name)
    )
    for name, seconds, ready, shortfall, redrawn, unusable, attributes in rows:
        texts = {key: str(value) for key, value in attributes.items()}
        yield ProcedureRow(name, seconds, int(bool(ready)), shortfall, redrawn, unusable, texts)


def segment_rows(scope: Scope) -> Iterator[SegmentRow]:
    rows = scope.session.execute(
        select(Procedure.name, Segment.label, Segment.start_s, Segment.end_s, Segment.excluded)
        .join(Segment, Segment.procedure_id == Procedure.id)
        .where(Procedure.study_id == scope.study.id, Procedure.id.not_in(withdrawn_procedures()))
        .order_by(Procedure.name, Segment.start_s)
        .execution_options(yield_per=BATCH_ROWS)
    )
    for name, label, start_s, end_s, excluded in rows:
        yield SegmentRow(name, label, start_s, end_s, int(excluded))


def item_rows(scope: Scope) -> Iterator[ItemRow]:
    """The study's items, and any retired one to which a question of this cohort leads."""
    in_study = Procedure.study_id == scope.study.id
    paths: dict[int, dict[str, str | None]] = defaultdict(dict)
    stimuli = select(Stimulus.item_id, Stimulus.length_s, Stimulus.path).join(Item).join(Procedure)
    for item, length_s, path in scope.session.execute(stimuli.where(in_study)):
        paths[item][str(length_s)] = path
    asked = select(Stimulus.item_id).join(Question).join(Participant).where(scope.has_participant)
    current = Item.status.in_([ItemStatus.ACTIVE, ItemStatus.WITHDRAWN])
    rows = scope.session.execute(
        select(
            Procedure.name,
            *Item.__table__.columns,
            Item.phase.label("phase"),
            Item.corrected_phase.label("corrected_phase"),
        )
        .join_from(Item, Procedure)
        .where(in_study, current | Item.id.in_(asked))
        .order_by(Procedure.name, Item.second, Item.id)
    )
    shortest = str(min(scope.definition.snippet_lengths_s, default=""))
    for row in rows:
        theirs = paths[row.id]
        yield ItemRow(
            item_id=row.public_id,
            procedure=row.name,
            timestamp_s=row.second,
            phase=row.phase,
            still_path=theirs.get("0"),
            snippet_path=theirs.get(shortest),
            status=row.status,
            corrected_phase=row.corrected_phase,
            longer_snippets=theirs,
        )
