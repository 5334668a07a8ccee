"""The tables of runs, their folds and their answers."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasepanel.db.base import Base, Created, Id, PublicId
from phasepanel.runs.settings import RunSettings
from phasepanel.studies.prompts import PHASE
from phasepanel_spec.tasks import Imported

# The recipe of a run that was not trained here.
EXTERNAL = "external"


class Origin(StrEnum):
    """Where a run's answers came from."""

    TRAINED = auto()
    IMPORTED = auto()
    ASKED = auto()


class Fold(Base):
    """One network of a run: trained on some procedures, it answers for those held out."""

    __tablename__ = "folds"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    # From 1.
    number: Mapped[int] = mapped_column(primary_key=True)
    # Procedures by name, under `training`, `validation` and `held_out`.
    procedures: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    # `epoch`, `loss` and perhaps `validation_accuracy` for each epoch so far.
    epochs: Mapped[list[Any]] = mapped_column(default=list)
    # Seed, device, precision and versions. Set together with the fold's predictions.
    record: Mapped[dict[str, Any] | None]


class Run(Base):
    """One model's answers on a study's procedures, trained here, imported or asked for."""

    __tablename__ = "runs"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    # A built-in model's name, or the name that an external run was given.
    model: Mapped[str]
    # `paper`, `frozen` or `external`.
    recipe: Mapped[str]
    fraction: Mapped[float]
    # Such as `40/8/32`. None for cross-validation, which alone answers on every procedure.
    fixed_split: Mapped[str | None]
    seed: Mapped[int | None]
    # Read it through `training`. An external run has `per`, which is `item` or `second`, and
    # under `prompts` the study's own prompts that it answers: see `outdated.described`.
    settings: Mapped[dict[str, Any]]
    # The length of the stimuli that its model was shown, 0 for stills. None unless it was asked.
    asked_length_s: Mapped[int | None]
    # The data that its model had seen before, such as `ImageNet-1k`. None if nobody has said.
    pretrained_on: Mapped[str | None]
    # The phases, in the order of the stored probabilities. Empty if it answers other prompts only.
    phases: Mapped[list[Any]] = mapped_column(default=list)
    # For each procedure's name, digests of its pictures and of its labels.
    inputs: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    # Some of those digests no longer hold. Set by `outdated.mark_outdated_and_drop_stale`.
    inputs_changed: Mapped[bool] = mapped_column(default=False)
    # A digest of all that decides the result, so that nothing is trained twice.
    key: Mapped[str | None]
    # How many `HeldOut` rows it should have by now. Removing a procedure takes one away for good.
    answered: Mapped[int] = mapped_column(default=0)
    # The run whose fine-tuned trunks this one reads.
    base_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    # The latest job that asks for its replies. A trained run's jobs belong to its folds.
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    created_at: Mapped[Created]
    # Set when every fold has its predictions. Only such runs are compared with people.
    completed_at: Mapped[datetime | None]

    base: Mapped["Run | None"] = relationship(remote_side="Run.id")
    folds: Mapped[list[Fold]] = relationship(
        order_by=Fold.number, cascade="all, delete-orphan", passive_deletes=True
    )

    @property
    def is_external(self) -> bool:
        return self.recipe == EXTERNAL

    @property
    def origin(self) -> Origin:
        if not self.is_external:
            return Origin.TRAINED
        return Origin.IMPORTED if self.asked_length_s is None else Origin.ASKED

    @property
    def training(self) -> RunSettings:
        """The settings that it was trained with. An external run has none: ask that first."""
        return RunSettings.model_validate(self.settings | {"recipe": self.recipe})

    @property
    def trunk_name(self) -> str | None:
        """The network that reads its pictures. An external run may name none."""
        return self.settings.get("trunk") if self.is_external else self.training.trunk.name

    @property
    def trunk_file(self) -> str | None:
        """The name of the checkpoint that it started from, unless that was the published one."""
        file = None if self.is_external else self.training.trunk.file
        return file.name if file else None

    @property
    def imported(self) -> Imported | None:
        """The imported features that it is trained on, if it is."""
        return None if self.is_external else self.training.trunk.imported


class FeatureSet(Base):
    """An encoder's features for every procedure, computed elsewhere. The values are in files."""

    __tablename__ = "feature_sets"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    # What results call the encoder.
    name: Mapped[str]
    width: Mapped[int]
    pretrained_on: Mapped[str | None]
    # For each procedure's name, the key of its pictures at the import, and a digest of its values.
    contents: Mapped[dict[str, Any]]
    # Of the name and all values. It names the files, and is stored with each run on them.
    digest: Mapped[str]

    @property
    def summary(self) -> str:
        return (
            f"{self.name} has {self.width:,} features a second for {len(self.contents)} procedures."
        )


class HeldOut(Base):
    """Says that a run has answered for every second of a procedure. The answers are in a file."""

    __tablename__ = "held_out"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    fold: Mapped[int | None]
    # Labelled seconds by true phase and answer. The last column counts those without an answer.
    counts: Mapped[list[Any]] = mapped_column(deferred=True)


class Prediction(Base):
    """A run's answer on an item, derived from its probabilities for every held-out second."""

    __tablename__ = "predictions"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    prompt: Mapped[str] = mapped_column(primary_key=True, default=PHASE, server_default=PHASE)
    # From 1. None for an external run.
    fold: Mapped[int | None]
    # None where the model abstained, which counts as wrong.
    answer: Mapped[str | None]
    # Of the answer. None where an external table gave labels only.
    probability: Mapped[float | None]


class Verdict(StrEnum):
    """What an asked model's reply amounts to. All but an answer count as wrong."""

    ANSWERED = auto()
    ABSTAINED = auto()
    UNUSABLE = auto()  # it is not exactly one of the options
    CUT_OFF = auto()  # the server ended it early, at its limit of tokens or by a filter


class Reply(Base):
    """What an asked model said to one prompt about one item. Each has its `Prediction`."""

    __tablename__ = "replies"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    prompt: Mapped[str] = mapped_column(primary_key=True)
    # Digests of the procedure's pictures, and of the prompt's text with the model's settings. The
    # reply holds for as long as both do.
    pictures_key: Mapped[str]
    request_key: Mapped[str]
    text: Mapped[str]
    verdict: Mapped[Verdict]
    # The model that the server said had replied, which may be more exact than the one asked for.
    served_by: Mapped[str | None]
    received_at: Mapped[datetime]
