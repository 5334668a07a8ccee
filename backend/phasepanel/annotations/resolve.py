"""From the annotations of one recording, by one annotator or several, to its timeline."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from os.path import commonprefix

from phasepanel.annotations import spans
from phasepanel.annotations.annotation import Annotation, in_seconds
from phasepanel.annotations.naming import name_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.annotations.written import (
    WrittenSpans,
    labelled_spans,
    timeline_from,
    written_spans,
)
from phasepanel.errors import UserError
from phasepanel.timeline import Span, Timeline

_MAX_ANNOTATORS = 50


@dataclass(frozen=True, slots=True)
class Resolved:
    timeline: Timeline
    written: list[Span]
    """Every labelled span in order of time, with overlapping and ignored ones too."""
    used: list[Annotation]
    copies: list[WrittenSpans]
    """Every annotator's spans, with those not in `used` set aside. They give the timeline."""


def by_procedure(annotations: Iterable[Annotation]) -> dict[str, list[Annotation]]:
    """The annotations by procedure. Spellings of one name (`VID 1`, `vid01`) go under the first."""
    names: dict[tuple[str, ...], str] = {}
    groups: dict[str, list[Annotation]] = {}
    for annotation in annotations:
        name = names.setdefault(name_key(annotation.procedure), annotation.procedure)
        groups.setdefault(name, []).append(annotation)
    return groups


def resolve_all(
    annotations: list[Annotation], vocabulary: Vocabulary, options: ReadOptions, findings: Findings
) -> dict[str, Resolved]:
    """Each procedure's timeline, without videos. An end that needs the video stays infinite."""
    groups = by_procedure(annotations).items()
    found = {name: resolve(name, group, vocabulary, options, findings) for name, group in groups}
    if groups and not any(found.values()) and not findings.problems:
        findings.problems.append(
            f"Nothing is annotated by {quoted(options.annotator)}. Check {option('annotator')}."
        )
    if endless := [
        name
        for name, resolved in found.items()
        if resolved and any(a.last_written / a.per_second() > 12 * 3600 for a in resolved.used)
    ]:
        findings.warnings.append(
            f"The times of {', '.join(endless)} pass 12 hours. If they are frames or "
            f"milliseconds, give {option('fps')} or {option('unit')}."
        )
    return {name: resolved for name, resolved in found.items() if resolved}


def resolve(
    procedure: str,
    annotations: list[Annotation],
    vocabulary: Vocabulary,
    options: ReadOptions,
    findings: Findings,
    *,
    video_fps: Fraction | None = None,
    duration_s: float = math.inf,
) -> Resolved | None:
    """One procedure's timeline, or None with the reason in `findings`."""
    try:
        copies = _by_annotator(procedure, annotations)
        written = {
            name: written_spans(
                name, copy, per_second=copy.per_second(video_fps), duration_s=duration_s
            )
            for name, copy in copies.items()
        }
    except UserError as error:
        if str(error) not in findings.problems[-1:]:  # one file may hold many procedures
            findings.problems.append(str(error))
        return None
    pairs = _agreement(written.values(), vocabulary, duration_s)
    summary = f"{procedure} has {len(copies)} annotations. Their agreement is {pairs}."
    chosen = _chosen(copies, options)
    if len(chosen) > 1 and not options.majority:
        findings.problems.append(
            f"{summary} Choose one with {option('annotator')} ({', '.join(copies)}), or keep "
            f"the time on which most agree with {option('majority')}."
        )
        return None
    if len(copies) > 1:
        findings.warnings.append(summary)
    if not chosen:
        findings.warnings.append(
            f"{procedure} was left out: it is annotated by {', '.join(copies)}, "
            f"not by {quoted(options.annotator)}."
        )
        return None
    for name in chosen:
        findings.warnings += _overlaps(copies[name], vocabulary, video_fps)[:MAX_PROBLEMS_PER_FILE]
    kept = [written[name] for name in chosen]
    return Resolved(
        timeline=timeline_from(kept, vocabulary),
        written=labelled_spans(kept, vocabulary),
        used=[copies[name] for name in chosen],
        copies=[replace(copy, set_aside=name not in chosen) for name, copy in written.items()],
    )


