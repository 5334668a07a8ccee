"""Which of the frozen recipe's shortcuts a new run takes: 8-bit features, and sampled epochs.

Unless the study file says, it does as the study's latest run that had the choice. So runs stay
comparable and none is made twice. The first takes both.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.runs.models import Run
from phasepanel.runs.settings import RunSettings
from phasepanel.studies.models import Study
from phasepanel_spec.models import model_named


def with_shortcuts(session: Session, settings: RunSettings, *, study: Study) -> RunSettings:
    if settings.recipe != "frozen":
        return settings
    frozen = select(Run).where(Run.study_id == study.id, Run.recipe == "frozen")
    runs = session.scalars(frozen.order_by(Run.id.desc())).all()
    training = study.definition.training

    earlier = (run.training for run in runs if model_named(run.model).bears_sampled_epochs)
    sampled = next((one.sampled_epochs for one in earlier), True)
    if training.frozen_epochs:
        sampled = training.frozen_epochs == "sampled"

    trunks = (run.training.trunk for run in runs)
    int8 = next((one.int8 for one in trunks if one.suits_int8), True)
    if training.frozen_precision:
        int8 = training.frozen_precision == "int8"

    trunk = settings.trunk.model_copy(update={"int8": int8 and settings.trunk.suits_int8})
    return settings.model_copy(update={"sampled_epochs": sampled, "trunk": trunk})
