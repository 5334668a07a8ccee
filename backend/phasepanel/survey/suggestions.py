"""What assisted readers are shown of a model: the out-of-fold answers of one run.

A draft or pilot follows the run that speaks for the condition's model. Opening the study fixes
that run for good. Each question keeps a copy of its suggestion from the consent on.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, exists, insert, select
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.choice import Chooser
from phasepanel.runs.models import Prediction, Run
from phasepanel.runs.outdated import outdated_runs
from phasepanel.runs.service import complete_runs
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.prompts import CONFIDENCE, Choice, Prompt, Scale
from phasepanel.survey.models import Participant, Question, Role, Suggestion


@dataclass(frozen=True)
class Assistance:
    """The runs behind a study's assisted conditions, and what they cannot give."""

    # Keyed by the condition's name.
    runs: dict[str, Run] = field(default_factory=dict)
    # For a procedure's id, how many of its items lack a suggestion.
    lacking: dict[int, int] = field(default_factory=dict)
    # Why a condition has no suggestions at all, in words for a researcher.
    problems: list[str] = field(default_factory=list)


def suggesting_runs(session: Session, *, study: Study) -> dict[str, Run]:
    """The run whose answers each assisted condition shows, for the conditions that have one."""
    definition = study.definition
    models = {c.name: c.model for c in definition.conditions if c.assist and c.model}
    complete = complete_runs(session, study=study) if models else []
    if study.suggesting_runs:
        by_id = {run.public_id: run for run in complete}
        found = {name: by_id.get(study.suggesting_runs[name]) for name in models}
    else:
        outdated = outdated_runs(session, study=study) if len(complete) > 1 else {}
        chooser = Chooser(study, definition, complete, outdated)
        found = {c: chooser.run_for(m, definition.length_of(c) or 0) for c, m in models.items()}
    return {name: run for name, run in found.items() if run}


def load_assistance(session: Session, *, study: Study) -> Assistance:
    """An item has a suggestion if each run answers on it every prompt that it answers anywhere."""
    assisted = [condition for condition in study.definition.conditions if condition.assist]
    if not assisted:
        return Assistance()
    runs, problems = suggesting_runs(session, study=study), []
    in_use = select(Item.id, Item.procedure_id).join(Procedure)
    in_use = in_use.where(Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE)
    procedure_of = dict(session.execute(in_use).all())
    without: set[int] = set()
    for condition in assisted:
        start = f"The condition {condition.name} shows the answers of {condition.model}"
        if condition.name not in runs:
            problems.append(
                f"{start}, which has no complete run. Train it, import its predictions, or "
                "correct its name."
            )
            continue
        answered = _items_by_prompt(session, study, runs[condition.name])
        for items in answered.values():
            without |= procedure_of.keys() - items
        if procedure_of and not answered:
            problems.append(
                f"{start}, whose run answers none of the study's prompts on its items. Train it "
                "again, or import other predictions."
            )
    lacking: dict[int, int] = defaultdict(int)
    for item_id in without:
        lacking[procedure_of[item_id]] += 1
    return Assistance(runs, dict(lacking), problems)


def add_suggestions(
    session: Session, *, study: Study, participant: Participant, runs: Mapping[str, Run]
) -> None:
    """Copy the runs' answers to a new participant's assisted questions, but for practice."""
    for condition in participant.arm:
        if condition in runs:
            answers = (
                select(Question.id, Prediction.prompt, Prediction.run_id)
                .add_columns(Prediction.answer, Prediction.probability)
                .join_from(Question, Stimulus)
                .join(Prediction, Prediction.item_id == Stimulus.item_id)
                .where(Question.participant_id == participant.id, Question.role != Role.PRACTICE)
                .where(Question.condition == condition, Prediction.run_id == runs[condition].id)
                .where(Prediction.prompt.in_(_suggested(study)), Prediction.answer.is_not(None))
            )
            columns = ["question_id", "prompt", "run_id", "value", "probability"]
            session.execute(insert(Suggestion).from_select(columns, answers))


def was_shown(run: Run) -> ColumnElement[bool]:
    """The condition that a participant has questions with this run's suggestions."""
    holders = select(Question.participant_id).join(Suggestion).where(Suggestion.run_id == run.id)
    return Participant.id.in_(holders)


def require_not_shown(session: Session, *, study: Study, run: Run) -> None:
    """Refuse to part with a run that is fixed, or whose suggestions real people were given."""
    is_real = (Participant.cohort != Cohort.SIMULATED) & Participant.preview_id.is_(None)
    if run.public_id in (study.suggesting_runs or {}).values():
        raise UserError("Readers are shown this run's answers, so it cannot be deleted.")
    if session.scalar(select(exists().where(was_shown(run), is_real))):
        raise UserError(
            "Participants were shown this run's answers, so it cannot be deleted. To show later "
            "ones another run, name that one in “Runs” under Analysis."
        )


def _suggested(study: Study) -> Collection[str]:
    return [key for key in study.definition.asked if key != CONFIDENCE]


def _items_by_prompt(session: Session, study: Study, run: Run) -> dict[str, set[int]]:
    """For each asked prompt that the run answers, the ids of the items with a usable answer."""
    rows = select(Prediction.prompt, Prediction.item_id, Prediction.answer).where(
        Prediction.run_id == run.id, Prediction.prompt.in_(_suggested(study))
    )
    asked, found = study.definition.asked, defaultdict[str, set[int]](set)
    for key, item_id, answer in session.execute(rows):
        items = found[key]
        if answer is not None and _is_on_offer(answer, asked[key]):
            items.add(item_id)
    return found


def _is_on_offer(answer: str, prompt: Prompt) -> bool:
    """Whether a reader could give this answer. The options may have changed since the run."""
    match prompt:
        case Choice():
            return answer in prompt.options
        case Scale():
            return answer in map(str, range(prompt.lowest, prompt.highest + 1))
    return True