def _agreement(copies: Iterable[WrittenSpans], vocabulary: Vocabulary, duration_s: float) -> str:
    """For each pair of annotators, the share of their labelled time with the same phase."""
    segments = {copy.annotator: list(timeline_from([copy], vocabulary).segments) for copy in copies}
    if math.isinf(duration_s):
        times = (t for found in segments.values() for s in found for t in (s.start_s, s.end_s))
        duration_s = max(filter(math.isfinite, times), default=0) + 1e-6
    return ", ".join(
        f"{spans.agreement(segments[a], segments[b], until_s=duration_s):.0%} for {a} and {b}"
        for a, b in combinations(segments, 2)
    )


def _chosen(copies: dict[str, Annotation], options: ReadOptions) -> list[str]:
    if options.annotator is None or list(copies) == [""]:
        return list(copies)
    return [name for name in copies if name_key(name) == name_key(options.annotator)]


def _by_annotator(procedure: str, annotations: list[Annotation]) -> dict[str, Annotation]:
    """The annotations by annotator. One without a name is called by what sets its file apart."""
    joined: dict[tuple[str, tuple[str, ...]], Annotation] = {}
    for new in annotations:  # one table may spell a video or an annotator in two ways
        key = new.source, name_key(new.annotator or "")
        if old := joined.get(key):
            last = max(old.last_written, new.last_written)
            if old.is_open and new.is_open:
                message = f"{quoted(new.procedure)} is also spelled {quoted(old.procedure)}."
                raise UserError(at(new.source, new.marks[0].row, f"{message} Keep one spelling."))
            new = replace(old, marks=old.marks + new.marks, last_written=last)
        joined[key] = new
    copies = list(joined.values())
    if len(copies) > _MAX_ANNOTATORS:
        raise UserError(
            f"{procedure} has {len(copies)} annotations and the limit is {_MAX_ANNOTATORS}. "
            f"Check {option('annotator_column')} and {option('file_pattern')}."
        )
    names = [copy.annotator or "" for copy in copies]
    if len(copies) > 1:
        places = _differences([copy.source for copy in copies])
        names = [name or place for name, place in zip(names, places, strict=True)]
        if len(set(names)) < len(names):
            names = [f"{copy.source} {copy.annotator or ''}".strip() for copy in copies]
    return dict(zip(names, copies, strict=True))


def _differences(sources: list[str]) -> list[str]:
    """Each source without the words that all begin or end with."""
    words = [re.findall(r"[^\W_]+|.", source) for source in sources]
    start = len(commonprefix(words))  # noqa: RUF071 (it is given words, not characters)
    stop = len(commonprefix([parts[start:][::-1] for parts in words]))  # noqa: RUF071
    middles = ("".join(parts[start : len(parts) - stop]).strip("-_. /") for parts in words)
    return [middle or source for middle, source in zip(middles, sources, strict=True)]


def _overlaps(one: Annotation, vocabulary: Vocabulary, video_fps: Fraction | None) -> list[str]:
    """A warning for each span that begins within an earlier one of another phase."""
    timed = zip(in_seconds(one.marks, one.per_second(video_fps)), one.marks, strict=True)
    phases = sorted(
        (span.start_s, span.end_s, vocabulary.phases[key], mark.row)
        for span, mark in timed
        if (key := identity(span.label)) in vocabulary.phases
    )
    found = []
    reach_s, reaching = 0.0, ""
    for start_s, end_s, phase, row in phases:
        if start_s < reach_s and phase != reaching:
            message = (
                f"{quoted(phase)} overlaps {quoted(reaching)} from {start_s:.10g} s to "
                f"{min(end_s, reach_s):.10g} s. That time counts as neither."
            )
            found.append(at(one.source, row, message))
        if end_s > reach_s:
            reach_s, reaching = end_s, phase
    return found
