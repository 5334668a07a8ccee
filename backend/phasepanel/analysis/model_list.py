"""The list of models, with the part that each has under each condition."""

from dataclasses import dataclass
from enum import StrEnum, auto

from sqlalchemy.orm import Session

from phasepanel.analysis.panel import Panel
from phasepanel.runs.choice import Chooser
from phasepanel.runs.labels import run_labels
from phasepanel.runs.outdated import outdated_runs
from phasepanel.runs.service import complete_runs
from phasepanel.studies.definition.sampling import Condition
from phasepanel.studies.models import Study


class Part(StrEnum):
    """How a model is compared with the readers of a condition."""

    PRIMARY = auto()
    SECONDARY = auto()
    OFF = auto()


@dataclass(frozen=True, slots=True)
class Cell:
    """One model under one condition."""

    condition: str
    part: Part
    # The groups whose comparisons with it are primary.
    groups: list[str]
    # The run that answers for it there, or would if it were compared.
    run_id: str | None
    title: str | None
    sees_more: bool
    # The study file gives it as the condition's model, so it is always compared there.
    is_own: bool


@dataclass(frozen=True, slots=True)
class ModelRow:
    model: str
    # What the name stands for, if the researcher gave it.
    stands_for: str | None
    conditions: list[Cell]


def panel_of(session: Session, *, study: Study) -> Panel:
    """The study's complete runs, placed by its study file."""
    complete = complete_runs(session, study=study)
    return Panel(Chooser(study, study.definition, complete, outdated_runs(session, study=study)))


def parts_of(panel: Panel, model: str) -> dict[str, Part]:
    """The model's part under each condition in which readers answer unassisted."""
    own = {place.condition: place.primary for place in panel.places if place.model == model}
    return {
        c.name: Part.OFF if c.name not in own else Part.PRIMARY if own[c.name] else Part.SECONDARY
        for c in panel.chooser.definition.conditions
        if c.assist != "with"
    }


def model_rows(session: Session, *, study: Study) -> list[ModelRow]:
    """Every model that the plan names or that has a complete run."""
    definition, labels = study.definition, run_labels(session, study_id=study.id)
    panel = panel_of(session, study=study)

    def cell(model: str, condition: Condition, part: Part) -> Cell:
        run, planned = panel.run_under(model, condition), definition.primary_comparisons
        return Cell(
            condition=condition.name,
            part=part,
            groups=[c.group for c in planned if (c.condition, c.model) == (condition.name, model)],
            run_id=run.public_id if run else None,
            title=labels[run.id] if run else None,
            sees_more=panel.sees_more(model, condition),
            is_own=model == condition.model,
        )

    conditions = {condition.name: condition for condition in definition.conditions}
    return [
        ModelRow(
            model,
            definition.analysis.names.get(model),
            [cell(model, conditions[name], part) for name, part in parts_of(panel, model).items()],
        )
        for model in panel.models
    ]
