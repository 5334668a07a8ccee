"""The table of each annotator's own timelines."""

from collections.abc import Iterator
from typing import NamedTuple

from phasepanel.analysis.annotators import compared_annotators
from phasepanel.analysis.scope import Scope
from phasepanel.exports.table import Column, Table, flag, table_of


class _Span(NamedTuple):
    procedure: str
    annotator: int
    annotator_name: str
    set_aside: bool
    label: str
    start_s: float
    end_s: float
    excluded: bool


def annotators_table(scope: Scope) -> Table:
    """It has rows only if some procedure has several annotators."""
    columns = (
        Column("procedure", str, "As in procedures."),
        Column("annotator", int, "The annotator's number, as in the report."),
        Column("annotator_name", str, "Their name in the imported files.", private=True),
        Column(
            "set_aside",
            int,
            "1 if the import chose another annotator for the study's timeline.",
            flag("set_aside"),
        ),
        Column("label", str, "The phase that they gave, or their reason for excluding a span."),
        Column("start_s", float, "The start in seconds, inclusive."),
        Column("end_s", float, "The end in seconds, exclusive."),
        Column(
            "excluded",
            int,
            "1 for a span that they excluded, or gave two phases.",
            flag("excluded"),
        ),
    )
    return table_of(columns, lambda: sorted(_spans(scope), key=lambda s: (*s[:2], s.start_s)))


def _spans(scope: Scope) -> Iterator[_Span]:
    for annotator in compared_annotators(scope):
        for procedure, own in annotator.annotated.items():
            who = procedure, annotator.number, annotator.name, own.set_aside
            for excluded, spans in ((False, own.timeline.segments), (True, own.timeline.excluded)):
                yield from (_Span(*who, s.label, s.start_s, s.end_s, excluded) for s in spans)
