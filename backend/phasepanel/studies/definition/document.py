"""The whole study file."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from phasepanel.annotations.labels import label_key
from phasepanel.hashing import digest
from phasepanel.studies.definition.analysis import EVERYONE, Analysis, Planned, check_analysis
from phasepanel.studies.definition.arms import Arm, arms_of, check_arms
from phasepanel.studies.definition.base import Name, Section, SettingError, require_unique
from phasepanel.studies.definition.phases import Labels, Phase
from phasepanel.studies.definition.picture import Mask, Picture
from phasepanel.studies.definition.prompts import MOST_PROMPTS, OwnPrompt
from phasepanel.studies.definition.sampling import PAPER_CONDITIONS, Condition, Sampling
from phasepanel.studies.definition.survey import Access, Design, FormQuestion, Texts, check_survey
from phasepanel.studies.definition.training import Training, check_models
from phasepanel.studies.definition.translations import (
    ENGLISH,
    MOST_LANGUAGES,
    EarlierSources,
    Language,
    Translations,
)
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice, Prompt, Scale

Slug = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,49}$")]


class Definition(Section):
    format: Literal[1] = Field(
        default=1, description="The version of the study file's format. Leave it as it is."
    )
    slug: Slug = Field(description="The study's short name, used in commands and links.")
    title: Name = Field(description="What the study is called, for participants and in the report.")
    synthetic_video: bool = Field(
        default=False, description="Label every page and result as made from synthetic video."
    )
    seed: int = Field(
        default=1,
        description="The same settings, recordings and seed give the same items and folds.",
    )
    languages: tuple[Language, ...] = Field(
        default=(ENGLISH,),
        min_length=1,
        max_length=MOST_LANGUAGES,
        description="The codes of the languages that participants can choose. Write the study's "
        "own texts in the first. PhasePanel brings en and, model-translated, de, es, fr, it, ja "
        "and nl.",
    )
    phases: tuple[Phase, ...] = Field(
        default=(),
        max_length=100,
        description="Participants choose among these, in this order. A preset's descriptions are "
        "PhasePanel's own wording and have not been validated: replace them with your "
        "study's validated text.",
    )
    prompts: tuple[OwnPrompt, ...] = Field(
        default=(),
        max_length=MOST_PROMPTS,
        description="Your own questions about each stimulus, after the phase or instead of it.",
    )
    labels: Labels = Field(
        default=Labels(), description="What to do with labels in the annotations that are no phase."
    )
    sampling: Sampling = Field(
        default=Sampling(), description="Which seconds of each procedure become items."
    )
    conditions: tuple[Condition, ...] = Field(
        default=PAPER_CONDITIONS,
        min_length=1,
        max_length=8,
        description="The ways in which an item is shown. With several snippet conditions, each "
        "reader gets one of them.",
    )
    picture: Picture = Field(
        default=Picture(),
        description="What is done to the picture of every recording, for people and models alike.",
    )
    texts: Texts = Field(
        default=Texts(),
        description="What participants read before and after the questions. An empty text is left "
        "out.",
    )
    design: Design = Field(default=Design(), description="Who is shown what, and in which order.")
    access: Access = Field(
        default=Access(), description="Who may start. This can change while the study runs."
    )
    profile: tuple[FormQuestion, ...] = Field(
        default=(), description="Questions about the participant, asked with the consent."
    )
    feedback: tuple[FormQuestion, ...] = Field(
        default=(),
        description="Your own questions after a section. Each section already ends by asking for "
        "its difficulty and the landmarks used.",
    )
    training: Training = Field(default=Training(), description="How the models are trained.")
    analysis: Analysis = Field(
        default=Analysis(),
        description="The plan as it stands at the first live response is kept. Results under a "
        "later one are labelled exploratory. The runs and the landmarks are no part "
        "of it: change them whenever you like.",
    )
    translations: Translations = Field(
        default_factory=dict,
        description="For each language, your translations and your replacements for fixed texts. "
        "The study keeps those that a file lacks; an empty text removes one.",
    )
    translated_from: dict[Language, EarlierSources] = Field(
        default_factory=dict,
        description="The earlier source of each translation whose source has changed since. "
        "PhasePanel fills this in. Give the present source here if a translation still fits it.",
    )

    @model_validator(mode="after")
    def _something_is_asked(self) -> Self:
        if len(self.phases) < 2 and (self.phases or self.design.ask_phase):
            raise SettingError("give at least two phases", "phases")
        if not (self.design.ask_phase or self.prompts):
            raise SettingError("add a prompt, or ask for the phase", "prompts")
        require_unique((each.key for each in self.prompts), "prompt's key", "prompts")
        return self

    @model_validator(mode="after")
    def _names_are_unambiguous(self) -> Self:
        meanings = [(phase.name, *phase.aliases) for phase in self.phases]
        meanings += [self.labels.exclude, self.labels.ignore]
        keys = [key for labels in meanings for key in set(map(label_key, labels))]
        if "" in keys:
            raise SettingError(
                "each phase name, alias and label needs a letter or a digit", "phases"
            )
        require_unique(keys, "phase name, alias and label", "phases")
        require_unique(self.languages, "language", "languages")
        check_arms(self.conditions, self.design)
        check_survey(
            design=self.design,
            conditions=self.conditions,
            profile=self.profile,
            feedback=self.feedback,
        )
        check_models(condition.model for condition in self.conditions)
        check_analysis(self.analysis, self.profile, self.conditions)
        groups = self.analysis.group_names(self.profile)
        if unknown := [group for group in self.access.quotas if group not in groups]:
            advice = f"there is no group {unknown[0]!r}; choose from {', '.join(groups)}"
            raise SettingError(advice, "access", "quotas")
        return self

    @property
    def phase_names(self) -> tuple[str, ...]:
        return tuple(phase.name for phase in self.phases)

    @property
    def snippet_lengths_s(self) -> tuple[int, ...]:
        return tuple(length_s for length_s in self.lengths_s if length_s)

    @property
    def lengths_s(self) -> tuple[int, ...]:
        """The lengths at which each item is cut, shortest first. 0 is the still."""
        return tuple(sorted({condition.length_s for condition in self.conditions}))

    def length_of(self, condition: str) -> int | None:
        """None if the study has no condition of this name."""
        return next((c.length_s for c in self.conditions if c.name == condition), None)

    def assist_of(self, condition: str) -> str | None:
        """`after` or `with`. None if the condition is unassisted, or the study no longer has it."""
        return next((c.assist for c in self.conditions if c.name == condition), None)

    @property
    def primary_comparisons(self) -> tuple[Planned, ...]:
        return self.analysis.comparisons(self.profile, self.conditions)

    def primary_models(self, condition: str) -> list[str]:
        """The names of the models in this condition's primary comparisons."""
        return [
            *dict.fromkeys(c.model for c in self.primary_comparisons if c.condition == condition)
        ]

    def first_model(self, condition: str) -> str | None:
        """The condition's own model, unless readers never see it and only others are primary."""
        own = next(c for c in self.conditions if c.name == condition)
        primary = self.primary_models(condition)
        return own.model if own.assist or own.model in primary or not primary else primary[0]

    @property
    def arms(self) -> tuple[Arm, ...]:
        return arms_of(self.conditions, self.design)

    @property
    def section_count(self) -> int:
        """How many conditions each participant meets."""
        return len(self.arms[0])

    @property
    def order_varies(self) -> bool:
        """Whether some participants meet the snippets before the stills."""
        return self.design.order == "counterbalanced" and self.section_count > 1

    @property
    def phase_prompt(self) -> Choice:
        return Choice(PHASE, self.phase_names)

    @property
    def asked(self) -> dict[str, Prompt]:
        """What is asked about each stimulus, in order and keyed by the prompt's key."""
        prompts: list[Prompt] = [self.phase_prompt] if self.design.ask_phase else []
        prompts += [each.prompt for each in self.prompts]
        prompts += [Scale(CONFIDENCE, 1, 5)] if self.design.ask_confidence else []
        return {prompt.key: prompt for prompt in prompts}

    def with_masks(self, masks: Iterable[Mask]) -> Self:
        picture = self.picture.model_copy(update={"masks": tuple(masks)})
        return self.model_copy(update={"picture": picture})

    def group_of(self, answers: Mapping[str, str]) -> str | None:
        """The analysis group of a participant with this profile."""
        if self.analysis.group_by is None:
            return EVERYONE
        return self.analysis.group_of_answer(self.profile).get(
            answers.get(self.analysis.group_by, "")
        )

    def protocol(self) -> dict[str, object]:
        """What participants meet, by section. It is frozen by the first live response.

        Settings at their defaults are left out, so that a release can add one without changing it.
        """
        document = self.model_dump(mode="json", exclude_defaults=True)
        sections = ("seed", "sampling", "texts", "design", "profile", "feedback")
        # A study that has neither prompts nor assistance has no such entries at all.
        later = {
            "prompts": document.get("prompts"),
            "assistance": [
                [c.name, c.assist, c.model, c.show_probability] for c in self.conditions if c.assist
            ],
        }
        return {
            **{section: value for section, value in later.items() if value},
            "phases": [[phase.name, phase.description] for phase in self.phases],
            "conditions": [[condition.name, condition.length_s] for condition in self.conditions],
            **{section: document.get(section) for section in sections},
        }

    @property
    def hash(self) -> str:
        return digest(self.model_dump(mode="json"))
