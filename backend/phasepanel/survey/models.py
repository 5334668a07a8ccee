"""Participants, their seats, and what they are asked and answer."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship, validates

from phasepanel.db.base import Base, Created, Id, PublicId, random_id, utcnow
from phasepanel.studies.models import Cohort, Link, PersonalLink


class ParticipantStatus(StrEnum):
    STARTED = auto()
    FINISHED = auto()
    ABANDONED = auto()  # their assignment was taken back
    INELIGIBLE = auto()  # the plan excluded their profile at consent, so they got no seat
    WITHDRAWN = auto()  # their answers and profile are deleted; the row stays to be counted


class Role(StrEnum):
    """Why a question is asked."""

    MAIN = auto()  # an item of one of the reader's own procedures
    ANCHOR = auto()  # an item that everyone gets, to measure agreement
    PRACTICE = auto()  # it shows its answer, and is not analysed


class Round(StrEnum):
    ALONE = auto()
    ASSISTED = auto()  # after seeing a model's answer


class Outcome(StrEnum):
    ANSWERED = auto()
    CANNOT_TELL = auto()
    FAILED = auto()


class Participant(Base):
    """Someone who consented. Nothing here identifies them."""

    __tablename__ = "participants"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    cohort: Mapped[Cohort]
    status: Mapped[ParticipantStatus] = mapped_column(default=ParticipantStatus.STARTED)
    protocol_hash: Mapped[str]
    # A digest of their private code, which only they hold.
    code_hash: Mapped[str] = mapped_column(unique=True, default=random_id)
    profile: Mapped[dict[str, Any]]
    # The code of the language in which they consented, such as "de".
    language: Mapped[str] = mapped_column(default="en", server_default="en")
    # The names of their conditions, in the order in which they meet them.
    arm: Mapped[list[Any]]
    # The section that they have reached, from 1. It is 0 while they read the phases.
    section: Mapped[int] = mapped_column(default=0)
    # When they last went on from one section to another. A washout runs from then.
    section_ended_at: Mapped[datetime | None]
    started_at: Mapped[Created]
    # Their last request, moved forward by any time since for which the study was paused or down.
    active_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
    review_ended_at: Mapped[datetime | None]
    # Why a researcher left them out of the analysis.
    excluded_reason: Mapped[str | None]
    # Set if this is a researcher's preview, which lasts only as long as that link.
    preview_id: Mapped[int | None] = mapped_column(ForeignKey("links.id", ondelete="CASCADE"))
    # The personal link that they came by, kept only until it is marked as finished.
    personal_link_id: Mapped[int | None] = mapped_column(
        ForeignKey("personal_links.id", ondelete="SET NULL"), index=True
    )

    preview: Mapped[Link | None] = relationship()
    personal_link: Mapped[PersonalLink | None] = relationship()

    @validates("section")
    def _note_end_of_section(self, _: str, section: int) -> int:
        if self.section and section != self.section:
            self.section_ended_at = utcnow()
        return section

    def end_invitation(self) -> None:
        """Mark their personal link as finished, and forget that it was theirs."""
        if self.personal_link:
            self.personal_link.finished = True
            self.personal_link = None


class Assignment(Base):
    """A procedure that a participant was given. They hold its seat until `taken_back_at`."""

    __tablename__ = "assignments"
    __table_args__ = (
        Index(
            "uq_assignments_live_seat",
            "procedure_id",
            "seat",
            unique=True,
            sqlite_where=text("taken_back_at IS NULL"),
            postgresql_where=text("taken_back_at IS NULL"),
        ),
    )

    participant_id: Mapped[int] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    procedure_id: Mapped[int] = mapped_column(ForeignKey("procedures.id"), primary_key=True)
    # None outside the live cohort, which leaves the row out of the unique index.
    seat: Mapped[int | None]
    # When the seat was freed: by idleness, a change of protocol, exclusion or withdrawal.
    taken_back_at: Mapped[datetime | None]


class Reservation(Base):
    """An anchor or practice item. The first live consent fixes them for everyone after."""

    __tablename__ = "reservations"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"), unique=True)
    role: Mapped[Role]


class Question(Base):
    """One stimulus, put to one participant under one condition."""

    __tablename__ = "questions"
    __table_args__ = (UniqueConstraint("participant_id", "position"),)

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    participant_id: Mapped[int] = mapped_column(ForeignKey("participants.id", ondelete="CASCADE"))
    stimulus_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"), index=True)
    condition: Mapped[str]
    # Its place in the order of asking, from 1 and across all of the participant's sections.
    position: Mapped[int]
    role: Mapped[Role]
    served_at: Mapped[datetime | None]


class Suggestion(Base):
    """What a model says to one prompt of an assisted question. It never changes."""

    __tablename__ = "suggestions"

    question_id: Mapped[int] = mapped_column(
        ForeignKey("questions.id", ondelete="CASCADE"), primary_key=True
    )
    prompt: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    value: Mapped[str]
    probability: Mapped[float | None]


class Answer(Base):
    """What a response says to one prompt in one round."""

    __tablename__ = "answers"

    question_id: Mapped[int] = mapped_column(
        ForeignKey("responses.question_id", ondelete="CASCADE"), primary_key=True
    )
    prompt: Mapped[str] = mapped_column(primary_key=True)
    round: Mapped[Round] = mapped_column(primary_key=True)
    value: Mapped[str]


class Response(Base):
    """How a question ended, and how long it took. Only the outcome `answered` has answers.

    Its first round is `assisted` where the suggestion is shown with the picture, and otherwise
    `alone`. Where the suggestion comes after the first answer, a second round follows.
    """

    __tablename__ = "responses"

    question_id: Mapped[int] = mapped_column(
        ForeignKey("questions.id", ondelete="CASCADE"), primary_key=True
    )
    outcome: Mapped[Outcome]
    response_ms: Mapped[int | None]
    # The same for the second round, once it has ended.
    second_outcome: Mapped[Outcome | None]
    second_response_ms: Mapped[int | None]
    replays: Mapped[int] = mapped_column(default=0)
    # Its first round arrived after the assignment was taken back, or after the study closed.
    late: Mapped[bool] = mapped_column(default=False)
    received_at: Mapped[Created]


class Feedback(Base):
    """What a participant wrote in the form after one section."""

    __tablename__ = "feedback"

    participant_id: Mapped[int] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    condition: Mapped[str] = mapped_column(primary_key=True)
    difficulty: Mapped[int]
    landmarks: Mapped[str]
    length_sufficient: Mapped[bool | None]
    comment: Mapped[str | None]
    # Answers to the study's own feedback questions, under those questions' keys.
    answers: Mapped[dict[str, Any]] = mapped_column(default=dict)
