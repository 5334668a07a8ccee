"""The analysis plan."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from phasepanel.studies.definition.base import Key, Name, Section, SettingError, require_unique
from phasepanel.studies.definition.sampling import Condition
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel_spec.models import MODELS

EVERYONE = "All participants"


class Comparison(Section):
    """A group under one condition, against a model."""

    group: Name = Field(description='A group\'s name, or "All participants".')
    condition: Key = Field(description="The name of a condition.")
    model: Name | None = Field(
        default=None, description="The name of a model. Left empty, it is the condition's."
    )


class Planned(NamedTuple):
    """A primary comparison, with its model's name filled in."""

    group: str
    condition: str
    model: str


class Exclusions(Section):
    profile: dict[Key, tuple[Name, ...]] = Field(
        default_factory=dict,
        description="Answers that exclude a participant, under the key of their profile question.",
    )
    median_response_under_ms: int = Field(
        default=0,
        ge=0,
        description="Exclude readers whose median response takes fewer milliseconds than this. 0 "
        "excludes nobody.",
    )
    failures_over_fraction: float = Field(
        default=1,
        ge=0,
        le=1,
        description="Exclude readers with technical failures on more than this fraction of their "
        "questions. 1 excludes nobody.",
    )

    def excluding_question(self, answers: Mapping[str, str]) -> str | None:
        """The key of the first profile question whose answer excludes this participant, if any."""
        return next((key for key, bad in self.profile.items() if answers.get(key) in bad), None)


class Analysis(Section):
    group_by: Key | None = Field(
        default=None, description="The key of the profile question whose answers form the groups."
    )
    groups: dict[Name, tuple[Name, ...]] = Field(
        default_factory=dict,
        description="Each group's name, with the answers that belong to it. An answer that is not "
        "listed forms a group of its own.",
    )
    margin_points: float = Field(
        default=5,
        gt=0,
        lt=100,
        description="People and a model are equivalent if their accuracies are shown to lie "
        "within this many percentage points.",
    )
    alpha: float = Field(
        default=0.05,
        gt=0,
        lt=0.5,
        description="The significance level of the verdicts. Beside each 95% interval stands "
        "the one at the level of the corrected test.",
    )
    primary: tuple[Comparison, ...] = Field(
        default=(),
        description="Comparisons of people with models, corrected together. Left "
        "empty, they are every group under every condition that has a model. Fewer "
        "need fewer participants.",
    )
    secondary: dict[Name, tuple[Key, ...]] = Field(
        default_factory=dict,
        description="Under a model's name, the conditions in which it is a secondary comparison. "
        "A model that is not listed stands against the readers who saw what it sees, or else "
        "against all.",
    )
    names: dict[Name, Name] = Field(
        default_factory=dict,
        description="Your own names for models, each with what it stands for, such as a head on "
        "a trunk: resnet50@vit_small_patch14_dinov2. The plan can use them before any training.",
    )
    subgroups: tuple[Name, ...] = Field(
        default=(),
        description="The keys of profile questions and the names of procedures' attributes by "
        "which you plan to divide the primary difference. The report divides it by the others "
        "too, and labels those exploratory.",
    )
    exclude: Exclusions = Field(
        default=Exclusions(),
        description="Who is left out, beyond those who did not answer every question.",
    )
    runs: dict[Name, Name] = Field(
        default_factory=dict,
        description="The id of the run that speaks for a model, under that model's name. An "
        "imported run can stand in for a condition's model in this way.",
    )
    landmarks: dict[Name, dict[Name, tuple[Name, ...]]] = Field(
        default_factory=dict,
        description="The terms that count as each landmark in participants' free text, by "
        "category. Case, accents, hyphens and regular plurals do not matter, and the "
        "longest term wins. The report lists what matched nothing.",
    )

    @model_validator(mode="after")
    def _nothing_is_repeated(self) -> Self:
        require_unique(
            (a for answers in self.groups.values() for a in answers), "group's answer", "groups"
        )
        require_unique(self.subgroups, "subgroup", "subgroups")
        require_unique(
            (name for names in self.landmarks.values() for name in names), "landmark", "landmarks"
        )
        return self

    @model_validator(mode="after")
    def _names_are_new(self) -> Self:
        for name in self.names:
            if name.lower() in MODELS or "@" in name or name in self.names.values():
                advice = f"{name!r} already stands for a model; choose a new name, without @"
                raise SettingError(advice, "names")
        return self

    def meaning(self, model: str) -> str:
        """What a model's name stands for: itself, unless it is one of the researcher's own."""
        return self.names.get(model, model)

    def group_of_answer(self, profile: Sequence[FormQuestion]) -> dict[str, str]:
        """The group for each option of `group_by`. An option that no group lists is its own."""
        listed = {answer: group for group, answers in self.groups.items() for answer in answers}
        options = next((q.options for q in profile if q.key == self.group_by), ())
        return listed | {option: option for option in options if option not in listed}

    def group_names(self, profile: Sequence[FormQuestion]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.group_of_answer(profile).values())) or (EVERYONE,)

    def comparisons(
        self, profile: Sequence[FormQuestion], conditions: Sequence[Condition]
    ) -> tuple[Planned, ...]:
        """The primary comparisons: by default, each group under each condition with a model."""
        models = {condition.name: condition.model for condition in conditions if condition.model}
        listed = (
            Planned(c.group, c.condition, c.model or models[c.condition]) for c in self.primary
        )
        return tuple(listed) or tuple(
            Planned(group, condition, model)
            for condition, model in models.items()
            for group in self.group_names(profile)
        )

    def plan(self, conditions: Sequence[Condition]) -> dict[str, object]:
        """The choices that count as made in advance. Models count by what their names stand for.

        Runs, secondary models and the lexicon can only come later.
        """
        later = {"runs", "secondary", "names", "landmarks"}
        models = {c.name: c.model and self.meaning(c.model) for c in conditions}
        primary = []
        for each in self.primary:
            primary.append({"group": each.group, "condition": each.condition})
            if each.model and self.meaning(each.model) != models[each.condition]:
                primary[-1]["model"] = self.meaning(each.model)
        primary.sort(key=lambda each: [*each.values()])
        return self.model_dump(mode="json", exclude=later) | {"primary": primary, "models": models}


