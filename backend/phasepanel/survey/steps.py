"""Where a participant stands: the phases, then each section and its feedback, then the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, ItemStatus, Reference, Source, Stimulus
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.studies.models import Allocation, Study, StudyStatus
from phasepanel.studies.prompts import PHASE, Points
from phasepanel.survey.access import Reason, obstacle
from phasepanel.survey.models import (
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
    Role,
)


def has_two_rounds(assist: str | None, role: Role) -> bool:
    """Whether a question is answered alone, and again with the model's answer."""
    return assist == "after" and role != Role.PRACTICE


class Asked(NamedTuple):
    """A question with its references. Only `id` may reach a participant who has not finished."""

    id: str
    role: Role
    is_active: bool
    # How its first or only round ended, and then its second.
    outcome: Outcome | None
    second_outcome: Outcome | None
    # The time of both rounds together.
    response_ms: int | None
    has_two_rounds: bool
    # The right value of each prompt that has one, under the prompt's key.
    references: dict[str, str]

    @property
    def phase(self) -> str:
        """The annotated phase, or "" if the item has none."""
        return self.references.get(PHASE, "")

    def references_for(self, definition: Definition) -> dict[str, str]:
        """Its references for those prompts of the study whose answers can be right or wrong."""
        scored = {key for key, each in definition.asked.items() if not isinstance(each, Points)}
        return {key: value for key, value in self.references.items() if key in scored}

    @property
    def awaits_second(self) -> bool:
        """Whether its first answer is stored, and the one with the model's help is due."""
        has_first = self.outcome not in (None, Outcome.FAILED)
        return self.has_two_rounds and has_first and self.second_outcome is None

    @property
    def is_pending(self) -> bool:
        return self.is_active and (self.outcome is None or self.awaits_second)


@dataclass(frozen=True)
class Section:
    """One participant's questions under one condition."""

    number: int
    is_last: bool
    condition: str
    length_s: int
    # When the model's answer is shown: `after` the reader's own, `with` the picture, or never.
    assist: str | None
    questions: Sequence[Asked]

    @property
    def pending(self) -> list[Asked]:
        return [each for each in self.questions if each.is_pending]

    @property
    def counted(self) -> list[Asked]:
        """The questions that are numbered and scored. Anchors are among them, so as not to show."""
        return [each for each in self.questions if each.is_active and each.role != Role.PRACTICE]

    @property
    def is_empty(self) -> bool:
        return not any(each.is_active or each.outcome for each in self.questions)

    def own_feedback(self, definition: Definition) -> Sequence[FormQuestion]:
        asked = self.is_last or definition.design.own_feedback == "each_section"
        return definition.feedback if asked else ()


def load_sections(session: Session, *, study: Study, participant: Participant) -> list[Section]:
    annotated = (Reference.item_id == Item.id) & (Reference.source == Source.ANNOTATION)
    rows = session.execute(
        select(Question.condition, Stimulus.length_s, Reference.prompt, Reference.value)
        .add_columns(Question.public_id, Question.role, Item.status == ItemStatus.ACTIVE)
        .add_columns(Response.outcome, Response.second_outcome)
        .add_columns(Response.response_ms, Response.second_response_ms)
        .join_from(Question, Stimulus)
        .join(Item)
        .outerjoin(Reference, annotated)
        .outerjoin(Response, Response.question_id == Question.id)
        .where(Question.participant_id == participant.id)
        .order_by(Question.position)
    )
    assists = {name: study.definition.assist_of(name) for name in participant.arm}
    lengths_s: dict[str, int] = {}
    asked: dict[str, dict[str, Asked]] = {name: {} for name in participant.arm}
    for name, length_s, prompt, reference, id_, role, *rest in rows:
        is_active, outcome, second, first_ms, second_ms = rest
        lengths_s[name] = length_s
        if id_ not in asked[name]:
            twice = has_two_rounds(assists[name], role)
            ms = first_ms + (second_ms or 0) if first_ms is not None else None
            asked[name][id_] = Asked(id_, role, is_active, outcome, second, ms, twice, {})
        if prompt:
            asked[name][id_].references[prompt] = reference
    return [
        Section(
            number=number,
            is_last=number == len(participant.arm),
            condition=name,
            length_s=lengths_s.get(name, 0),
            assist=assists[name],
            questions=[*asked[name].values()],
        )
        for number, name in enumerate(participant.arm, 1)
    ]


def visit(
    session: Session, *, study: Study, participant: Participant, has_read_phases: bool = False
) -> list[Section]:
    """Note their activity, move them past what needs no more from them, and give their sections."""
    session.refresh(participant, with_for_update={"key_share": True})
    sections = load_sections(session, study=study, participant=participant)
    if participant.status == ParticipantStatus.STARTED:
        participant.active_at = utcnow()
        done = (
            sections[participant.section - 1].is_empty if participant.section else has_read_phases
        )
        if done and obstacle_to_next_step(study, participant, sections) is None:
            advance(participant, sections)
    return sections


def obstacle_to_next_step(
    study: Study, participant: Participant, sections: Sequence[Section]
) -> Reason | None:
    """What keeps a participant from their next page. None if nothing does.

    Whoever has answered every question needs no more pictures, so they may finish even if the
    study has stopped.
    """
    reason = obstacle(study, participant)
    has_stopped = reason in (Reason.PAUSED, Reason.CLOSED, Reason.PILOT_OVER)
    has_begun = any(each.outcome for section in sections for each in section.questions)
    is_through = has_begun and not any(section.pending for section in sections)
    return None if has_stopped and is_through else reason


def advance(participant: Participant, sections: Sequence[Section]) -> None:
    """Move the participant to the next section that is not wholly withdrawn, or to the end."""
    following = [each for each in sections[participant.section :] if not each.is_empty]
    if following:
        participant.section = following[0].number
    else:
        participant.status, participant.finished_at = ParticipantStatus.FINISHED, utcnow()
        participant.end_invitation()


def snippets_play_to_end(study: Study) -> bool:
    """Whether a snippet must end before it can be answered.

    Not in a study that release 0.1 froze, which its allocation rule shows. Its first readers could
    answer at once, and their response times must stay comparable with later readers'.
    """
    return study.allocation != Allocation.FULLEST_FIRST


def review_waits(study: Study) -> bool:
    """Whether the review waits for the close, lest finishers give shared items' answers away."""
    design = study.definition.design
    return design.review and design.shares_items and study.status != StudyStatus.CLOSED


def may_review(study: Study, participant: Participant) -> bool:
    return (
        study.definition.design.review
        and not review_waits(study)
        and obstacle(study, participant) is None
        and participant.status == ParticipantStatus.FINISHED
        and participant.review_ended_at is None
    )


def end_review(*, study: Study, participant: Participant) -> None:
    if may_review(study, participant):
        participant.review_ended_at = utcnow()
