"""Turning a request to train into plans: one for each run, with its folds and settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

from sqlalchemy.orm import Session

from phasepanel.errors import Code, UserError
from phasepanel.hashing import digest
from phasepanel.runs.features.service import as_trunk, feature_set_named, feature_sets
from phasepanel.runs.groups import group_of, parted_pair
from phasepanel.runs.inputs import Source, sources_of, usable_procedures
from phasepanel.runs.pretraining import published_pretraining
from phasepanel.runs.settings import RunSettings, RunTrunk, setting_name
from phasepanel.runs.shortcuts import with_shortcuts
from phasepanel.runs.splits import Split, cross_validation, fixed_split, with_fraction
from phasepanel.studies.definition.training import Training
from phasepanel.studies.models import Study
from phasepanel_spec.models import MODELS, Model, Recipe, model_named

PAPER_FRACTIONS = (0.25, 0.5, 0.75, 1.0)
_GROUPING = setting_name("group_folds_by")


@dataclass(frozen=True)
class Plan:
    """One run, before it is stored."""

    model: Model
    fraction: float
    fixed_split: str | None
    seed: int
    settings: RunSettings
    phases: tuple[str, ...]
    splits: tuple[Split, ...]
    sources: dict[str, Source]
    inputs: dict[str, list[str]]
    # It is no part of the key, so that saying it later trains nothing again.
    pretrained_on: str | None

    @cached_property
    def key(self) -> str:
        """A digest of all that decides the result. A stored run with this key is used again."""
        settings = self.settings.model_dump(mode="json", exclude={"recipe"})
        settings["trunk"]["file"] = None  # its hash counts, and not its place
        # Otherwise trying another rate for TeCNO would fine-tune the trunks that it reads again.
        if self.model.optimisation.learning_rate != "tecno_learning_rate":
            del settings["tecno_learning_rate"]
        recipe = (self.model.name, self.settings.recipe, self.fraction, settings)
        return digest(*recipe, self.seed, self.phases, [*map(vars, self.splits)], self.inputs)

    @cached_property
    def base(self) -> "Plan | None":
        """The plan of the run whose fine-tuned trunks this one reads, if it needs one."""
        base = self.model.base(self.settings.recipe)
        return replace(self, model=base) if base else None


def plan_training(
    session: Session,
    *,
    study: Study,
    media_dir: Path,
    models: Sequence[str] | None = None,
    recipe: str | None = None,
    features: str | None = None,
    fractions: Sequence[float] | None = None,
    split: str | None = None,
    seeds: Sequence[int] | None = None,
) -> list[Plan]:
    """A plan for each model, fraction and seed, each after the base that it needs.

    What is not given comes from the study file. `seeds` change the training and never the folds.
    `features` names imported ones, which then stand in for the trunk.
    """
    definition, training = study.definition, study.definition.training
    models = [model.strip().lower() for model in models or ()]
    sources = sources_of(session, study=study)
    if not definition.phases or (not sources and usable_procedures(session, study=study)):
        lack = "no recording has phase annotations" if definition.phases else "the study has none"
        raise UserError(
            f"The built-in models learn phases, and {lack}, so there is nothing to train on.",
            Code.NOTHING_TO_TRAIN_ON,
            slug=study.slug,
        )
    # A condition may also name an imported model.
    models = models or [c.model for c in definition.conditions if c.model and c.model in MODELS]
    fractions = fractions or [1.0]
    _check(models, fractions, seeds or ())
    splits = (
        [fixed_split(list(sources), split)]
        if split is not None
        else cross_validation(
            _groups(sources, training), folds=training.folds, seed=definition.seed
        )
    )
    if split is not None and training.group_folds_by:
        _check_groups_stay_whole(splits[0], sources, training.group_folds_by)
    settings, pretrained_on = settings_for(
        session, study=study, media_dir=media_dir, sources=sources, recipe=recipe, features=features
    )
    inputs = {name: source.digests for name, source in sources.items()}
    plans = (
        Plan(
            model=model_named(model),
            fraction=float(fraction),
            fixed_split=split,
            seed=seed,
            settings=settings.of_model(model_named(model)),
            phases=definition.phase_names,
            splits=tuple(with_fraction(one, fraction, seed=definition.seed) for one in splits),
            sources=sources,
            inputs=inputs,
            pretrained_on=pretrained_on,
        )
        for seed in seeds or [definition.seed % 2**31]
        for fraction in fractions
        for model in models
    )
    return list({one.key: one for plan in plans for one in (plan.base, plan) if one}.values())


def settings_for(
    session: Session,
    *,
    study: Study,
    media_dir: Path,
    sources: dict[str, Source],
    recipe: str | None,
    features: str | None = None,
) -> tuple[RunSettings, str | None]:
    """The settings of a new run, and what its trunk was pretrained on, if that is known.

    Imported features stand in for the trunk where `features` or the study file's trunk names them.
    """
    training = study.definition.training
    chosen = _recipe_named(recipe or training.recipe)
    is_named = not training.trunk_file and training.trunk in feature_sets(
        session, study_id=study.id
    )
    if features is None and not is_named:
        trunk = RunTrunk.of(training, media_dir=media_dir)
        pretrained_on = training.pretrained_on or published_pretraining(trunk)
        settings = RunSettings.of(training, recipe=chosen, trunk=trunk)
        return with_shortcuts(session, settings, study=study), pretrained_on
    name = training.trunk if features is None else features
    stored = feature_set_named(session, study_id=study.id, name=name)
    if recipe == "paper":
        raise UserError(
            f"The features of {name} are imported, so there is no trunk to fine-tune. Choose the "
            "frozen recipe."
        )
    trunk = as_trunk(stored, sources=sources, media_dir=media_dir)
    stated = training.pretrained_on if name == training.trunk else None
    settings = RunSettings.of(training, recipe="frozen", trunk=trunk)
    return with_shortcuts(session, settings, study=study), stored.pretrained_on or stated


def _recipe_named(name: str) -> Recipe:
    if name not in get_args(Recipe):
        raise UserError(f"There is no recipe {name!r}. Choose {' or '.join(get_args(Recipe))}.")
    return cast(Recipe, name)


def _check(models: Sequence[str], fractions: Sequence[float], seeds: Sequence[int]) -> None:
    if not models or "" in models:
        raise UserError("No built-in model is named. Choose one, such as resnet50.")
    try:
        for model in models:
            model_named(model)
    except ValueError as error:
        raise UserError(f"Cannot train: {error}.") from error
    for fraction in fractions:
        if not 0 < fraction <= 1:
            raise UserError(
                f"{fraction:g} is no fraction of the training procedures. "
                "Give a number above 0 and at most 1, such as 0.25."
            )
    if not all(0 <= seed < 2**31 for seed in seeds):
        raise UserError(f"A seed must be from 0 to {2**31 - 1}.")


def _groups(sources: dict[str, Source], training: Training) -> dict[str, str]:
    """Each procedure's group, once it is certain that there are enough groups for the folds."""
    if len(sources) < 2:
        raise UserError(
            "A model is tested on procedures that it was not trained on, so it takes at least two "
            f"annotated ones, and the study has {len(sources)}. Import some first."
        )
    attribute = training.group_folds_by
    groups = {
        name: group_of(one.attributes, attribute) if attribute else name
        for name, one in sources.items()
    }
    if lacking := [name for name, group in groups.items() if not group]:
        raise UserError(
            f"Folds are grouped by {attribute!r}, which {len(lacking)} procedures lack "
            f"({', '.join(lacking[:10])}). Import their attributes, or remove {_GROUPING}."
        )
    if (count := len(set(groups.values()))) < training.folds:
        what = f"different values of {attribute!r}" if attribute else "annotated procedures"
        fix = f"Set {setting_name('folds')} to {count}" if count > 1 else f"Remove {_GROUPING}"
        raise UserError(
            f"{training.folds} folds need as many {what}, and the study has {count}. {fix}."
        )
    return groups


def _check_groups_stay_whole(split: Split, sources: dict[str, Source], attribute: str) -> None:
    groups = {name: group_of(source.attributes, attribute) for name, source in sources.items()}
    if parted := parted_pair(groups, [split.held_out]):
        raise UserError(
            f"This split learns from {parted[0]} and tests on {parted[1]}, which have the same "
            f"{attribute!r}. Change the split, or remove {_GROUPING}."
        )
