"""What a study needs next."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from phasepanel.items.listed import awaits_list, has_phase_annotations
from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.items.screening.gate import waiting, what_waits
from phasepanel.items.screening.requests import ScreenJob
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.models import UNFINISHED, Job, Queue
from phasepanel.jobs.service import is_kind
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Run
from phasepanel.runs.payloads import ActivationJob
from phasepanel.studies.links import has_shared_link
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.survey.quotas import Quotas, possible_groups
from phasepanel.survey.service import free_seats
from phasepanel.survey.suggestions import suggesting_runs
from phasepanel_spec.models import MODELS

STAGES = (
    "Add recordings",
    "Prepare and screen items",
    "Open the study",
    "Train models",
    "Read the results",
)


@dataclass(frozen=True)
class Step:
    """`stage` counts from 0 in `STAGES`, and `key` names the step for a page to offer it."""

    stage: int
    key: str
    text: str


def next_step(session: Session, *, study: Study) -> Step:
    if not _any(session, Procedure.study_id == study.id):
        annotations = " and their phase annotations" * study.definition.design.ask_phase
        return Step(0, "import", f"Add the recordings{annotations}.")
    if study.status != StudyStatus.CLOSED and (step := _before_recruiting(session, study)):
        return step
    if _is_training(session, study):
        return Step(3, "wait", "Models are training.")
    if not _any(session, Run.study_id == study.id, Run.completed_at.is_not(None)):
        models = {condition.model for condition in study.definition.conditions} - {None}
        if study.definition.design.ask_phase and _can_train(session, study, models):
            return Step(3, "train", "Train the models, so that people can be compared with them.")
        if models and not models <= MODELS.keys():
            text = "Import the model’s answers, so that people can be compared with it."
            return Step(3, "train", text)
    if study.status == StudyStatus.OPEN and _is_full(session, study):
        more = "" if study.definition.design.is_crossed else ", or add recordings"
        return Step(4, "full", f"No seat is free. Close the study once enough have finished{more}.")
    if study.status == StudyStatus.OPEN and _are_quotas_full(session, study):
        text = "Every group’s quota is full. Close the study once they have finished, or raise one."
        return Step(4, "full", text)
    if study.status == StudyStatus.OPEN:
        links = "the link" if has_shared_link(study) else "personal links"
        return Step(4, "recruit", f"Hand out {links}. Close the study once enough have finished.")
    return Step(4, "report", "The study is closed. Make the report.")


def _before_recruiting(session: Session, study: Study) -> Step | None:
    """What keeps procedures from participants, if anything does."""
    if _any(session, _is_at_work(study), is_kind(PrepareJob)):
        return Step(1, "wait", "Stills and snippets are being cut.")
    if _any(session, _is_at_work(study), is_kind(ScreenJob)):
        return Step(1, "wait", "Stills and snippets are being screened for faces, rooms and names.")
    if awaits_list(session, study=study):
        return Step(1, "list", "List the items: the procedure and second of each, in a table.")
    if count := unprepared(session, study=study):
        text = f"Prepare the items: {count} of the procedures lack their stills and snippets."
        return Step(1, "prepare", text)
    if held_back := waiting(session, study=study):
        if any(one.unscreened for one in held_back):
            return Step(1, "screen", f"Screen the items: {what_waits(held_back)}.")
        return Step(1, "flags", f"Review what screening found: {what_waits(held_back)}.")
    if study.status in (StudyStatus.DRAFT, StudyStatus.PILOT):
        if step := _for_suggestions(session, study):
            return step
        return Step(2, "open", "Look over the items, try the survey yourself, and open the study.")
    if study.status == StudyStatus.PAUSED and not study.consent_confirmed:
        return Step(2, "confirm", "The consent text has changed. Confirm it before reopening.")
    if study.status == StudyStatus.PAUSED:
        return Step(2, "resume", "The study is paused. Reopen it when participants may go on.")
    return None


def _for_suggestions(session: Session, study: Study) -> Step | None:
    """An assisted condition needs its model's answers before anyone can start."""
    assisted = [condition for condition in study.definition.conditions if condition.assist]
    runs = suggesting_runs(session, study=study) if assisted else {}
    if not (models := {c.model for c in assisted if c.name not in runs}):
        return None
    if _is_training(session, study):
        return Step(2, "wait", "The model whose answers readers are shown is training.")
    names = " and ".join(sorted(map(str, models)))
    how = "Train" if _can_train(session, study, models) else "Import the answers of"
    return Step(2, "train", f"{how} {names}, which assists the readers.")


def _can_train(session: Session, study: Study, models: set[str | None]) -> bool:
    return models <= MODELS.keys() and has_phase_annotations(session, study=study)


def _is_training(session: Session, study: Study) -> bool:
    return _any(session, _is_at_work(study), Job.queue == Queue.ML, ~is_kind(ActivationJob))


def _is_full(session: Session, study: Study) -> bool:
    return not (study.definition.design.further_readers or free_seats(session, study=study))


def _are_quotas_full(session: Session, study: Study) -> bool:
    quotas = Quotas.of(session, study=study, cohort=Cohort.LIVE)
    return all(map(quotas.is_full, possible_groups(study.definition)))


def _any(session: Session, *conditions: ColumnElement[bool]) -> bool:
    return bool(session.scalar(select(exists().where(*conditions))))


def _is_at_work(study: Study) -> ColumnElement[bool]:
    return (Job.study_id == study.id) & Job.status.in_(UNFINISHED)


def unprepared(session: Session, *, study: Study) -> int:
    """Procedures that `prepare` could still bring into the pool."""
    settled = select(Draw.procedure_id).where(Draw.ready | Draw.shortfall.is_not(None))
    withdrawn = select(Item.procedure_id).where(Item.status == ItemStatus.WITHDRAWN)
    lacking = select(func.count()).where(
        Procedure.study_id == study.id,
        ~Procedure.withdrawn,
        Procedure.id.not_in(settled),
        Procedure.id.not_in(withdrawn),
    )
    return session.scalars(lacking).one()
