"""A whole study on synthetic video, with settings short enough for a laptop."""

import os
import tomllib
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from phasepanel.actions.change import Caller
from phasepanel.actions.flags import accept_all
from phasepanel.actions.importing import import_recordings
from phasepanel.actions.life_cycle import set_status
from phasepanel.actions.preparing import prepare
from phasepanel.actions.runs import train
from phasepanel.actions.simulating import simulate
from phasepanel.actions.studies import create_study
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.files import written_aside
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.file import preset_text, validate
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.survey.models import Participant
from phasepanel.video.synthetic import write_recording

SLUG = "demo"
PROCEDURES = 6
FIRST_PROCEDURES = 2
PARTICIPANTS = 60

_DESCRIPTIONS = {
    "Inspection": "The instrument circles over bare tissue.",
    "Opening": "A dark cut grows wider.",
    "Closing": "A dark cut grows narrower.",
    "Rinsing": "A blue pool grows.",
    "Suction": "A blue pool shrinks.",
    "Stitching": "A seam gains stitches.",
    "Unstitching": "A seam loses stitches.",
}


def demo_definition() -> Definition:
    document = tomllib.loads(preset_text("blank"))
    document |= {
        "slug": SLUG,
        "title": "Demo: phases of a cartoon operation",
        "synthetic_video": True,
        "phases": [{"name": name, "description": text} for name, text in _DESCRIPTIONS.items()],
    }
    document["sampling"]["spacing_s"] = 5
    document["texts"]["minutes"] = 8
    document["design"]["further_readers"] = True
    document["training"] |= {"recipe": "frozen", "image_size": 128, "epochs": 15}
    return validate(document, name="The demo")


def set_up(store: Store) -> tuple[Study, list[int]]:
    """The study, and the jobs that its survey waits for. Each step skips what was done before.

    A new study starts with a few of its recordings, so that its link comes soon.
    """
    with store.read() as session:
        study = session.scalar(select(Study).where(Study.slug == SLUG))
    count = PROCEDURES if study else FIRST_PROCEDURES
    study = study or create_study(store, demo_definition())
    if not study.definition.synthetic_video:
        raise UserError(
            f"A study of yours is called {SLUG}. Give the demo its own PHASEPANEL_MEDIA_DIR."
        )
    return study, add_recordings(store, study=study, count=count)


def add_recordings(store: Store, *, study: Study, count: int = PROCEDURES) -> list[int]:
    """Make and import recordings until there are this many. Returns the jobs that prepare them."""
    folder = study_folder(store.media_dir, study.id) / "synthetic"
    table = folder / "annotations.csv"
    lines = table.read_text().splitlines() if table.exists() else ["procedure,phase,start_s,end_s"]
    numbers = range(len({line.partition(",")[0] for line in lines[1:]}), count)
    paths = [folder / f"synthetic{number + 1}.mp4" for number in numbers]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for path, spans in zip(paths, pool.map(write_recording, paths, numbers), strict=True):
            lines += [f"{path.stem},{span.label},{span.start_s},{span.end_s}" for span in spans]
    with written_aside(table) as aside:
        aside.write_text("\n".join([*lines, ""]))
    import_recordings(store, study_id=study.id, videos=folder, annotations=table)
    return [job.id for job in prepare(Caller(store, study.id))]


def open_survey(store: Store, *, study: Study) -> None:
    """The demo accepts the flags on its own pictures, which it has drawn itself."""
    if study.status != StudyStatus.CLOSED:
        accept_all(Caller(store, study.id))
    if study.status == StudyStatus.DRAFT:
        set_status(
            Caller(store, study.id), StudyStatus.OPEN, consent_checked=True, de_identified=True
        )


def start_comparison(store: Store, *, study_id: int) -> list[int]:
    """Simulate participants, and return the jobs that train the models."""
    jobs = train(Caller(store, study_id)).jobs
    with store.read() as session:
        simulated = select(func.count()).where(
            Participant.study_id == study_id, Participant.cohort == Cohort.SIMULATED
        )
        missing = PARTICIPANTS - session.scalars(simulated).one()
    if missing > 0:
        simulate(store, study_id=study_id, participants=missing, dropout=0.1)
    return [job.id for job in jobs]
