"""Class activation maps: where a fold looked on an item that it never trained on."""

from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.items.models import Item
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue, latest_job
from phasepanel.ml_process import perform
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of
from phasepanel.runs.caches import deleting_stale_files, request_frames
from phasepanel.runs.inputs import Files, sources_of
from phasepanel.runs.models import HeldOut, Run
from phasepanel.runs.payloads import ActivationJob
from phasepanel.runs.service import get_run
from phasepanel.studies.models import Study
from phasepanel.video.recording import Recording
from phasepanel_spec import tasks
from phasepanel_spec.models import SINGLE_FRAME, model_named

_MAP_LINES = 480


def has_maps(run: Run) -> bool:
    return not (run.is_external or run.imported) and model_named(run.model).has_activation_maps


def map_path(session: Session, *, study: Study, run: Run, item: Item, media_dir: Path) -> Path:
    """Where the map's JPEG is, from the end of its job until the recording's picture changes."""
    key = _recording_key(session, study, item)
    return Files(media_dir, study.id).activation_map(key, run, item.second)


def latest_map_job(session: Session, *, study: Study, item: Item) -> Job | None:
    """The newest job that draws a map of this item, for whichever run."""
    frame = (_recording_key(session, study, item), item.second)
    return latest_job(
        session,
        ActivationJob,
        study_id=study.id,
        where=lambda job: (job.recording, job.second) == frame,
    )


def _recording_key(session: Session, study: Study, item: Item) -> str:
    return recording_of(session.get_one(Procedure, item.procedure_id), study.definition).key


def request_map(session: Session, *, study: Study, run: Run, item: Item, media_dir: Path) -> Job:
    if not has_maps(run):
        raise UserError(
            f"Only {SINGLE_FRAME.name} runs that were trained here on pictures have activation "
            "maps. Imported features and answers have none."
        )
    name = session.get_one(Procedure, item.procedure_id).name
    source = sources_of(session, study=study).get(name)
    held_out = session.get(HeldOut, (run.id, item.procedure_id))
    if held_out is None or held_out.fold is None:
        raise UserError(f"No finished fold of this run held out {name}. Train it first.")
    key = run.inputs[name][0]
    if source is None or source.recording.key != key:
        raise UserError(f"The procedure {name} has changed since this run. Train again.")
    files = Files(media_dir, study.id)
    return enqueue(
        session,
        ActivationJob(run=run.public_id, fold=held_out.fold, recording=key, second=item.second),
        study_id=study.id,
        title=f"Activation map of {name} at {item.second} s",
        needs=request_frames(session, files=files, sources=[source], trunk=run.training.trunk),
    )


def draw_map(attempt: Attempt, job: ActivationJob) -> None:
    files = Files(attempt.store.media_dir, attempt.study_id)
    with deleting_stale_files(attempt):
        with attempt.store.read() as session:
            run = get_run(session, public_id=job.run)
            sources = sources_of(session, study=session.get_one(Study, attempt.study_id))
        shown = [one.recording for one in sources.values() if one.recording.key == job.recording]
        if not shown:
            raise UserError("The procedure has changed since this run. Train again.")
        trunk = run.training.trunk
        task = tasks.Explain(
            folder=files.fold(run, job.fold),
            trunk=trunk.for_task(files.media_dir),
            frames=files.frames(job.recording, trunk.image_size),
            pictures={job.second: files.activation_map(job.recording, run, job.second)},
            size=_shape(shown[0]),
        )
        perform(task, attempt.progress)


def _shape(recording: Recording) -> tuple[int, int]:
    """A width and height in the proportions of the item's still."""
    from phasepanel.video.picture import fitted_size
    from phasepanel.video.probe import probe

    return fitted_size(recording, probe(recording.parts[0].path), max_lines=_MAP_LINES)
