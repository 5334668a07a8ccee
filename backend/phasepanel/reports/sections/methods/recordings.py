"""The recordings: where they came from, their length, rate and size, and what was cut or hidden."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from phasepanel.analysis.study_data import StudyData
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.procedures.service import recording_of
from phasepanel.reports.content import fixed
from phasepanel.reports.phrases import between, exactly, listed, some
from phasepanel.reports.prose import Format, Gap, Prose, Value, joined, say

# With more kinds than this, only the smallest and the largest are named.
_MOST_NAMED = 3
_AGAIN = "importing the same files again fills this in"


def paragraphs(data: StudyData) -> list[Prose]:
    ours = select(Procedure).filter_by(study_id=data.scope.study.id)
    procedures = data.scope.session.scalars(ours.options(selectinload(Procedure.parts))).all()
    if not (parts := [part for procedure in procedures for part in procedure.parts]):
        return []
    return [joined([_length(data), _formats(parts), _picture(data, procedures), _origin(data)])]


def _length(data: StudyData) -> Prose:
    minutes = [procedure.duration_s / 60 for procedure in data.procedures]
    total, unit = (sum(minutes) / 60, "h") if sum(minutes) >= 120 else (sum(minutes), "min")
    return say(
        "The study used {kind} of {procedures}, {total} {unit} in all"
        + " (median {median} min, range {range})" * (min(minutes) != max(minutes))
        + ".",
        kind="synthetic video" if data.definition.synthetic_video else "the recordings",
        procedures=some(len(minutes), "procedure"),
        total=Value(total, fixed(1)),
        unit=unit,
        median=Value(median(minutes), fixed(1)),
        range=between(minutes, fixed(1)),
    )


def _formats(parts: Sequence[RecordingPart]) -> Prose:
    """Rate and size, which an import by an earlier release did not store."""
    known = [(p.width, p.height, round(p.fps, 2)) for p in parts if p.width and p.height and p.fps]
    if not known:
        return say("{gap}", gap=Gap(f"the recordings' resolution and frame rate; {_AGAIN}"))
    sizes = sorted({(w, h) for w, h, _ in known}, key=lambda size: (size[0] * size[1], size))
    named = [say("{w} × {h}", w=_pixels(w), h=_pixels(h)) for w, h in sizes]
    rates = sorted({fps for _, _, fps in known})
    text = say(
        "The resolution was {sizes} pixels, at {rates} frames per second.",
        sizes=listed(named, "or")
        if len(named) <= _MOST_NAMED
        else say("between {least} and {most}", least=named[0], most=named[-1]),
        rates=listed((say("{fps}", fps=exactly(fps)) for fps in rates), "or")
        if len(rates) <= _MOST_NAMED
        else between(rates),
    )
    others = Gap(f"this lacks the recordings that an earlier release imported; {_AGAIN}")
    return joined([text, others]) if len(known) < len(parts) else text


def _pixels(n: int) -> Value:
    return Value(n, Format(".0f"))


def _picture(data: StudyData, procedures: Sequence[Procedure]) -> Prose:
    recordings = [recording_of(procedure, data.definition) for procedure in procedures]
    cropped = sum(each.crop is not None for each in recordings)
    masked, eye = sum(bool(each.masks) for each in recordings), data.definition.picture.eye
    done = listed(
        [
            f"only the {eye} half of the stereo picture was kept" * (eye != "both"),
            say("the picture was cropped in {n}", n=some(cropped, "procedure")) * bool(cropped),
            say("parts were blacked out in {n}", n=some(masked, "procedure")) * bool(masked),
        ]
    )
    return say("In preparing the stimuli and frames, {done}.", done=done) * bool(done)


def _origin(data: StudyData) -> Prose:
    if data.definition.synthetic_video:
        return say("It shows no operation and no patient.")
    source = data.definition.training.recordings_from or ""
    gap = Gap(
        "the operation, centres and years, how procedures were selected, and patients' consent"
    )
    return joined([say("They came from {source}.", source=source) * bool(source), gap])
