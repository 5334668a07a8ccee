"""Which data a count, a table or a report is about."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, and_
from sqlalchemy.orm import Session

from phasepanel.items.models import Source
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
    # Answers are scored against this source's references, and against the annotation's for items
    # that have none from it.
    source: Source = Source.ANNOTATION

    @classmethod
    def of(cls, session: Session, study: Study, cohort: Cohort = Cohort.LIVE) -> Self:
        """The cohort under the study's present plan."""
        return cls(session, study, cohort, study.definition)

    @property
    def has_participant(self) -> ColumnElement[bool]:
        """The SQL condition that a participant is in this cohort. It keeps cohorts apart."""
        return and_(Participant.study_id == self.study.id, Participant.cohort == self.cohort)
