"""Which data a count, a table or a report is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from sqlalchemy import ColumnElement, and_, case, literal, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, Source
from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice, Prompt, Scale
from phasepanel.survey.models import Participant, Question, Role, Round


@dataclass(frozen=True)
class Scope:
    """One cohort of a study. The plan in `definition` decides groups and exclusions."""

    session: Session
    study: Study
    cohort: Cohort
    definition: Definition
    # Answers are scored against this source's references, and against the annotation's for items
    # that have none from it. A source that is not stored, such as one annotator, is given as each
    # item's phase by the item's id. The other items then have no phase to be scored against.
    source: Source | Mapping[str, str] = Source.ANNOTATION

    @classmethod
    def of(cls, session: Session, study: Study, cohort: Cohort = Cohort.LIVE) -> Self:
        """The cohort under the study's present plan."""
        return cls(session, study, cohort, study.definition)

    @property
    def has_participant(self) -> ColumnElement[bool]:
        """The SQL condition that a participant is in this cohort. It keeps cohorts apart."""
        return and_(Participant.study_id == self.study.id, Participant.cohort == self.cohort)

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        """The prompts that give trials, by their keys. Confidence is a field of each trial."""
        return {key: each for key, each in self.definition.asked.items() if key != CONFIDENCE}

    @cached_property
    def scores_phase(self) -> bool:
        """Whether readers are asked for the phase, on items that have one to be scored against."""
        if not self.definition.design.ask_phase:
            return False
        items = select(Item.id).join(Procedure).where(Procedure.study_id == self.study.id).limit(1)
        annotated = self.session.scalar(items.where(Item.phase.is_not(None)))
        return annotated is not None or self.session.scalar(items) is None

    @property
    def scorable(self) -> list[str]:
        """The keys of the prompts that can have a reference, which are all but points."""
        return [key for key in self.prompts if self.options_of(key)]

    @property
    def pointed(self) -> list[str]:
        """The keys of the prompts that are answered with points on the picture."""
        return [key for key in self.prompts if not self.options_of(key)]

    def options_of(self, key: str) -> tuple[str, ...]:
        """The answers that a prompt can have, as they are stored. Points have no such list."""
        match self.definition.phase_prompt if key == PHASE else self.prompts.get(key):
            case Choice(options=options):
                return options
            case Scale(lowest=lowest, highest=highest):
                return tuple(map(str, range(lowest, highest + 1)))
        return ()

    def label_of(self, key: str) -> str:
        """A prompt as researchers read it."""
        return next((each.label for each in self.definition.prompts if each.key == key), "Phase")

    def assisted(self, form: Literal["after", "with"] | None = None) -> list[str]:
        """The names of the conditions that show a suggestion in this form, or in either."""
        return [c.name for c in self.definition.conditions if c.assist and form in (None, c.assist)]

    @property
    def read_alone(self) -> list[str]:
        """The names of the conditions in which readers answer before they see any suggestion."""
        return [c.name for c in self.definition.conditions if c.assist != "with"]

    @property
    def first_round(self) -> ColumnElement[str]:
        """The SQL for the round in which a question gets its first answers. Practice is alone."""
        if not (shown := self.assisted("with")):
            return literal(Round.ALONE.value)
        is_assisted = and_(Question.condition.in_(shown), Question.role != Role.PRACTICE)
        return case((is_assisted, Round.ASSISTED.value), else_=Round.ALONE.value)
