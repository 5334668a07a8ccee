"""How runs were trained here. Each fact is from a run's record, or from `phasepanel_spec`."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from phasepanel.analysis.runs import RunRow
from phasepanel.reports.phrases import between, exactly, listed, share, some
from phasepanel.reports.prose import Gap, Prose, Words, joined, say
from phasepanel.reports.sections.methods.sources import Source
from phasepanel.runs.models import Run
from phasepanel.runs.scores import RunScores
from phasepanel.runs.settings import RunSettings
from phasepanel_spec import augmentation
from phasepanel_spec.events import FoldRecord
from phasepanel_spec.models import LSTM_UNITS, Family, Model, Optimisation, model_named


@dataclass(frozen=True)
class Trained:
    row: RunRow
    run: Run
    scores: RunScores

    @property
    def settings(self) -> RunSettings:
        return self.run.training

    @property
    def model(self) -> Model:
        return model_named(self.run.model)

    @property
    def tunes_trunk(self) -> bool:
        return self.model.tunes_trunk(self.settings.recipe)

    @cached_property
    def records(self) -> list[FoldRecord]:
        """What the training process noted for each fold, where this release can read that."""
        found = []
        for fold in self.run.folds:
            with suppress(ValidationError):
                found.append(FoldRecord.model_validate({**(fold.record or {}), "epochs": []}))
        return found


def model(each: Trained) -> Prose:
    """What the run's network is, and what it sees."""
    sees_s = each.model.sees_s or 0
    heads = {
        Family.LINEAR: "a linear classifier of the single frame",
        Family.LSTM: "an LSTM{lstm} of {units} units over the last {seconds} s, starting from "
        "an empty state",
        Family.TECNO: "TeCNO{tecno}, a causal temporal convolutional network over up to "
        "{seconds} s",
        Family.LONGCONTEXT: "running summaries and a small LSTM{lstm} over the whole operation so "
        "far",
    }
    head = say(
        heads[each.model.family],
        seconds=sees_s,
        units=LSTM_UNITS,
        lstm=Source.LSTM,
        tecno=Source.TECNO,
    )
    sizes = [record.parameters for record in each.records]
    return say(
        "{head}, on {trunk}"
        + " ({size} trained parameters)" * bool(sizes)
        + ", trained on {part} of the training procedures" * (each.row.fraction < 1)
        + ".",
        part=share(each.row.fraction),
        head=head,
        trunk=_trunk(each),
        size=max(sizes, default=0),
    )


def _trunk(each: Trained) -> Prose:
    row = each.row
    if row.on_imported_features:
        return say("imported features of {name}{seen}", name=str(row.trunk), seen=pretraining(row))
    state = "a frozen" if each.settings.recipe == "frozen" else "a fine-tuned"
    if each.model.base(each.settings.recipe):
        state = "the features of the same fold's fine-tuned single-frame"
    is_resnet = re.match(r"resnet\d", str(row.trunk))
    return say(
        "{state} {name} trunk{source}{file}{seen}",
        state=state,
        name=str(row.trunk),
        source=Source.RESNET if is_resnet else "",
        file=f" from the checkpoint {row.trunk_file}" * bool(row.trunk_file),
        seen=pretraining(row),
    )


def pretraining(row: RunRow) -> str:
    """A remark that follows the trunk's name. Empty if there is nothing to say."""
    return f" pretrained on {row.pretrained_on}" * bool(row.pretrained_on)


def paragraphs(runs: Sequence[Trained]) -> list[Prose]:
    """Each step is told once for all runs that took it alike."""
    steps = [[_pictures, _features, _augmentation], [_split, _epochs, head_training, _machine]]
    return [joined(_told_once(runs, step) for step in paragraph) for paragraph in steps]


def _told_once(runs: Sequence[Trained], clause_of: Callable[[Trained], Prose]) -> Prose:
    """A sentence for each different clause, which names its runs unless it holds for them all."""
    titles: dict[Prose, list[str]] = {}
    for each in runs:
        titles.setdefault(clause_of(each), []).append(each.row.title)
    sentences = []
    for clause, own in titles.items():
        if clause and len(own) < len(runs):
            sentences.append(say("For {runs}, {clause}.", runs=listed(own), clause=clause))
        elif clause:
            first, *rest = clause.parts
            assert isinstance(first, str)
            sentences.append(Prose((first[0].upper() + first[1:], *rest, ".")))
    return joined(sentences)


def _pictures(each: Trained) -> Prose:
    settings, trunk = each.settings, each.settings.trunk
    if trunk.imported:
        return say("features were computed elsewhere {gap}", gap=Gap("their preprocessing"))
    colours: Words = "the statistics published with the trunk"
    if settings.recipe == "paper" and settings.normalisation == "computed":
        colours = "the statistics of each fold's training procedures"
    elif trunk.mean:
        mean, sd = (listed(say("{x}", x=exactly(x)) for x in xs) for xs in (trunk.mean, trunk.std))
        colours = say("means of {mean} and SDs of {sd}", mean=mean, sd=sd)
    return say(
        "one frame per second was resized to {side} × {side} pixels, and its colours normalised "
        "with {colours}",
        side=trunk.image_size,
        colours=colours,
    )


