"""How many questions a volunteer is told to expect."""

from statistics import mean
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study
from phasepanel.survey.pool import load_pool


class Workload(NamedTuple):
    """Practice is not counted. The number is a mean where it depends on a reader's procedures."""

    questions: int
    is_exact: bool


def expected_workload(session: Session, *, study: Study) -> Workload:
    definition, design = study.definition, study.definition.design
    counts = select(func.count()).join_from(Item, Procedure).group_by(Procedure.id)
    counts = counts.where(Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE)
    if design.is_crossed:
        pool = load_pool(session, study=study)
        counts = counts.where(Procedure.id.in_(pool.procedure_ids + pool.waiting))
    else:
        counts = counts.join(Draw, Draw.procedure_id == Procedure.id).where(Draw.ready)
    items = session.scalars(counts).all() or [definition.sampling.items]
    own = round(mean(items) * design.procedures_each(len(items)))
    is_exact = design.is_crossed or len(set(items)) == 1
    return Workload((own + design.anchor_items) * definition.section_count, is_exact)
