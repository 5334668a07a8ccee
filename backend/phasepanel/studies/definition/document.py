"""The whole study file."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from phasepanel.annotations.labels import label_key
from phasepanel.hashing import digest
from phasepanel.studies.definition.analysis import EVERYONE, Analysis, check_analysis
from phasepanel.studies.definition.base import Name, Section, require_unique
from phasepanel.studies.definition.phases import Labels, Phase
from phasepanel.studies.definition.picture import Picture
from phasepanel.studies.definition.sampling import PAPER_CONDITIONS, Condition, Sampling
from phasepanel.studies.definition.survey import Access, Design, FormQuestion, Texts, check_survey
from phasepanel.studies.definition.training import Training, check_models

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
    phases: tuple[Phase, ...] = Field(
        min_length=2,
        max_length=100,
        description="Participants choose among these, in this order. A preset's descriptions are "
        "PhasePanel's own wording and have not been validated: replace them with your "
        "study's validated text.",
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

    @model_validator(mode="after")
    def _names_are_unambiguous(self) -> Self:
        meanings = [(phase.name, *phase.aliases) for phase in self.phases]
        meanings += [self.labels.exclude, self.labels.ignore]
        keys = [key for labels in meanings for key in set(map(label_key, labels))]
        if "" in keys:
            raise ValueError("each phase name, alias and label needs a letter or a digit")
        require_unique(keys, "phase name, alias and label")
        require_unique((condition.name for condition in self.conditions), "condition's name")
        require_unique((condition.length_s for condition in self.conditions), "condition's length")
        check_survey(
            design=self.design,
            conditions=self.conditions,
            profile=self.profile,
            feedback=self.feedback,
        )
        check_models(condition.model for condition in self.conditions)
        check_analysis(self.analysis, self.profile, self.conditions)
        return self

    @property
    def phase_names(self) -> tuple[str, ...]:
        return tuple(phase.name for phase in self.phases)

    @property
    def snippet_lengths_s(self) -> tuple[int, ...]:
        return tuple(sorted(c.length_s for c in self.conditions if c.length_s))

    def group_of(self, answers: Mapping[str, str]) -> str | None:
        """The analysis group of a participant with this profile."""
        if self.analysis.group_by is None:
            return EVERYONE
        return self.analysis.group_of_answer(self.profile).get(
            answers.get(self.analysis.group_by, "")
        )

    def protocol(self) -> dict[str, object]:
        """What participants meet, by section. It is frozen by the first live response."""
        document = self.model_dump(mode="json")
        sections = ("seed", "sampling", "texts", "design", "profile", "feedback")
        return {
            "phases": [[phase.name, phase.description] for phase in self.phases],
            "conditions": [[condition.name, condition.length_s] for condition in self.conditions],
            **{section: document[section] for section in sections},
        }

    @property
    def hash(self) -> str:
        return digest(self.model_dump(mode="json"))

    @property
    def protocol_hash(self) -> str:
        return digest(self.protocol())
