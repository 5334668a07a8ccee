"""Which data a table is about."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_
from sqlalchemy.orm import Session

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Participant


@dataclass(frozen=True)
class Scope:
    """One cohort of a study. The plan in `definition` decides groups and exclusions."""

    session: Session
    study: Study
    cohort: Cohort
    definition: Definition

    @property
    def has_participant(self) -> ColumnElement[bool]:
        """The one filter that keeps cohorts apart."""
        return and_(Participant.study_id == self.study.id, Participant.cohort == self.cohort)
