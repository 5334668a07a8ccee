"""Asking for the items and stimuli that a study still lacks."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.actions.studies import replace_definition
from phasepanel.errors import Code, UserError
from phasepanel.items.admission import Candidate, TooManyLeftOutError, check_admission
from phasepanel.items.listed import awaits_list, has_list
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.items.screening.requests import enqueue_screening
from phasepanel.items.service import (
    draws_by_procedure,
    enqueue_preparation,
    with_withdrawn_items,
)
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures, recording_of, timeline_of
from phasepanel.studies.models import Study


def prepare(
    caller: Caller,
    *,
    allow_exclusions: bool = False,
    adopt_proposal: bool = False,
    cut_only: bool = False,
) -> list[Job]:
    """A job for each procedure that lacks items or stimuli, also where files have gone from disk.

    Unless `cut_only`, the last job screens what they cut, and whatever else is not screened.

    If sampling would leave over a tenth of the procedures out, this refuses and proposes other
    settings. `adopt_proposal` writes those into the study file; `allow_exclusions` goes on without.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        change.reconcile()
        procedures = [one for one in list_procedures(session, study=study) if not one.withdrawn]
        if not procedures:
            raise UserError(f"The study {study.slug} has no procedures yet.", Code.NO_PROCEDURES)
        if awaits_list(session, study=study):
            raise UserError(
                "There is nothing to prepare: no item is listed, and none can be sampled.",
                Code.NO_ITEMS_LISTED,
                slug=study.slug,
            )
        try:
            if not (allow_exclusions or has_list(session, study=study)):
                _check_admission(session, study, procedures)
        except TooManyLeftOutError as error:
            if not (adopt_proposal and error.proposal):
                raise
            replace_definition(change, error.proposal.definition)
            change.reconcile()
        change.record(events.Prepared())
        withdrawn, draws = (
            with_withdrawn_items(session, study=study),
            draws_by_procedure(session, study=study),
        )
        settled = {
            id_ for id_, draw in draws.items() if draw.ready or draw.shortfall or id_ in withdrawn
        } - _lacking_stimuli(session, study, caller.store.media_dir)
        jobs = [
            enqueue_preparation(session, study=study, procedure=procedure)
            for procedure in procedures
            if procedure.id not in settled
        ]
        return jobs if cut_only else jobs + enqueue_screening(session, study=study)


def _check_admission(session: Session, study: Study, procedures: Sequence[Procedure]) -> None:
    definition, draws = study.definition, draws_by_procedure(session, study=study)
    groups: dict[bool, list[Candidate]] = {False: [], True: []}
    is_news = False
    for procedure in procedures:
        seconds = recording_of(procedure, definition).seconds
        candidate = Candidate(procedure.name, timeline_of(procedure), seconds)
        is_short = (draws.get(procedure.id) or candidate.sample(definition)).shortfall is not None
        groups[is_short].append(candidate)
        is_news |= is_short and procedure.id not in draws
    # Exclusions that the researcher has accepted are not put to them again.
    if is_news:
        check_admission(groups[False], groups[True], definition, is_frozen=bool(study.frozen_at))


def _lacking_stimuli(session: Session, study: Study, media_dir: Path) -> set[int]:
    lengths_s = study.definition.lengths_s
    rows = session.execute(
        select(Item.procedure_id, Stimulus.path)
        .join(Procedure)
        .outerjoin(Stimulus, (Stimulus.item_id == Item.id) & Stimulus.length_s.in_(lengths_s))
        .where(Procedure.study_id == study.id, Item.status == ItemStatus.ACTIVE)
    )
    return {id_ for id_, path in rows if not path or not (media_dir / path).exists()}
