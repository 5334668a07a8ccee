"""What an import would do, found without changing anything and without slow work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.fit import Pairing, check_fit
from phasepanel.annotations.naming import name_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import Findings, quoted
from phasepanel.annotations.read import read_annotations
from phasepanel.annotations.resolve import Resolved, resolve
from phasepanel.annotations.vocabulary import UnknownLabel, Vocabulary, find_unknown
from phasepanel.annotations.written import WrittenSpans
from phasepanel.errors import UserError
from phasepanel.procedures.attributes import Attributes, merged, read_attributes
from phasepanel.procedures.duplicates import Duplicates
from phasepanel.procedures.matching import MAX_PROCEDURES, Match, match_recordings
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.parts import check_parts
from phasepanel.procedures.service import require_unshown, timeline_of
from phasepanel.procedures.sources import Source, examine, total_s, with_hash
from phasepanel.procedures.timelines import (
    differs,
    keeping_exclusions,
    vocabulary_of,
    written_spans,
)
from phasepanel.studies.definition.document import Definition
from phasepanel.timeline import Timeline

Progress = Callable[[float, str], object]
"""Takes the share done, and the procedure at hand."""


class Change(StrEnum):
    NEW = "new"
    RECORDING = "recording"
    LABELS = "labels"
    SPELLING = "labels as written"
    CROP = "crop"
    LOCATION = "location"
    FORMAT = "resolution and rate"
    ATTRIBUTES = "attributes"


@dataclass(frozen=True, slots=True)
class Planned:
    name: str
    sources: tuple[Source, ...]
    annotation_files: tuple[str, ...]
    timeline: Timeline
    written: list[WrittenSpans] | None
    attributes: Attributes
    changes: tuple[Change, ...] = ()

    @property
    def duration_s(self) -> float:
        return total_s(self.sources)


@dataclass(slots=True)
class Plan:
    """A problem in `findings` stops the whole import; a failure costs its own procedure only."""

    definition: Definition
    findings: Findings = field(default_factory=Findings)
    procedures: list[Planned] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    unknown_labels: list[UnknownLabel] = field(default_factory=list)
    # The study's items come from a list, so nothing will be sampled.
    is_listed: bool = False


def make_plan(
    definition: Definition,
    stored: Sequence[Procedure],
    *,
    videos: Path,
    annotations: Path | None,
    unannotated: bool = False,
    attributes: Path | None,
    options: ReadOptions,
    progress: Progress,
    is_removed: Callable[[str], bool],
) -> Plan:
    has_list = any(one.listed is not None for one in stored)
    plan = Plan(definition, is_listed=has_list or not definition.phases)
    found = read_annotations([annotations], options, plan.findings) if annotations else []
    matches = match_recordings(
        videos, found, plan.findings, unannotated=unannotated, stored=[one.name for one in stored]
    )
    if removed := [match.name for match in matches if is_removed(match.name)]:
        plan.findings.warnings.append(
            f"Left out, since they were removed from the study: {', '.join(removed)}. To import "
            "one again, first lift that among the study's restrictions."
        )
        matches = [match for match in matches if match.name not in removed]
    known = {procedure.name: procedure for procedure in stored}
    names = [*known, *(match.name for match in matches if match.name not in known)]
    if len(names) > MAX_PROCEDURES:
        raise UserError(
            f"The study would have {len(names):,} procedures, and the limit is "
            f"{MAX_PROCEDURES:,}. Import fewer, or split the study."
        )
    values = _attributes(attributes, names, options, plan.findings)
    vocabulary = vocabulary_of(definition)
    duplicates = Duplicates(stored)
    pairings: list[Pairing] = []
    for done, match in enumerate(matches):
        progress(done / len(matches), match.name)
        old = known.get(match.name)
        try:
            sources = duplicates.checked(match.name, examine(match.paths, old))
            check_parts(match, sources, old, options, plan.findings)
            if not match.annotations:
                bare = Planned(
                    match.name, sources, (), Timeline(()), [], values.get(match.name, {})
                )
                plan.procedures.append(compared(bare, old, definition))
                continue
            resolved, used = _resolved(match, sources, vocabulary, options, plan.findings)
            pairings += [Pairing(one, total_s(sources), sources[0].info.fps) for one in used]
            if resolved is not None:
                files = tuple(dict.fromkeys(one.source for one in used))
                new = Planned(
                    match.name,
                    sources,
                    files,
                    resolved.timeline,
                    resolved.copies,
                    values.get(match.name, {}),
                )
                plan.procedures.append(compared(new, old, definition))
                plan.findings.warnings += _still_excluded(new, plan.procedures[-1])
                plan.findings.warnings += _about_annotators(new, old, vocabulary)
        except UserError as error:
            plan.failures[match.name] = str(error)
    plan.unknown_labels = find_unknown((p.annotation for p in pairings), vocabulary)
    if plan.unknown_labels and not definition.phases:
        labels = ", ".join(quoted(unknown.label) for unknown in plan.unknown_labels[:20])
        plan.findings.warnings.append(
            f"The study has no phases, so these labels are not used: {labels}. If one marks time "
            "that must not be shown, add it to the study file's labels to exclude."
        )
        plan.unknown_labels = []
    plan.findings.problems += map(str, plan.unknown_labels)
    check_fit(pairings, plan.findings, partial=options.partial)
    if not (plan.procedures or plan.failures or plan.findings.problems or removed):
        plan.findings.problems.append(
            f"No procedure is left to import. Check {option('annotator')}."
        )
    return plan


def compared(planned: Planned, old: Procedure | None, definition: Definition) -> Planned:
    """The planned procedure with its changes filled in, and the spans that stay excluded.

    Changes that a shown procedure may not undergo are refused.
    """
    if old is None:
        return replace(planned, changes=(Change.NEW,))
    sources = tuple(map(with_hash, planned.sources))
    before = timeline_of(old)
    if not planned.annotation_files:  # An import without annotations takes none away.
        planned = replace(planned, timeline=before, written=written_spans(old))
    planned = replace(planned, timeline=keeping_exclusions(planned.timeline, before))
    changed = {
        Change.RECORDING: [s.hash for s in sources] != [part.hash for part in old.parts],
        Change.LABELS: differs(planned.timeline, before),
        Change.SPELLING: planned.written != written_spans(old),
        Change.CROP: old.crop_eye != definition.picture.eye and not old.shown,
        Change.LOCATION: [s.state for s in sources] != [part.state for part in old.parts],
        Change.FORMAT: any(part.fps is None for part in old.parts),
        Change.ATTRIBUTES: merged(old.attributes, planned.attributes) != old.attributes,
    }
    for change in (Change.RECORDING, Change.LABELS):
        if changed[change]:
            require_unshown(old, change)
    changed[Change.LOCATION] &= not changed[Change.RECORDING]
    changed[Change.FORMAT] &= not changed[Change.RECORDING]
    changed[Change.SPELLING] &= not changed[Change.LABELS]
    return replace(planned, sources=sources, changes=tuple(filter(changed.get, changed)))


def _still_excluded(read: Planned, planned: Planned) -> list[str]:
    marked = {(span.start_s, span.end_s) for span in read.timeline.excluded}
    kept = [span for span in planned.timeline.excluded if (span.start_s, span.end_s) not in marked]
    times = ", ".join(f"{span.start_s:.10g} to {span.end_s:.10g} s" for span in kept[:10])
    warning = (
        f"{planned.name} keeps excluded spans that these annotations lack ({len(kept)}: {times}). "
        "To use that time again, lift them among the study's restrictions."
    )
    return [warning] if kept else []


def _about_annotators(new: Planned, old: Procedure | None, vocabulary: Vocabulary) -> list[str]:
    """Warnings on what would silently change the comparison of a procedure's annotators."""
    copies, warnings = new.written or [], []
    names = {name_key(copy.annotator) for copy in copies}
    before = (written_spans(old) if old else None) or []
    lost = [copy.annotator for copy in before if name_key(copy.annotator) not in names]
    if len(before) > 1 and lost:
        warnings.append(
            f"{new.name} loses the annotations of {', '.join(lost)}. An import replaces all of a "
            "procedure's annotations, so give every annotator's files together."
        )
    for copy in (copy for copy in copies if copy.set_aside):
        if unknown := sorted({s.label for s in copy.spans if not vocabulary.knows(s.label)}):
            warnings.append(
                f"In {new.name}, {copy.annotator} uses unknown labels "
                f"({', '.join(map(quoted, unknown[:10]))}). Until they are aliases of phases, "
                "that time counts as unlabelled when the annotators are compared."
            )
    return warnings


