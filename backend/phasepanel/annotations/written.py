"""Annotations with their labels as written, and the timeline that a vocabulary makes of them.

Whoever keeps the written spans can make the timeline again after an alias has changed, without
the annotation files.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from phasepanel.annotations import spans
from phasepanel.annotations.annotation import Annotation, Mark, in_seconds
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.timeline import Span, Timeline


@dataclass(frozen=True, slots=True)
class WrittenSpans:
    """One annotator's spans of one procedure: in seconds, clipped to the recording, and with
    touching spans of one label merged. `annotator` is empty where the file names none."""

    annotator: str
    spans: tuple[Span, ...]
    other_tiers: tuple[Span, ...]
    """Spans of the tiers that were not read for phases. They can only exclude time."""
    set_aside: bool = False
    """Another annotator was chosen, so these spans serve only to compare the annotators."""


def written_spans(
    annotator: str, annotation: Annotation, *, per_second: Fraction, duration_s: float
) -> WrittenSpans:
    def in_recording(marks: tuple[Mark, ...]) -> tuple[Span, ...]:
        return tuple(spans.merged(spans.clipped(in_seconds(marks, per_second), duration_s)))

    return WrittenSpans(
        annotator, in_recording(annotation.marks), in_recording(annotation.other_tiers)
    )


def timeline_from(copies: Sequence[WrittenSpans], vocabulary: Vocabulary) -> Timeline:
    """The timeline of one annotator, or the majority vote of several, less those set aside.

    Labels that the vocabulary does not know count as ignored. In a vote, one annotator who saw
    the camera leave the body is enough to exclude that time.
    """
    timelines = [own_timeline(copy, vocabulary) for copy in copies if not copy.set_aside]
    if len(timelines) == 1:
        return timelines[0]
    segments = spans.majority([list(timeline.segments) for timeline in timelines])
    excluded = spans.merged(
        span for timeline in timelines for span in timeline.excluded if span.label != spans.OVERLAP
    )
    return Timeline(tuple(segments), tuple(excluded))


def labelled_spans(copies: Sequence[WrittenSpans], vocabulary: Vocabulary) -> list[Span]:
    """Spans for a person to look through, in order of time and under the vocabulary's names.

    One annotator's are all kept, ignored and overlapping ones too. Several give their vote.
    """
    if len(copies) != 1:
        voted = timeline_from(copies, vocabulary)
        return spans.merged([*voted.segments, *voted.excluded])
    names = {**vocabulary.excluded, **vocabulary.phases}
    return spans.merged(
        Span(names.get(identity(span.label), span.label), span.start_s, span.end_s)
        for span in copies[0].spans
    )


def own_timeline(copy: WrittenSpans, vocabulary: Vocabulary) -> Timeline:
    """One annotator's timeline. Time that they give two phases is excluded."""
    segments, overlaps = spans.without_overlaps(_renamed(copy.spans, vocabulary.phases))
    no_phase = (span for span in copy.spans if identity(span.label) not in vocabulary.phases)
    excluded = _renamed([*no_phase, *copy.other_tiers], vocabulary.excluded)
    return Timeline(tuple(segments), tuple(spans.merged([*excluded, *overlaps])))


def _renamed(written: Iterable[Span], names: Mapping[str, str]) -> list[Span]:
    """The spans whose label has an entry in `names`, under that name."""
    return [
        Span(name, span.start_s, span.end_s)
        for span in written
        if (name := names.get(identity(span.label)))
    ]