def _features(each: Trained) -> Prose:
    clause = "the head was trained on standardised features, without augmentation"
    if each.settings.trunk.int8:
        clause = f"the trunk was quantised, with ranges from synthetic pictures, and {clause}"
    return say(clause) * (not each.tunes_trunk)


def _augmentation(each: Trained) -> Prose:
    if not each.tunes_trunk:
        return Prose()
    if not each.settings.augment_probability:
        return say("there was no augmentation")
    return say(
        "each of these augmentations was applied to a training clip with probability {chance}: "
        "horizontal flip, rotation by up to {degrees}°, Gaussian blur (SD {blur} pixels), a "
        "brightness factor of {brightness}, and erasing a rectangle",
        chance=exactly(each.settings.augment_probability),
        degrees=exactly(each.settings.rotation_degrees),
        blur=between(augmentation.BLUR_SIGMA),
        brightness=between(augmentation.BRIGHTNESS),
    )


def _split(each: Trained) -> Prose:
    row = each.row
    if row.fixed_split:
        sizes = [int(size) for size in row.fixed_split.split("/")]
        uses = ["training", *["validation"] * (len(sizes) == 3), "testing"]
        parts = (say("{n} for {use}", n=n, use=use) for n, use in zip(sizes, uses, strict=True))
        split = say(
            "procedures were split in the order of their names, {parts}", parts=listed(parts)
        )
    else:
        split = say(
            "predictions came from {folds}-fold cross-validation by procedure{grouped}",
            folds=len(each.run.folds) or len(each.scores.by_fold),
            grouped=f" that kept procedures of the same {row.grouped_by} together"
            * bool(row.grouped_by),
        )
    return split + "; a prediction used no later frame, and no training on its own procedure"


def _epochs(each: Trained) -> Prose:
    has_validation = (each.row.fixed_split or "").count("/") == 2
    shares = [each.settings.share_per_epoch(each.model, x.training_seconds) for x in each.records]
    return say(
        "training ran for {epochs} on the labelled seconds, "
        + "each on a random {part} of them or more, " * (min(shares, default=1) < 1)
        + "and the {kept} was kept",
        part=share(math.floor(1000 * min(shares, default=1)) / 1000),
        epochs=some(each.settings.epochs, "epoch"),
        kept="epoch with the best validation accuracy" if has_validation else "last epoch",
    )


def head_training(each: Trained) -> Prose:
    """The loss, optimiser, rates and batches. It follows `phasepanel_ml.learner`."""
    sizes = sorted(record.training_seconds for record in each.records) or [0]
    ways = dict.fromkeys(each.settings.optimisation_of(each.model, size) for size in sizes)
    return joined((_optimisation(each, how) for how in ways), "; in the larger folds, ")


def _optimisation(each: Trained, how: Optimisation) -> Prose:
    settings, clip_s = each.settings, each.model.clip_s
    frames = (each.records[0].settings if each.records else settings).frames_per_batch
    details: list[Words] = [
        say("learning rate {rate}", rate=exactly(round(settings.learning_rate_of(how), 12)))
        + say(" for the head and {rate} for the trunk", rate=exactly(settings.trunk_learning_rate))
        * each.tunes_trunk,
        "cosine decay" * how.cosine_decay,
        say("weight decay {decay}", decay=exactly(how.weight_decay)) * bool(how.weight_decay),
        say("gradient norm clipped at {norm}", norm=exactly(how.largest_gradient_norm or 0))
        * bool(how.largest_gradient_norm),
        say("chrono initialisation{source}", source=Source.CHRONO) * how.spreads_memories,
        say("batches of up to {n} frames", n=max(frames, clip_s))
        if clip_s
        else "one procedure per batch" + " at a randomly varied pace" * how.varies_pace,
    ]
    return say(
        "cross-entropy{weights} was minimised with {optimiser}{source} ({details})",
        weights=" with median-frequency class weights" * how.balances_classes,
        optimiser="AdamW" if how.weight_decay else "Adam",
        source=Source.ADAMW if how.weight_decay else Source.ADAM,
        details=joined(details, ", "),
    )


def _machine(each: Trained) -> Prose:
    def noted(fact: Callable[[FoldRecord], str]) -> Prose:
        return listed(sorted(set(map(fact, each.records))), "or")

    if not each.records:
        return Prose()
    return say(
        "training used PyTorch {torch} on {device}, with "
        + "the trunk in {trunk} and " * (not each.row.on_imported_features)
        + "the head in {head} precision",
        torch=noted(lambda record: record.versions["torch"]),
        device=noted(lambda record: record.device),
        trunk=noted(lambda record: record.precision.trunk),
        head=noted(lambda record: record.precision.head),
    )
