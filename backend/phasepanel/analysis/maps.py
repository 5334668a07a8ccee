"""The activation maps that readers' points are compared with."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from phasepanel.analysis.runs import complete_run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.db.store import media_dir_of
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.runs.activation import has_maps, map_path
from phasepanel.runs.models import Prediction, Run
from phasepanel.runs.service import get_run
from phasepanel.survey.models import Answer, Participant, Question
from phasepanel_spec.tasks import Explain


@dataclass(frozen=True)
class Maps:
    """One run's maps of the items that it held out and that a cohort has pointed at."""

    run: Run
    title: str
    # The file with each map's numbers, by the item's id.
    drawn: dict[str, Path]
    lacking: list[Item]


def maps_for_points(scope: Scope) -> Maps | None:
    """None if the study asks for no points, or if no run that the report uses can have maps."""
    if not scope.pointed:
        return None
    session, study = scope.session, scope.study
    compared = (row for row in complete_run_rows(scope) if row.compared)
    stored = ((row, get_run(session, public_id=row.id)) for row in compared)
    if not (usable := next((pair for pair in stored if has_maps(pair[1])), None)):
        return None
    row, run = usable
    pointed = (
        select(Stimulus.item_id)
        .join(Question)
        .join(Participant)
        .join(Answer, Answer.question_id == Question.id)
        .where(scope.has_participant, Answer.prompt.in_(scope.pointed))
    )
    held_out = select(Prediction.item_id).where(Prediction.run_id == run.id)
    items = select(Item).where(Item.id.in_(pointed), Item.id.in_(held_out))
    maps, media_dir = Maps(run, row.title, {}, []), media_dir_of(session)
    for item in session.scalars(items.where(Item.status == ItemStatus.ACTIVE).order_by(Item.id)):
        picture = map_path(session, study=study, run=run, item=item, media_dir=media_dir)
        if (path := Explain.values_of(picture)).exists():
            maps.drawn[item.public_id] = path
        else:
            maps.lacking.append(item)
    return maps
