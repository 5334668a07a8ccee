"""Assisted studies with runs made straight in the database."""

from sqlalchemy import select

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import EXTERNAL, Prediction, Run

STILL = {"name": "still", "length_s": 0}
AFTER = {"name": "helped", "length_s": 0, "model": "resnet50", "assist": "after"}
WITH = AFTER | {"assist": "with"}


def add_run(store, study, *, name="resnet50", wrong_every=4, skip=(), abstain=(), probability=0.8):
    """A complete run that is wrong on every so many items. Returns its public id.

    It has nothing on the procedures in `skip`, and abstains once on each of those in `abstain`.
    """
    phases, abstain = study.definition.phase_names, set(abstain)
    with store.write() as session:
        run = Run(study_id=study.id, model=name, recipe=EXTERNAL, fraction=1, phases=list(phases))
        run.settings, run.completed_at = {"per": "item"}, utcnow()
        session.add(run)
        session.flush()
        ours = select(Item, Procedure.name).join(Procedure).filter_by(study_id=study.id)
        for number, (item, procedure) in enumerate(session.execute(ours.order_by(Item.id)).all()):
            answer = phases[phases.index(item.phase) - (number % wrong_every == 0)]
            answer = None if procedure in abstain else answer
            abstain.discard(procedure)
            if procedure not in skip:
                session.add(
                    Prediction(
                        run_id=run.id, item_id=item.id, answer=answer, probability=probability
                    )
                )
    return run.public_id
