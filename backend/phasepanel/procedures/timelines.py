"""Storing a procedure's timeline, and making it again when labels get another meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.annotations.spans import OVERLAP
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.annotations.written import WrittenSpans, timeline_from
from phasepanel.errors import UserError
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.procedures.service import require_unshown, timeline_of
from phasepanel.restrictions.kinds import ExcludedStretch
from phasepanel.restrictions.record import restrict
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study
from phasepanel.timeline import LEFT_OUT, Span, Timeline

_COPIES = TypeAdapter(list[WrittenSpans])


def vocabulary_of(definition: Definition) -> Vocabulary:
    return Vocabulary.of(
        {phase.name: phase.aliases for phase in definition.phases},
        exclude=definition.labels.exclude,
        ignore=definition.labels.ignore,
    )


def written_spans(procedure: Procedure) -> list[WrittenSpans] | None:
    """Its annotations with their labels as written. None if release 0.1 imported them."""
    stored = procedure.annotations
    return None if stored is None else stored_spans(stored)


def stored_spans(stored: list[Any]) -> list[WrittenSpans]:
    """The annotators' spans in a value of `Procedure.annotations`."""
    return _COPIES.validate_python(stored)


def keep_written_spans(procedure: Procedure, copies: Sequence[WrittenSpans]) -> None:
    procedure.annotations = _COPIES.dump_python(list(copies), mode="json")


def keeping_exclusions(new: Timeline, old: Timeline) -> Timeline:
    """The new timeline, with every span that the old one excludes. Only lifting ends those.

    An overlap of two phases hides nothing on purpose, so it goes when the annotations are mended.
    """
    kept = [span for span in old.excluded if span.label != OVERLAP]
    times = {(span.start_s, span.end_s) for span in kept}
    added = (span for span in new.excluded if (span.start_s, span.end_s) not in times)
    return replace(new, excluded=(*kept, *added))


def differs(new: Timeline, old: Timeline) -> bool:
    return new.segments != old.segments or set(new.excluded) != set(old.excluded)


def set_timeline(
    session: Session, *, study: Study, procedure: Procedure, timeline: Timeline
) -> None:
    """Store it, and put its excluded spans on the record of restrictions."""
    layers = {False: timeline.segments, True: timeline.excluded}
    segments = [
        Segment(label=span.label, start_s=span.start_s, end_s=span.end_s, excluded=excluded)
        for excluded, spans in layers.items()
        for span in spans
    ]
    procedure.segments = sorted(segments, key=lambda segment: segment.start_s)
    restrict(session, study.key, study.key_of(procedure.name), *stretches(timeline))


def stretches(timeline: Timeline) -> list[ExcludedStretch]:
    spans = (span for span in timeline.excluded if span.label != OVERLAP)
    return [ExcludedStretch(s.label, float(s.start_s), float(s.end_s)) for s in spans]


def stretches_without_label(session: Session, *, study: Study) -> int:
    """How many stretches stay excluded although the study file no longer excludes their label."""
    excluded = vocabulary_of(study.definition).excluded
    counts = select(Segment.label, func.count()).join(Procedure).group_by(Segment.label)
    counts = counts.where(
        Procedure.study_id == study.id, Segment.excluded, Segment.label.not_in((OVERLAP, LEFT_OUT))
    )
    return sum(count for label, count in session.execute(counts) if identity(label) not in excluded)


def relabel(
    session: Session, *, study: Study, procedures: Iterable[Procedure], before: Definition
) -> None:
    """Make the timelines again under the study's phases and labels, which were `before`'s."""
    old, new = vocabulary_of(before), vocabulary_of(study.definition)
    if old == new:
        return
    for procedure in procedures:
        stored, written = timeline_of(procedure), written_spans(procedure)
        if written is None:
            _require_same_meanings(procedure.name, stored, old, new)
            copy = _in_known_labels(WrittenSpans("", stored.segments, ()), old, new)
            timeline = timeline_from([copy], new)
            timeline = replace(timeline, excluded=(*timeline.excluded, *stored.excluded))
        else:
            written = [_in_known_labels(copy, old, new) for copy in written]
            keep_written_spans(procedure, written)
            timeline = keeping_exclusions(timeline_from(written, new), stored)
        if differs(timeline, stored):
            require_unshown(procedure, "labels")
            set_timeline(session, study=study, procedure=procedure, timeline=timeline)


def _in_known_labels(copy: WrittenSpans, old: Vocabulary, new: Vocabulary) -> WrittenSpans:
    """A label whose alias was dropped stays with the phase that it had."""

    def followed(span: Span) -> Span:
        if new.knows(span.label) or (phase := old.phases.get(identity(span.label))) is None:
            return span
        if not new.knows(phase):
            raise UserError(
                f"Imported annotations use {phase}. To rename or merge a phase, keep its old name "
                "as an alias. To drop it, add its name to the labels to ignore."
            )
        return replace(span, label=phase)

    return replace(copy, spans=tuple(map(followed, copy.spans)))


def _require_same_meanings(name: str, timeline: Timeline, old: Vocabulary, new: Vocabulary) -> None:
    """Without the labels as written, only a whole phase can be followed to its new name."""
    present = {span.label for span in timeline.segments}
    for label in sorted({*old.phases, *old.excluded, *old.ignored}):
        if (phase := old.phases.get(label)) is None:
            has_moved = label in new.phases or (label in new.excluded and label not in old.excluded)
        else:
            has_moved = phase in present and new.knows(label) and new.knows(phase)
            has_moved &= new.phases.get(label) != new.phases.get(identity(phase))
        if has_moved:
            raise UserError(
                f"The label {label!r} would get another meaning, and it is not known where {name} "
                "uses it. Import the annotations once more, then make this change."
            )
