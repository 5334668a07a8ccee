"""Simulated annotators for studies that were made straight in the database."""

from phasepanel.annotations.written import WrittenSpans
from phasepanel.procedures.service import list_procedures, timeline_of
from phasepanel.procedures.timelines import keep_written_spans
from phasepanel.timeline import Span


def add_annotators(store, study, late_s):
    """Give each procedure annotators who put each of its boundaries later by some seconds.

    `late_s` takes the procedure's position, and gives those seconds by each annotator's name.
    """
    with store.write() as session:
        for position, procedure in enumerate(list_procedures(session, study=study)):
            spans = timeline_of(procedure).segments
            end_s = spans[-1].end_s
            copies = [
                WrittenSpans(
                    name,
                    tuple(
                        Span(s.label, s.start_s and s.start_s + by_s, min(s.end_s + by_s, end_s))
                        for s in spans
                    ),
                    (),
                )
                for name, by_s in late_s(position).items()
            ]
            keep_written_spans(procedure, copies)
