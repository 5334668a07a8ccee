"""Telling readers of the results that a model may have seen the study's recordings."""

from collections.abc import Iterable

from phasepanel.analysis.runs import RunRow


def pretraining_notices(runs: Iterable[RunRow]) -> list[tuple[str, str]]:
    """A stamp and a text for each different warning, with the runs that it is about."""
    titles: dict[tuple[str, str], list[str]] = {}
    for run in runs:
        if run.pretraining_warning:
            stamp = "Pretraining may overlap" if run.pretrained_on else "Pretraining unknown"
            titles.setdefault((stamp, run.pretraining_warning), []).append(run.title)
    by_stamp: dict[str, list[str]] = {}
    for (stamp, warning), own in titles.items():
        by_stamp.setdefault(stamp, []).append(f"{', '.join(own)}: {warning}")
    return [(stamp, " ".join(texts)) for stamp, texts in by_stamp.items()]
