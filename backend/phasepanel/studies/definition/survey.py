"""What participants read and are asked, and the study's design."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from phasepanel.studies.definition.base import (
    Key,
    Name,
    Prose,
    Section,
    SettingError,
    require_unique,
)
from phasepanel.studies.definition.sampling import Condition


class Texts(Section):
    aim: Prose = Field(
        default="", description="What the study wants to learn, told on the first page."
    )
    consent: Prose = Field(default="", description="The statement that participants agree to.")
    contact: Prose = Field(default="", description="Who runs the study, and how to reach them.")
    approval: Prose = Field(default="", description="The ethics committee and its approval number.")
    retention: Prose = Field(
        default="",
        description='How long the answers are kept, such as "Ten years after publication."',
    )
    minutes: int = Field(
        default=30, ge=1, description="How long taking part lasts, as told to participants."
    )
    results_url: str = Field(
        default="",
        pattern=r"^(https?://\S+)?$",
        description="The last page links here, for following the study's results.",
    )


class FormQuestion(Section):
    """A profile or feedback question: one of its options, or free text if it has none."""

    key: Key = Field(
        description="What the question is called in exports and in the analysis plan: small "
        "letters, digits and underscores."
    )
    label: Name = Field(description="The question as participants read it.")
    options: tuple[Name, ...] = Field(
        default=(),
        max_length=300,
        description="The answers to choose from. A question without options takes free text.",
    )
    required: bool = Field(default=True, description="Whether participants must answer it.")

    @model_validator(mode="after")
    def _options_differ(self) -> Self:
        require_unique(self.options, "option", "options")
        return self


class Design(Section):
    order: Literal["fixed", "counterbalanced"] = Field(
        default="fixed",
        description="A fixed order shows the conditions as they are listed. A counterbalanced one "
        "gives half of the readers the snippets first, which separates the effect of "
        "the condition from that of practice.",
    )
    readers_per_procedure: int = Field(
        default=1,
        ge=1,
        le=10_000,
        description="With more than one, agreement between readers can be measured. Each group's "
        "readers are spread over the procedures, joining those that other groups have begun.",
    )
    procedures_per_reader: Annotated[int, Field(ge=1, le=1000)] | Literal["all"] = Field(
        default=1,
        description="How many procedures each reader gets, with their items shuffled together. "
        'With "all", every reader reads every procedure, as an expert panel does, and '
        "the readers per procedure are the size of the panel.",
    )
    washout_days: int = Field(
        default=0,
        ge=0,
        le=365,
        description="How many days after the end of one condition a reader's next one opens.",
    )
    ask_phase: bool = Field(
        default=True, description="Ask for the phase. Without it, the study needs its own prompts."
    )
    ask_confidence: bool = Field(
        default=True, description="Ask how confident the reader is, from 1 to 5."
    )
    further_readers: bool = Field(
        default=False,
        description="When every seat is held, give the least-read procedure one more reader "
        "instead of turning the volunteer away.",
    )
    anchor_items: int = Field(
        default=0,
        ge=0,
        le=200,
        description="How many items everyone is shown, mixed in among their own. They serve "
        "agreement only.",
    )
    anchor_procedures: tuple[Name, ...] = Field(
        default=(),
        description="The procedures that anchor items come from. They get no reader of their own. "
        "Leave this empty to have as few as possible chosen by the seed.",
    )
    practice_items: int = Field(
        default=0,
        ge=0,
        le=50,
        description="How many questions at the start of each section show their answer. They are "
        "not analysed.",
    )
    practice_procedures: tuple[Name, ...] = Field(
        default=(),
        description="The procedures that practice items come from. They get no reader of their "
        "own. Leave this empty to have as few as possible chosen by the seed.",
    )
    cannot_tell: bool = Field(
        default=False,
        description='Offer "I cannot tell" beside the phases. It counts as wrong, and its rate is '
        "reported.",
    )
    review: bool = Field(
        default=False,
        description="Let finishers compare their answers with the annotation. Where readers share "
        "items, this waits until the study has closed.",
    )
    own_feedback: Literal["each_section", "last_section"] = Field(
        default="each_section",
        description="Whether your own feedback questions are asked after each section, or after "
        "the last one only.",
    )

    @field_validator("procedures_per_reader", mode="wrap")
    @classmethod
    def _is_a_number_or_all(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            return check(value.strip().lower() if isinstance(value, str) else value)
        except ValidationError:
            raise SettingError('give a whole number from 1 to 1,000, or "all"') from None

    @model_validator(mode="after")
    def _reserved_procedures_are_used(self) -> Self:
        # A practice answer would give away the anchors of its own procedure.
        require_unique(
            (*self.anchor_procedures, *self.practice_procedures), "anchor and practice procedure"
        )
        if self.anchor_procedures and not self.anchor_items:
            raise SettingError("give 1 or more, or name no anchor procedures", "anchor_items")
        if self.practice_procedures and not self.practice_items:
            raise SettingError("give 1 or more, or name no practice procedures", "practice_items")
        return self

    @property
    def is_crossed(self) -> bool:
        """Whether every reader reads every procedure."""
        return self.procedures_per_reader == "all"

    @property
    def takes_many_sittings(self) -> bool:
        return self.procedures_per_reader != 1 or self.washout_days > 0

    def procedures_each(self, pool: int) -> int:
        """How many procedures a reader gets from a pool of this size."""
        return max(pool, 1) if self.procedures_per_reader == "all" else self.procedures_per_reader

    def capacity(self, pool: int) -> int:
        """How many readers a pool of this size seats."""
        each = self.procedures_each(pool)
        return pool * self.readers_per_procedure // each if pool >= each else 0

    @property
    def shares_items(self) -> bool:
        several = self.readers_per_procedure > 1 or self.is_crossed
        return several or self.further_readers or self.anchor_items > 0


class Access(Section):
    """Who may start. Not part of the protocol, so it can change while the study runs."""

    link: Literal["coded", "open", "personal"] = Field(
        default="coded",
        description="A coded link admits only those who have the study's random code. With an "
        "open link, anyone who knows the address may start, and so see patient video. "
        "Personal links work beside either, and with personal they are the only way in.",
    )
    starts_per_hour: int = Field(
        default=500,
        ge=1,
        description="How many people may start in an hour. It is counted over the whole study, so "
        "no address is stored and a full lecture hall gets in.",
    )
    quotas: dict[Name, Annotated[int, Field(ge=0, le=1_000_000)]] = Field(
        default_factory=dict,
        description="How many readers to take from a group of the analysis plan, under the "
        "group's name. That many seats are kept for it, and further volunteers are thanked and "
        "turned away. Groups without a quota share the other seats.",
    )


def check_survey(
    *,
    design: Design,
    conditions: Sequence[Condition],
    profile: Sequence[FormQuestion],
    feedback: Sequence[FormQuestion],
) -> None:
    require_unique((question.key for question in profile), "profile question's key", "profile")
    require_unique((question.key for question in feedback), "feedback question's key", "feedback")
    if design.order == "counterbalanced" and len({bool(c.length_s) for c in conditions}) < 2:
        raise SettingError(
            "counterbalancing needs a still and a snippet condition", "design", "order"
        )