def _attributes(
    path: Path | None, names: list[str], options: ReadOptions, findings: Findings
) -> dict[str, Attributes]:
    if path is None:
        return {}
    try:
        return read_attributes(path, names, options, findings)
    except UserError as error:
        findings.problems.append(str(error))
        return {}


def _resolved(
    match: Match,
    sources: tuple[Source, ...],
    vocabulary: Vocabulary,
    options: ReadOptions,
    findings: Findings,
) -> tuple[Resolved | None, list[Annotation]]:
    """The timeline, and the annotations to check."""
    fps, duration_s = sources[0].info.fps, total_s(sources)
    # At most how far a frame's time is from its number divided by the rate.
    drift_s = sum(s.info.duration_s * abs(1 - fps / s.info.base_fps) for s in sources)
    if drift_s > 1 and any(a.unit == Unit.FRAMES and not a.fps for a in match.annotations):
        findings.problems.append(
            f"{match.name} is annotated in frames, and its frame rate is not constant. Give the "
            f"rate at which the annotation tool counted with {option('fps')}, or annotate "
            "in seconds."
        )
    resolved = resolve(
        match.name,
        match.annotations,
        vocabulary,
        options,
        findings,
        video_fps=fps,
        duration_s=duration_s,
    )
    if resolved is None:
        return None, [] if options.annotator else match.annotations
    return resolved, resolved.used
