"""The settings that a run is stored with, and how they become those of a training task."""

import hashlib
import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from phasepanel.errors import UserError
from phasepanel.studies.definition.training import Training
from phasepanel_spec.models import Model, Recipe
from phasepanel_spec.tasks import Settings, Trunk

_FINE_TUNING = {"normalisation", "augment_probability", "rotation_degrees", "trunk_learning_rate"}


class RunTrunk(Trunk):
    """A run's trunk. Its file is as the study file names it, and is recognised by its hash."""

    file_hash: str | None = None

    @classmethod
    def of(cls, training: Training, *, media_dir: Path) -> Self:
        file = Path(training.trunk_file) if training.trunk_file else None
        return cls(
            name=training.trunk,
            image_size=training.image_size,
            mean=training.trunk_mean,
            std=training.trunk_std,
            file=file,
            file_hash=_hash(_located(file, media_dir)) if file else None,
        )

    def for_task(self, media_dir: Path) -> Trunk:
        """The trunk with its file's full path. Stops if the file was swapped for another."""
        path = _located(self.file, media_dir) if self.file else None
        if path and _hash(path) != self.file_hash:
            raise UserError(
                f"The trunk file {path} has changed since this run was asked for. "
                "Put the earlier file back, or train again."
            )
        return Trunk(**self.model_dump(exclude={"file_hash"}) | {"file": path})


class RunSettings(Settings):
    """How a run is trained, as the study file said when the run was asked for."""

    trunk: RunTrunk
    # Kept out of dumps, and so of keys, which already hold the folds that it led to.
    group_folds_by: str | None = Field(None, exclude=True)

    @classmethod
    def of(cls, training: Training, *, recipe: Recipe, trunk: RunTrunk) -> Self:
        shared = training.model_dump(include=set(cls.model_fields))
        return cls(**shared | {"recipe": recipe, "trunk": trunk})

    def of_model(self, model: Model) -> Self:
        """Without a shortcut that this model never takes, so that its record claims none."""
        sampled = self.sampled_epochs and model.bears_sampled_epochs
        return self.model_copy(update={"sampled_epochs": sampled})

    @model_serializer(mode="wrap")
    def _only_what_applies(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A setting that the recipe ignores is left out, so changing it trains nothing again."""
        ignored = _FINE_TUNING if self.recipe == "frozen" else ()
        return {name: value for name, value in dump(self).items() if name not in ignored}

    @property
    def records_grouping(self) -> bool:
        """False for a run from a release that did not store `group_folds_by`."""
        return "group_folds_by" in self.model_fields_set

    def stored(self) -> dict[str, Any]:
        """The value for `Run.settings`. The recipe has a column of its own."""
        fields = self.model_dump(mode="json", exclude={"recipe"})
        return fields | {"group_folds_by": self.group_folds_by}

    def for_task(self, media_dir: Path) -> Settings:
        return Settings(**self.model_dump() | {"trunk": self.trunk.for_task(media_dir)})


def setting_name(key: str) -> str:
    """A training setting as the study's page labels it, which also finds it in the file."""
    return f"“{key.replace('_', ' ').capitalize()}” under Training in the study file"


def _located(file: Path, media_dir: Path) -> Path:
    path = media_dir / file.expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises on a name that is too long)
        raise UserError(
            f"There is no trunk file {path}. Give {setting_name('trunk_file')} as a full "
            "path, or as one inside the media folder."
        )
    return path


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
