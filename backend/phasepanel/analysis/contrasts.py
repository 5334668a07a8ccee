"""Tests between a study's conditions, and between sets of its readers."""

from collections.abc import Sequence

from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.stats import contrasts
from phasepanel.stats.contrasts import Contrast, Values

# The field of a trial that each measure is the mean of.
_FIELDS = {"accuracy": "score", "confidence": "confidence"}


def paired(data: StudyData, first: Sequence[Reader], second: Sequence[Reader]) -> Contrast:
    """Compare the accuracy of the participants who are on both sides."""
    return contrasts.paired(_values(first), _values(second), shared=data.shares_procedures)


def unpaired(
    data: StudyData, first: Sequence[Reader], second: Sequence[Reader], measure: str = "accuracy"
) -> Contrast:
    """Compare different participants on their accuracy or their confidence."""
    sides = _values(first, measure), _values(second, measure)
    return contrasts.unpaired(*sides, shared=data.shares_procedures)


def between_conditions(data: StudyData, group: str, first: str, second: str) -> Contrast:
    """Compare a group's accuracy under two conditions, paired where its readers met both."""
    sides = (_values(data.readers(group, condition)) for condition in (first, second))
    return contrasts.contrast(*sides, shared=data.shares_procedures)


def _values(readers: Sequence[Reader], measure: str = "accuracy") -> Values:
    trials = (trial for reader in readers for trial in reader.trials)
    return contrasts.values_by_cell(
        (trial.reader, trial.procedure, getattr(trial, _FIELDS[measure])) for trial in trials
    )
