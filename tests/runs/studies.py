"""Studies of tiny synthetic recordings, whose phase is their colour."""

from sqlalchemy import select

from phasepanel.items.models import Item
from phasepanel.jobs.models import JobStatus
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.runs import service
from phasepanel.runs.models import Prediction
from phasepanel.runs.outdated import outdated_runs
from phasepanel.runs.plans import plan_training
from phasepanel.studies.models import Study
from phasepanel.studies.service import create_study
from phasepanel.video.probe import file_hash
from phasepanel.worker.waiting import wait_for
from tests.ml.folds import LABELS, SIZE, pictures_of
from tests.ml.trunks import TINY_TRUNK
from tests.support.studies import definition
from tests.video.clips import from_pictures

PHASES = definition().phase_names[:3]
PHASE_S = 12


def write_videos(folder, *, count):
    return [
        from_pictures(folder / f"op{number}.mp4", pictures_of(LABELS, seed=number))
        for number in range(1, count + 1)
    ]


def add_procedure(session, study, video, **values):
    """With an item in the middle of each phase."""
    procedure = Procedure(
        study_id=study.id,
        name=video.stem,
        parts=[
            RecordingPart(
                position=0, path=str(video), hash=file_hash(video), duration_s=len(LABELS)
            )
        ],
        segments=[
            Segment(label=phase, start_s=n * PHASE_S, end_s=(n + 1) * PHASE_S)
            for n, phase in enumerate(PHASES)
        ],
        **values,
    )
    session.add(procedure)
    session.flush()
    session.add_all(
        Item(procedure_id=procedure.id, second=n * PHASE_S + 6, phase=phase)
        for n, phase in enumerate(PHASES)
    )
    return procedure


def add_filmed_study(store, videos, trunk_file, **training):
    settings = {
        "recipe": "frozen",
        "trunk": TINY_TRUNK,
        "trunk_file": str(trunk_file),
        "image_size": SIZE,
        "folds": 2,
        "epochs": 2,
    }
    with store.write() as session:
        study = create_study(session, definition=definition(training=settings | training))
        for video in videos:
            add_procedure(session, study, video)
    return study


def request(store, study, **options):
    with store.write() as session:
        place = {"study": session.get_one(Study, study.id), "media_dir": store.media_dir}
        return service.request_runs(
            session, plans=plan_training(session, **place, **options), **place
        )


def finish(store, jobs):
    ended = wait_for(store, [job.id for job in jobs])
    assert [job.message for job in ended if job.status != JobStatus.DONE] == []
    return ended


def train(store, study, models=("resnet50",), **options):
    runs, jobs = request(store, study, models=models, **options)
    finish(store, jobs)
    return runs


def procedure_named(session, name):
    return session.scalars(select(Procedure).where(Procedure.name == name)).one()


def predictions_of(store, run):
    """By procedure's name and second."""
    with store.read() as session:
        rows = session.execute(
            select(Procedure.name, Item.second, Prediction)
            .select_from(Prediction)
            .join(Item)
            .join(Procedure)
            .where(Prediction.run_id == run.id)
        )
        return {(name, second): prediction for name, second, prediction in rows}


def outdated(store, study):
    with store.read() as session:
        return set(outdated_runs(session, study=session.get_one(Study, study.id)))
