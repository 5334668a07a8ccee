"""The annotated timelines of a study's procedures."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import STREAMED_ROWS
from phasepanel.items.withdrawn import withdrawn_procedures
from phasepanel.procedures.models import Procedure, Segment


class SegmentRow(NamedTuple):
    """A stretch of one phase, or an excluded stretch with its reason as the label."""

    procedure: str
    label: str
    start_s: float
    end_s: float
    excluded: bool


def segment_rows(scope: Scope) -> Iterator[SegmentRow]:
    """The segments of every procedure that is not withdrawn, by procedure and time."""
    rows = scope.session.execute(
        select(Procedure.name, Segment.label, Segment.start_s, Segment.end_s, Segment.excluded)
        .join(Segment, Segment.procedure_id == Procedure.id)
        .where(Procedure.study_id == scope.study.id, Procedure.id.not_in(withdrawn_procedures()))
        .order_by(Procedure.name, Segment.start_s)
        .execution_options(yield_per=STREAMED_ROWS)
    )
    return map(SegmentRow._make, rows)
