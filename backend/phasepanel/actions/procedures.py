"""Describing, withdrawing and removing procedures."""

from pathlib import Path

from sqlalchemy import select

from phasepanel.accounts import events
from phasepanel.actions.change import Caller, changing
from phasepanel.actions.enforcing import has_met
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.errors import Code, UserError
from phasepanel.items.folders import delete_screening_features
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures.attributes import merged, read_attributes
from phasepanel.procedures.service import get_procedure, list_procedures
from phasepanel.restrictions.kinds import RemovedProcedure, WithdrawnProcedure
from phasepanel.studies.models import Cohort
from phasepanel.survey.models import Participant


def set_attributes(caller: Caller, table: Path, *, findings: Findings, options: ReadOptions) -> int:
    """Returns how many procedures the table names. With a problem in `findings`, none changes."""
    with changing(caller) as change:
        procedures = {one.name: one for one in list_procedures(change.session, study=change.study)}
        found = read_attributes(table, procedures, options, findings)
        if findings.problems:
            return 0
        for name, values in found.items():
            procedures[name].attributes = merged(procedures[name].attributes, values)
        change.record(events.AttributesSet(procedures=len(found)))
    return len(found)


def withdraw_procedure(caller: Caller, name: str, *, reason: str) -> None:
    """An amendment: it is served no more, and leaves the analysis for people and models alike."""
    with changing(caller, procedures=[name]) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        if is_withdrawn(change.session, procedure_id=procedure.id):
            raise UserError(f"{name} is withdrawn already, so there is nothing to withdraw.")
        change.restrict(change.study.key_of(name), WithdrawnProcedure())
        change.record(events.ProcedureWithdrawn(procedure=name, reason=reason))
        delete_screening_features(change.session, study_id=caller.study_id)


def remove_procedure(caller: Caller, name: str, *, with_pilot: bool = False) -> int:
    """Delete it, and keep it out of later imports. Returns how many participants went with it."""
    with changing(caller, procedures=[name]) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        met_it = select(Participant.cohort).where(has_met(procedure.id))
        cohorts = change.session.scalars(met_it).all()
        if procedure.shown or Cohort.LIVE in cohorts:
            raise UserError(
                f"A live participant has been given {name}, so it cannot be removed. "
                "Withdraw it by an amendment instead."
            )
        if Cohort.PILOT in cohorts and not with_pilot:
            raise UserError(
                f"Pilot participants have answered on {name}. Export their answers if needed.",
                Code.HAS_PILOT_ANSWERS,
            )
        change.restrict(change.study.key_of(name), RemovedProcedure())
        change.record(events.ProcedureRemoved(procedure=name))
        delete_screening_features(change.session, study_id=caller.study_id)
    return len(cohorts)
