"""Which of the frozen recipe's shortcuts a new run takes: 8-bit features, and sampled epochs.

Unless the study file says, it does as the study's latest run that had the choice. So runs stay
comparable and none is made twice. The first takes both.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.runs.models import Run
from phasepanel.runs.settings import RunSettings
from phasepanel.studies.definition.training import Training
from phasepanel.studies.models import Study
from phasepanel_spec.models import model_named

_AT_FIRST = {"frozen_precision": "int8", "frozen_epochs": "sampled"}


def with_shortcuts(session: Session, settings: RunSettings, *, study: Study) -> RunSettings:
    if settings.recipe != "frozen":
        return settings
    frozen = select(Run).where(Run.study_id == study.id, Run.recipe == "frozen")
    chosen = dict(_AT_FIRST)
    for run in session.scalars(frozen.order_by(Run.id)):
        chosen |= shortcuts_taken(run)
    chosen |= shortcuts_named(study.definition.training)
    int8 = chosen["frozen_precision"] == "int8" and settings.trunk.suits_int8
    trunk = settings.trunk.model_copy(update={"int8": int8})
    sampled = chosen["frozen_epochs"] == "sampled"
    return settings.model_copy(update={"sampled_epochs": sampled, "trunk": trunk})


def shortcuts_named(training: Training) -> dict[str, str]:
    """What the study file says of the shortcuts, keyed by setting."""
    return training.model_dump(include=set(_AT_FIRST), exclude_none=True)


def shortcuts_taken(run: Run) -> dict[str, str]:
    """The study file's value for each shortcut that this run could take, keyed by its setting."""
    if run.recipe != "frozen":
        return {}
    settings, taken = run.training, {}
    if settings.trunk.suits_int8:
        taken["frozen_precision"] = "int8" if settings.trunk.int8 else "float"
    if model_named(run.model).bears_sampled_epochs:
        taken["frozen_epochs"] = "sampled" if settings.sampled_epochs else "whole"
    return taken
