"""Any predictions against any annotations, on every labelled second."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from phasepanel.annotations.option_names import flag, option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings, quoted
from phasepanel.annotations.resolve import Resolved
from phasepanel.annotations.spans import clipped
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError
from phasepanel.operations.sides import (
    PredictionOptions,
    last_known_s,
    other_rates,
    pair_names,
    reaches,
    read_sides,
)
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
    f1_macro: float
    f1_macro_video_mean: float
    jaccard: float
    jaccard_video_mean: float
    spread: float | None


@dataclass(frozen=True, slots=True)
class Scorecard:
    pooled: Score
    videos: dict[str, Score]
    phases: list[metrics.PhaseScores]


_ALIKE = PredictionOptions()


def score_files(
    *,
    truth: Path,
    predictions: Path,
    options: ReadOptions,
    findings: Findings,
    own: PredictionOptions = _ALIKE,
) -> Scorecard | None:
    """The scores, or None where `findings` has problems."""
    true, predicted = read_sides(truth, predictions, options, own, findings)
    if findings.problems:
        return None
    labels = _labels(true, predicted, findings)
    matrices = {}
    for name, other in pair_names(true, predicted, findings).items():
        try:
            if own.fps is None and (rates := other_rates(true[name], predicted[other])):
                raise UserError(f"{reaches(name, true[name], predicted[other])}. {rates}")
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
    overall = replace(
        _score(pooled),
        accuracy_video_mean=fmean(video.accuracy for video in videos.values()),
        f1_macro_video_mean=fmean(video.f1_macro for video in videos.values()),
        jaccard_video_mean=fmean(video.jaccard for video in videos.values()),
    )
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


def _confusion(
    name: str,
    true: Resolved,
    predicted: Resolved,
    labels: tuple[str, ...],
    options: ReadOptions,
    findings: Findings,
) -> metrics.Confusion:
    true_end_s, predicted_end_s = (last_known_s(side) for side in (true, predicted))
    is_open = any(math.isinf(span.end_s) for span in true.written)
    end_s = max(true_end_s, predicted_end_s) if is_open else true_end_s
    misfit = reaches(name, true, predicted)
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


def _score(matrix: metrics.Confusion) -> Score:
    scores, spread = metrics.scores(matrix), metrics.spread(matrix)
    assert not isinstance(scores, Unavailable)
    return Score(
        seconds=scores.n,
        accuracy=scores.accuracy,
        accuracy_video_mean=scores.accuracy,
        balanced_accuracy=scores.balanced_accuracy,
        f1_weighted=scores.f1_weighted,
        f1_macro=scores.f1_macro,
        f1_macro_video_mean=scores.f1_macro,
        jaccard=scores.jaccard,
        jaccard_video_mean=scores.jaccard,
        spread=None if isinstance(spread, Unavailable) else spread,
    )
