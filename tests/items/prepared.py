"""A small study on synthetic numbered video, and its `prepare` jobs run in this process."""

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from phasepanel.actions import preparing
from phasepanel.actions.change import Caller, changing
from phasepanel.errors import UserError
from phasepanel.items.jobs import prepare
from phasepanel.items.models import Item
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.attempts import claim
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.survey.pool import load_pool
from tests.support.studies import add_study
from tests.video.clips import numbered, recording_of

FPS = 5


def small_study(store, **changes):
    return add_study(store, sampling={"items": 3}, **changes)


def add_procedure(store, study, name, *, seconds=300, filters="null"):
    """Two phases of equal length."""
    path = store.media_dir.parent / f"{len(list(store.media_dir.parent.iterdir()))}.mp4"
    numbered(path, frames=seconds * FPS, fps=FPS, filters=filters)
    (part,) = recording_of(path).parts
    first, second = study.definition.phase_names[:2]
    procedure = Procedure(
        study_id=study.id,
        name=name,
        parts=[RecordingPart(position=0, path=str(path), hash=part.hash, duration_s=seconds)],
        segments=[
            Segment(label=first, start_s=0, end_s=seconds / 2),
            Segment(label=second, start_s=seconds / 2, end_s=seconds),
        ],
    )
    with store.write() as session:
        session.add(procedure)
    return procedure


def request(store, study, **options):
    return preparing.prepare(Caller(store, study.id), cut_only=True, **options)


def do(attempt):
    prepare(attempt, PrepareJob.model_validate(attempt.stored_payload))


def work(store):
    """Do the queued jobs, and return the causes of those that failed."""
    failures = []
    while attempt := claim(store):
        try:
            do(attempt)
            attempt.finish()
        except UserError as error:
            failures.append(str(error))
            attempt.finish(failure=str(error))
    return failures


def prepare_all(store, study, **options):
    jobs = request(store, study, **options)
    assert work(store) == []
    return len(jobs)


def change(store, study, procedure, **values):
    with changing(Caller(store, study.id)) as locked:
        row = locked.session.get_one(Procedure, procedure.id)
        for key, value in values.items():
            setattr(row, key, value)


def items(store, procedure, status="active"):
    with store.read() as session:
        return session.scalars(
            select(Item)
            .where(Item.procedure_id == procedure.id, Item.status == status)
            .options(selectinload(Item.stimuli))
            .order_by(Item.second)
        ).all()


def paths(store, item):
    return {
        "snippet" if stimulus.length_s else "frame": store.media_dir / stimulus.path
        for stimulus in item.stimuli
    }


def files(store):
    return {path for path in store.media_dir.glob("studies/**/*") if path.is_file()}


def pool(store, study):
    with store.read() as session:
        return load_pool(session, study=study).procedure_ids
