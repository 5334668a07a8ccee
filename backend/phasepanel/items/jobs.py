"""The `prepare` job: one procedure's items and stimuli, stored all together or not at all."""

import shutil
from dataclasses import astuple
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.db.base import random_id
from phasepanel.items.cutting import Cut, Order, Outcome, carry_out
from phasepanel.items.folders import cutting_folder, stimuli_folder, sweep
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.items.sampling import Sample
from phasepanel.items.screening.states import update_states
from phasepanel.items.service import (
    PrepareJob,
    cut_key,
    discard_files,
    draw_key,
    in_use,
    items_of,
    retire,
)
from phasepanel.jobs.attempts import Attempt
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of, timeline_of
from phasepanel.restrictions.kinds import RejectedSecond, WithdrawnItem
from phasepanel.restrictions.record import about
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study


def prepare(attempt: Attempt, job: PrepareJob) -> None:
    store, procedure_id = attempt.store, job.procedure_id
    folder = store.media_dir / cutting_folder(attempt.study_id, attempt.job_id, attempt.number)
    try:
        with store.read() as session:
            study = session.get_one(Study, attempt.study_id)
            order = _order(session, study, procedure_id, store.media_dir)
        while order is not None:
            outcome = carry_out(order, folder, attempt.progress)
            with attempt.write() as session:
                study = lock_study(session, study_id=attempt.study_id)
                # Cutting takes a while. If a mask was added meanwhile, none of it may be stored.
                done, order = order, _order(session, study, procedure_id, store.media_dir)
                if order == done:
                    _store(session, study, procedure_id, outcome, store.media_dir)
                    break
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    sweep(store, study_id=attempt.study_id)


def _order(session: Session, study: Study, procedure_id: int, media_dir: Path) -> Order | None:
    """What is left to cut for the procedure. None if it has been removed or withdrawn."""
    procedure = session.get(Procedure, procedure_id)
    if procedure is None or procedure.study_id != study.id or procedure.withdrawn:
        return None
    draw = session.get(Draw, procedure_id)
    items = items_of(session, procedure_id=procedure_id)
    active = in_use(items)

    def is_cut(item: Item) -> bool:
        there = {s.length_s for s in item.stimuli if s.path and (media_dir / s.path).is_file()}
        return there >= set(study.definition.lengths_s)

    return Order(
        name=procedure.name,
        timeline=timeline_of(procedure),
        recording=recording_of(procedure, study.definition),
        definition=study.definition,
        drawn=Sample(tuple(active), draw.shortfall) if draw else None,
        finished={pick for pick, item in active.items() if is_cut(item)},
        avoided={
            *(draw.rejected if draw else ()),
            *(i.second for i in items if i.status != ItemStatus.ACTIVE),
        },
        rejected=[] if draw else _rejected_seconds(session, study, procedure),
        is_fixed=procedure.shown
        or procedure.listed is not None
        or any(item.status == ItemStatus.WITHDRAWN for item in items),
    )


def _rejected_seconds(session: Session, study: Study, procedure: Procedure) -> list[int]:
    """The seconds of items that were redrawn or withdrawn, in this draw or any earlier one."""
    found = about(session, study.key, study.key_of(procedure.name), RejectedSecond, WithdrawnItem)
    return [restriction.details["second"] for restriction in found]


def _store(
    session: Session, study: Study, procedure_id: int, outcome: Outcome, media_dir: Path
) -> None:
    procedure, definition = session.get_one(Procedure, procedure_id), study.definition
    items = items_of(session, procedure_id=procedure_id)
    draw = session.get(Draw, procedure_id)
    if draw is None:
        key = draw_key(procedure, definition, is_short=outcome.drawn.shortfall is not None)
        draw = Draw(procedure_id=procedure_id, key=key, cut_key=cut_key(procedure, definition, key))
        draw.folder, draw.rejected = random_id(), _rejected_seconds(session, study, procedure)
        session.add(draw)
    draw.shortfall = outcome.drawn.shortfall
    draw.ready = draw.shortfall is None and all(i.status != ItemStatus.WITHDRAWN for i in items)

    active = in_use(items)
    for pick in sorted({*active, *outcome.drawn.picks, *outcome.unusable, *outcome.redrawn}):
        item = active.get(pick) or Item(procedure_id=procedure_id, **pick._asdict())
        session.add(item)
        if pick in outcome.unusable:
            item.sharpness, item.brightness, item.flatness = astuple(outcome.unusable[pick])
            retire(session, item=item, status=ItemStatus.UNUSABLE)
        elif pick in outcome.redrawn:
            retire(session, item=item, status=ItemStatus.REDRAWN)
        elif pick not in outcome.drawn.picks:
            retire(session, item=item, status=ItemStatus.OUTDATED)
        elif pick in outcome.cuts:
            discard_files(session, item=item)
            folder = stimuli_folder(study.id, draw.folder)
            _move_in(item, outcome.cuts[pick], definition, media_dir, folder)
    update_states(session, study=study, procedures=[procedure])


def _move_in(item: Item, cut: Cut, definition: Definition, media_dir: Path, folder: Path) -> None:
    item.sharpness, item.brightness, item.flatness = astuple(cut.quality)
    (media_dir / folder).mkdir(parents=True, exist_ok=True)
    # Rows are reused, since participants' questions refer to them.
    stimuli = {stimulus.length_s: stimulus for stimulus in item.stimuli}
    for length_s in definition.lengths_s:
        if (stimulus := stimuli.get(length_s)) is None:
            item.stimuli.append(stimulus := Stimulus(length_s=length_s))
        file = cut.files[length_s]
        file.rename(media_dir / folder / file.name)
        stimulus.path = (folder / file.name).as_posix()
