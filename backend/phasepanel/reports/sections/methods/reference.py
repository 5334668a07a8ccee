"""The reference standard: the phases' annotation, and the right answers to the study's prompts."""

from sqlalchemy import select

from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.timelines import segment_rows
from phasepanel.items.models import Item, Reference
from phasepanel.procedures.models import Procedure
from phasepanel.reports.content import fixed
from phasepanel.reports.phrases import listed, out_of, quoted, some
from phasepanel.reports.prose import Gap, Prose, See, Value, joined, say
from phasepanel.reports.sections import annotators
from phasepanel.studies.prompts import PHASE


def paragraphs(data: StudyData) -> list[Prose]:
    annotated = sum(bool(data.definition.phases and each.segments) for each in data.timelines)
    phases = say(
        "The reference was a timeline of up to {phases} for {procedures}{see}.",
        procedures=out_of(annotated, len(data.procedures), "procedure"),
        phases=some(len(data.definition.phases), "phase"),
        see=See("table1_phase_durations", "phase_descriptions"),
    )
    timelines = joined([phases, _excluded(data), annotators.methods(data)])
    return [timelines * bool(annotated), _prompts(data, with_phase=not annotated)]


def _excluded(data: StudyData) -> Prose:
    spans = [row for row in segment_rows(data.scope) if row.excluded]
    return say(
        "Excluded from items and from training: {stretches} of video, {minutes} min in all.",
        stretches=say("{n} stretch" + "es" * (len(spans) > 1), n=len(spans)),
        minutes=Value(sum(span.end_s - span.start_s for span in spans) / 60, fixed(1)),
    ) * bool(spans)


def _prompts(data: StudyData, *, with_phase: bool) -> Prose:
    """Which prompts have references that came with the items, and not from a timeline."""
    scope = data.scope
    ours = select(Reference.prompt).join(Item).join(Procedure)
    given = set(scope.session.scalars(ours.where(Procedure.study_id == scope.study.id).distinct()))
    labels = {k: quoted(scope.label_of(k)) for k in scope.scorable if with_phase or k != PHASE}
    known = listed(label for key, label in labels.items() if key in given)
    unknown = listed((label for key, label in labels.items() if key not in given), "or")
    who = Gap("who gave these answers, their experience, and how disagreements were settled")
    return joined(
        [
            say(
                "The researchers supplied reference answers to {known}. {who}", known=known, who=who
            )
            * bool(known),
            say(
                "There was no reference for {unknown}, so only agreement could be measured.",
                unknown=unknown,
            )
            * bool(unknown and data.items),
        ]
    )
