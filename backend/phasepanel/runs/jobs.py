"""The jobs that fill the frame and feature caches."""

from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.jobs.attempts import Attempt
from phasepanel.ml_process import perform
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of
from phasepanel.runs.caches import ChangedError, deleting_stale_files, remove
from phasepanel.runs.inputs import Files
from phasepanel.runs.payloads import FeaturesJob, FramesJob
from phasepanel.studies.models import Study
from phasepanel.video.frames import write_frames
from phasepanel.video.recording import Recording
from phasepanel_spec import tasks


def cache_frames(attempt: Attempt, job: FramesJob) -> None:
    path = Files(attempt.store.media_dir, attempt.study_id).frames(job.recording, job.image_size)

    def unchanged() -> Recording:
        with attempt.store.read() as session:
            procedure = session.get(Procedure, job.procedure_id)
            if procedure and not is_withdrawn(session, procedure_id=procedure.id):
                definition = session.get_one(Study, procedure.study_id).definition
                if (recording := recording_of(procedure, definition)).key == job.recording:
                    return recording
        remove(path.parent)
        raise ChangedError("The recording")

    try:
        if not path.exists():
            write_frames(unchanged(), path, size=job.image_size, progress=attempt.progress)
    finally:
        unchanged()  # A mask that was added meanwhile must not leave unmasked frames behind.


def cache_features(attempt: Attempt, job: FeaturesJob) -> None:
    files = Files(attempt.store.media_dir, attempt.study_id)
    recordings = [
        tasks.Recording(
            frames=files.frames(key, job.trunk.image_size),
            features=files.frozen_features(key, job.trunk),
        )
        for key in job.recordings
    ]
    # Today's value, so that a job which ran out of memory can be retried with a lower one.
    with attempt.store.read() as session:
        batch_frames = session.get_one(Study, attempt.study_id).definition.training.batch_frames
    with deleting_stale_files(attempt):
        trunk = job.trunk.for_task(files.media_dir)
        task = tasks.Embed(trunk=trunk, recordings=recordings, batch_frames=batch_frames)
        perform(task, attempt.progress)
