"""The two sides of a scoring: the annotations and the predictions, read and matched."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from phasepanel.annotations.fit import Pairing
from phasepanel.annotations.naming import Names
from phasepanel.annotations.option_names import flag, option, option_values
from phasepanel.annotations.options import AnswerColumn, ReadOptions, Unit, rate_text
from phasepanel.annotations.problems import Findings, quoted
from phasepanel.annotations.read import read_annotations
from phasepanel.annotations.resolve import Resolved, resolve_all
from phasepanel.annotations.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, kw_only=True)
class PredictionOptions:
    """How the predictions are read otherwise than the annotations. None means alike."""

    column: str | None = None
    fps: Fraction | None = None
    unit: Unit | None = None
    first_frame: int | None = None

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        return replace(
            options,
            annotator=None,
            answers=AnswerColumn(self.column, "prediction_column"),
            fps=self.fps or options.fps,
            unit=self.unit or options.unit,
            first_frame=options.first_frame if self.first_frame is None else self.first_frame,
        )


def read_sides(
    truth: Path, predictions: Path, options: ReadOptions, own: PredictionOptions, findings: Findings
) -> tuple[dict[str, Resolved], dict[str, Resolved]]:
    """The true and the predicted timelines by procedure, with their labels spelled alike."""
    for_model = own.applied_to(options)
    if truth == predictions:  # In one table that holds both sides, the label column is the truth.
        for_model = replace(for_model, label_column=None)
    sides = (
        read_annotations([truth], options, findings),
        read_annotations([predictions], for_model, findings),
    )
    if own.column and not options.label_column and sides[0] and sides[0] == sides[1]:
        findings.problems.append(
            f"Both sides were read from column {quoted(own.column)}, or from a copy of it. Name "
            f"the column of true labels with {option('label_column')}."
        )
    elif sides[0] and sides[0] == sides[1]:
        findings.warnings.append(
            "Both sides were read from the same files and give the same labels. If the "
            f"predictions are in another column, name it with {flag('prediction_column')}."
        )
    vocabulary = Vocabulary.as_written([*sides[0], *sides[1]])
    true = resolve_all(sides[0], vocabulary, options, findings)
    predicted = resolve_all(sides[1], vocabulary, for_model, findings)
    return true, predicted


def pair_names(
    true: dict[str, Resolved], predicted: dict[str, Resolved], findings: Findings
) -> dict[str, str]:
    """For each annotated procedure that has predictions, its name on their side."""
    names = Names(predicted)
    pairs = {name: other for name in true if (other := names.find(name))}
    if not pairs and len(true) == len(predicted) == 1:
        pairs = dict(zip(true, predicted, strict=True))
        findings.warnings += [
            f"{b} was taken as the predictions for {a}." for a, b in pairs.items()
        ]
    for lacking, left_out in (
        ("predictions", true.keys() - pairs.keys()),
        ("annotations", predicted.keys() - pairs.values()),
    ):
        if left_out:
            findings.warnings.append(f"Left out, without {lacking}: {', '.join(sorted(left_out))}.")
    if not pairs:
        findings.problems.append(
            "No procedure has both annotations and predictions. Name them alike, or use "
            f"{option('video_pattern')}."
        )
    return pairs


def other_rates(true: Resolved, predicted: Resolved) -> str | None:
    """Advice, where the sides differ in length just as two frame rates would make them."""

    def rates(side: Resolved, other: Resolved) -> list[str]:
        if other.used[0].is_open:
            return []
        pairing = Pairing(side.used[0], last_known_s(other), side.used[0].per_second())
        return [rate_text(rate) for rate in pairing.exact_rates()]

    own_flag, now = flag("prediction_fps"), rate_text(predicted.used[0].per_second())
    readings = [f"{own_flag} {rate}" for rate in rates(predicted, true)]
    readings += [f"{option_values(fps=rate)} {own_flag} {now}" for rate in rates(true, predicted)]
    if not readings:
        return None
    return (
        f"They end together with {' or with '.join(readings)}. If the rates are right as they "
        f"are, confirm that with {own_flag} {now}."
    )


def reaches(name: str, true: Resolved, predicted: Resolved) -> str:
    """The start of a message that says how far each side goes."""
    return (
        f"{name}: the annotations reach {last_known_s(true):.0f} s and the predictions "
        f"{last_known_s(predicted):.0f} s"
    )


def last_known_s(side: Resolved) -> float:
    """A span without an end is known to hold for its first second."""
    ends = (s.start_s + 1 if math.isinf(s.end_s) else s.end_s for s in side.written)
    return max(ends, default=0)
