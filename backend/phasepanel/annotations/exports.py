"""The spans of an annotation tool's export, checked as the rows of any table are."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.columns import Columns
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.notation import Notation
from phasepanel.annotations.options import Decimal, Ends, ReadOptions, Unit
from phasepanel.annotations.problems import Findings
from phasepanel.annotations.table import read_rows

_COLUMNS = Columns(video=0, label=1, start=2, end=3, annotator=4, rate=5)


class Exported(NamedTuple):
    """One span as text, counted from 0 and without its end. `rate` is the file's own, if any."""

    video: str
    label: str
    start: str
    end: str
    annotator: str = ""
    rate: str = ""


def read_exported(
    source: str,
    spans: Iterable[tuple[int, Exported]],
    options: ReadOptions,
    findings: Findings,
    *,
    form: str,
    unit: Unit,
    decimal: Decimal | None = Decimal.POINT,
) -> list[Annotation]:
    """The annotations in these spans, each given with its row or entry number."""
    notation = Notation(unit, "as this form has them", decimal, is_bare=False)
    layout = Layout(list(Exported._fields), _COLUMNS, notation)
    as_exported = replace(options, first_frame=0, ends=Ends.EXCLUDED)
    rows = ((number, list(span)) for number, span in spans)
    return read_rows(source, layout, rows, as_exported, findings, form=form)