def check_analysis(
    analysis: Analysis, profile: Sequence[FormQuestion], conditions: Sequence[Condition]
) -> None:
    """A misspelt answer would silently empty a group or switch off an exclusion."""
    options = {question.key: question.options for question in profile if question.options}
    if analysis.groups and not analysis.group_by:
        raise SettingError(
            "give the key of the profile question that the groups divide", "analysis", "group_by"
        )
    if analysis.group_by:
        _require(["group_by"], [analysis.group_by], list(options), "profile question")
        answers = [answer for group in analysis.groups.values() for answer in group]
        _require(["groups"], answers, options[analysis.group_by], "option")
        if EVERYONE in analysis.group_names(profile):
            raise SettingError(
                f"{EVERYONE!r} means all groups; choose another name", "analysis", "groups"
            )
    _require(["exclude", "profile"], list(analysis.exclude.profile), list(options), "question")
    for key, excluded in analysis.exclude.profile.items():
        _require(["exclude", "profile", key], excluded, options[key], "option")
    groups = (*analysis.group_names(profile), EVERYONE)
    _require(["primary"], [c.group for c in analysis.primary], groups, "group")
    matched = [condition.name for condition in conditions if condition.model]
    unnamed = [comparison.condition for comparison in analysis.primary if not comparison.model]
    _require(["primary"], unnamed, matched, "condition with a model")
    read_alone = [condition.name for condition in conditions if condition.assist != "with"]
    for setting, named in [
        ("primary", [c.condition for c in analysis.primary if c.model]),
        ("secondary", [name for listed in analysis.secondary.values() for name in listed]),
    ]:
        _require([setting], named, read_alone, "condition with unassisted answers")
    planned = (
        f"{c.group} on {c.condition} against {analysis.meaning(c.model)}"
        for c in analysis.comparisons(profile, conditions)
    )
    require_unique(planned, "primary comparison", "analysis", "primary")


def _require(where: list[str], names: Sequence[str], known: Sequence[str], what: str) -> None:
    """Refuses the first name that is not known. `where` is its setting within the plan."""
    for name in names:
        if name not in known:
            choices = f"choose from {', '.join(known)}" if known else "remove it"
            raise SettingError(f"there is no {what} {name!r}; {choices}", "analysis", *where)
