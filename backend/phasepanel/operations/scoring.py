"""Any predictions against any annotations, on every labelled second."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from statistics import fmean

from phasepanel.annotations.fit import Pairing
from phasepanel.annotations.naming import Names
from phasepanel.annotations.option_names import flag, option, option_values
from phasepanel.annotations.options import AnswerColumn, ReadOptions, Unit, rate_text
from phasepanel.annotations.problems import Findings, quoted
from phasepanel.annotations.read import read_annotations
from phasepanel.annotations.resolve import Resolved, resolve_all
from phasepanel.annotations.spans import clipped
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.errors import UserError
from phasepanel.runs.abstentions import ABSTENTIONS
from phasepanel.stats import metrics
from phasepanel.stats.unavailable import Unavailable
from phasepanel.timeline import Timeline

_MAX_SECONDS = 1_000_000
_MAX_LABELS = 500


@dataclass(frozen=True, slots=True)
class Score:
    seconds: int
    accuracy: float
    accuracy_video_mean: float
    balanced_accuracy: float
    f1_weighted: float
    spread: float | None


@dataclass(frozen=True, slots=True)
class Scorecard:
    pooled: Score
    videos: dict[str, Score]
    phases: list[metrics.PhaseScores]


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


_ALIKE = PredictionOptions()


def score_files(
    *,
    truth: Path,
    predictions: Path,
    options: ReadOptions,
    findings: Findings,
    own: PredictionOptions = _ALIKE,
) -> Scorecard | None:
    """None where `findings` has problems."""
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
    vocabulary = Vocabulary.as_written([*sides[0], *sides[1]])
    true = resolve_all(sides[0], vocabulary, options, findings)
    predicted = resolve_all(sides[1], vocabulary, for_model, findings)
    if findings.problems:
        return None
    labels = _labels(true, predicted, findings)
    matrices = {}
    for name, other in _pairs(true, predicted, findings).items():
        try:
            if own.fps is None and (rates := _other_rates(true[name], predicted[other])):
                raise UserError(f"{_reaches(name, true[name], predicted[other])}. {rates}")
            matrix = _confusion(name, true[name], predicted[other], labels, options, findings)
        except UserError as error:
            findings.problems.append(str(error))
        else:
            matrices[name] = matrix
    if findings.problems:
        return None
    counts = sum(matrix.counts for matrix in matrices.values())
    undecided = sum(matrix.undecided for matrix in matrices.values())
    pooled = metrics.Confusion(labels, counts, undecided)  # type: ignore[arg-type]
    videos = {name: _score(matrix) for name, matrix in matrices.items()}
    mean = fmean(video.accuracy for video in videos.values())
    overall = replace(_score(pooled), accuracy_video_mean=mean)
    return Scorecard(overall, videos, metrics.phase_scores(pooled))


def _labels(
    truth: dict[str, Resolved], predictions: dict[str, Resolved], findings: Findings
) -> tuple[str, ...]:
    """The labels of both sides. An abstention is none, unless the annotations use that word."""
    true, predicted = (
        {span.label for found in side.values() for span in found.timeline.segments}
        for side in (truth, predictions)
    )
    predicted = {
        label for label in predicted if label in true or identity(label) not in ABSTENTIONS
    }
    if predicted and not true & predicted:
        first, second = (", ".join(map(quoted, sorted(side)[:3])) for side in (true, predicted))
        raise UserError(
            f"The annotations ({first}) and the predictions ({second}) have no label in common. "
            f"Give ids their names with {option('label_names')}."
        )
    if len(true | predicted) > _MAX_LABELS:
        raise UserError(
            f"There are over {_MAX_LABELS} different labels. Check {option('label_column')}."
        )
    if strange := predicted - true:
        only, never = (", ".join(map(quoted, sorted(s)[:20])) for s in (strange, true - predicted))
        findings.warnings.append(
            f"Only predicted, and so always wrong: {only}. Never predicted: {never or 'none'}. "
            "Check that both sides name and number the phases alike."
        )
    return tuple(sorted(true | predicted))


def _other_rates(true: Resolved, predicted: Resolved) -> str | None:
    """Advice, where the sides differ in length just as two frame rates would make them."""

    def rates(side: Resolved, other: Resolved) -> list[str]:
        if other.used[0].is_open:
            return []
        pairing = Pairing(side.used[0], _last_known_s(other), side.used[0].per_second())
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


def _reaches(name: str, true: Resolved, predicted: Resolved) -> str:
    return (
        f"{name}: the annotations reach {_last_known_s(true):.0f} s and the predictions "
        f"{_last_known_s(predicted):.0f} s"
    )


def _pairs(
    true: dict[str, Resolved], predicted: dict[str, Resolved], findings: Findings
) -> dict[str, str]:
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


def _confusion(
    name: str,
    true: Resolved,
    predicted: Resolved,
    labels: tuple[str, ...],
    options: ReadOptions,
    findings: Findings,
) -> metrics.Confusion:
    true_end_s, predicted_end_s = (_last_known_s(side) for side in (true, predicted))
    is_open = any(math.isinf(span.end_s) for span in true.written)
    end_s = max(true_end_s, predicted_end_s) if is_open else true_end_s
    misfit = _reaches(name, true, predicted)
    if end_s > _MAX_SECONDS:
        raise UserError(
            f"{misfit}, longer than any recording. Check {option('unit')} and {option('fps')}."
        )
    both = (_by_second(side.timeline, math.ceil(end_s)) for side in (true, predicted))
    seconds = [(phase, answer) for phase, answer in zip(*both, strict=True) if phase is not None]
    missing = sum(answer is None for _, answer in seconds)
    if not options.partial and (missing > 0.1 * len(seconds) or predicted_end_s > 2 * true_end_s):
        raise UserError(
            f"{misfit}; {missing} of {len(seconds)} labelled seconds have no prediction. Check "
            f"{option('unit')} and {option('fps')}, which the predictions may have of their own "
            f"({flag('prediction_unit')}, {flag('prediction_fps')}), or score only the seconds "
            f"that both cover with {option('partial')}."
        )
    if options.partial:
        seconds = [(phase, answer) for phase, answer in seconds if answer is not None]
    if missing:
        fate = "were left out" if options.partial else "count as wrong"
        findings.warnings.append(f"{name}: {missing} seconds have no prediction, and {fate}.")
    if not seconds:
        raise UserError(f"{misfit}, and no second has both. Leave this procedure out.")
    known = set(labels)
    answers = [answer if answer in known else None for _, answer in seconds]
    if abstained := answers.count(None) - (0 if options.partial else missing):
        findings.warnings.append(
            f"{name}: the model gave no answer on {abstained} seconds, which count as wrong."
        )
    return metrics.confusion((phase for phase, _ in seconds), answers, labels)


def _by_second(timeline: Timeline, seconds: int) -> list[str | None]:
    layers = (tuple(clipped(spans, seconds)) for spans in (timeline.segments, timeline.excluded))
    return Timeline(*layers).phases_by_second(seconds)


def _last_known_s(side: Resolved) -> float:
    """A span without an end is known to hold for its first second."""
    ends = (s.start_s + 1 if math.isinf(s.end_s) else s.end_s for s in side.written)
    return max(ends, default=0)


def _score(matrix: metrics.Confusion) -> Score:
    scores, spread = metrics.scores(matrix), metrics.spread(matrix)
    assert not isinstance(scores, Unavailable)
    return Score(
        seconds=scores.n,
        accuracy=scores.accuracy,
        accuracy_video_mean=scores.accuracy,
        balanced_accuracy=scores.balanced_accuracy,
        f1_weighted=scores.f1_weighted,
        spread=None if isinstance(spread, Unavailable) else spread,
    )
