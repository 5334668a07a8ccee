"""Using a trained run to recognise the phases of a recording that is in no study."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.ml_process import perform
from phasepanel.procedures.service import study_masks
from phasepanel.runs.inputs import Files
from phasepanel.runs.outdated import Outdated, outdated_runs
from phasepanel.runs.predictions import Answers
from phasepanel.runs.service import get_run
from phasepanel.studies.models import Study
from phasepanel.timeline import Span, Timeline
from phasepanel.video.crop import detect_crop
from phasepanel.video.frames import write_frames
from phasepanel.video.probe import probe
from phasepanel.video.recording import Part, Recording
from phasepanel_spec import tasks

_DECODING_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Recognition:
    phases: list[str]
    # Seconds x phases: the mean over the run's folds.
    probabilities: Answers
    timeline: Timeline
    duration_s: float
    outdated: Outdated | None


def recognise(
    store: Store, *, run_id: str, parts: Sequence[Path], progress: Callable[[float, str], None]
) -> Recognition:
    """Answer for each second of a recording, cropped and masked as the study's own were."""
    with store.read() as session:
        run = get_run(session, public_id=run_id)
        study = session.get_one(Study, run.study_id)
        files = Files(store.media_dir, study.id)
        folders = [files.fold(run, fold.number) for fold in run.folds]
        outdated = outdated_runs(session, study=study).get(run.id)
    if run.is_external:
        raise UserError(f"The run {run_id} was {run.origin}, so it has no weights. Choose another.")
    if run.imported:
        raise UserError(
            f"The run {run_id} was trained on imported features, so it has no trunk that could "
            "read a recording. Choose another."
        )
    if run.completed_at is None:
        raise UserError(f"The run {run_id} is not finished. Train again to finish it.")
    trunk = run.training.trunk.for_task(store.media_dir)
    recording = Recording(
        masks=study_masks(study.definition),
        eye=study.definition.picture.eye,
        # Nothing is cached, so nothing needs the hash.
        parts=tuple(Part(path.resolve(), "", probe(path).duration_s) for path in parts),
    )
    # In the media folder, which is where this installation is allowed to keep patient video.
    with tempfile.TemporaryDirectory(dir=files.run(run), prefix=".predict") as scratch:
        frames, out = Path(scratch, "frames.zip"), Path(scratch, "probabilities.npy")
        write_frames(
            replace(recording, crop=detect_crop(recording)),
            frames,
            size=trunk.image_size,
            progress=lambda done: progress(_DECODING_SHARE * done, "Decoding"),
        )
        perform(
            tasks.Predict(folders=folders, trunk=trunk, frames=frames, probabilities=out),
            lambda done, text: progress(_DECODING_SHARE + (1 - _DECODING_SHARE) * done, text),
        )
        probabilities = np.load(out)
    answers = [run.phases[index] for index in probabilities.argmax(axis=1)]
    timeline = Timeline(_segments(answers, recording.duration_s))
    return Recognition(run.phases, probabilities, timeline, recording.duration_s, outdated)


def _segments(answers: Sequence[str], duration_s: float) -> tuple[Span, ...]:
    segments, start_s = [], 0
    for phase, seconds in groupby(answers):
        end_s = start_s + len(list(seconds))
        segments.append(Span(phase, start_s, min(end_s, duration_s)))
        start_s = end_s
    return tuple(segments)
