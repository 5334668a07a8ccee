"""A small installation with a little of everything. All of it is synthetic."""

from random import Random

from sqlalchemy import select

from phasepanel.accounts import audit, tokens
from phasepanel.accounts.events import StudyCreated
from phasepanel.accounts.models import TokenKind
from phasepanel.accounts.service import installation_owner
from phasepanel.actions.simulating import simulate
from phasepanel.db.base import utcnow
from phasepanel.db.tables import all_tables
from phasepanel.exports.service import TABLES, export
from phasepanel.items.models import Draw, Item, Stimulus
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.service import enqueue
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Prediction, Run
from phasepanel.studies.models import Cohort
from phasepanel.studies.service import get_study, lock_study
from phasepanel.survey.codes import code_from, new_ticket
from phasepanel.survey.responses import store_answers, store_feedback
from phasepanel.survey.service import start
from phasepanel.survey.simulated import Case, new_reader
from phasepanel.survey.steps import visit
from tests.support.studies import add_study

SLUG = "cholec80"
COMMENT = 'Synthetic: é, 外科, "quotes", \\ and\na second line'


def fill(store, *, procedures=4, readers=2):
    """An open study whose stimuli are stand-ins that hold their own names."""
    study = add_study(
        store, procedures=procedures, status="open", title="Synthetic", sampling={"items": 2}
    )
    folder = f"studies/{study.id}"
    with store.write() as session:
        ours = select(Stimulus).join(Item).join(Procedure).filter_by(study_id=study.id)
        for stimulus in session.scalars(ours):
            cut = session.get_one(Draw, stimulus.item.procedure_id).folder
            stimulus.path = f"{folder}/stimuli/{cut}/{stimulus.id}.jpg"
            put(store, stimulus.path)
        run = Run(study_id=study.id, model="synthetic", recipe="external", fraction=1.0)
        run.settings, run.completed_at, run.key = {}, utcnow(), "synthetic"
        session.add(run)
        session.flush()
        session.add_all(
            Prediction(run_id=run.id, item_id=item.id, answer=item.phase, probability=1 / 3)
            for item in session.scalars(select(Item))
        )
        job = {"study_id": study.id, "title": "Synthetic"}
        first = enqueue(session, PrepareJob(procedure_id=0, key=""), **job)
        enqueue(session, PrepareJob(procedure_id=-1, key=""), **job, needs=[first])
        for kind in TokenKind:
            tokens.issue(session, researcher=installation_owner(session), kind=kind)
        audit.record(session, StudyCreated(), actor="Synthetic", study_id=study.id)
    put(store, f"{folder}/runs/1/probabilities.npy")
    simulate(store, study_id=study.id, participants=1)
    return study, [take_part(store, study) for _ in range(readers)]


def put(store, name):
    path = store.media_dir / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"content of {name}")
    return path


def take_part(store, study):
    """A simulated reader, who finishes in the live cohort."""
    rng = Random(0)
    with store.write() as session:
        study = lock_study(session, study_id=study.id)
        reader = new_reader(study.definition, skill=0.5, rng=rng)
        code = code_from(new_ticket())
        who = start(session, study=study, cohort=Cohort.LIVE, profile=reader.profile, code=code)
        for section in visit(session, study=study, participant=who, has_read_phases=True):
            answers = [
                reader.respond(section, each, Case([each.id], {}), {})[0]
                for each in section.pending
            ]
            store_answers(session, slug=study.slug, answers=answers)
            feedback = reader.feedback(section).model_copy(update={"landmarks": COMMENT})
            store_feedback(session, slug=study.slug, feedback=feedback)
    return who


def rows(store):
    with store.read() as session:
        return {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in all_tables().sorted_tables
        }


def exports(store, slug=SLUG):
    with store.read() as session:
        study = get_study(session, slug=slug)
        return {
            table: b"".join(export(session, study=study, table=table)).decode("utf-8-sig")
            for table in TABLES
        }
