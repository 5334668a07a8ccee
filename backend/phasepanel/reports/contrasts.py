"""Tests between conditions and between sets of readers, as rows of a table."""

from collections.abc import Callable, Sequence
from statistics import fmean

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Row, count, fixed, p_value
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.contrasts import Contrast
from phasepanel.stats.unavailable import Unavailable

Correction = Callable[[Sequence[float | None]], list[float | None]]


def as_row(contrast: Contrast, *, bound: float = 1) -> Row:
    """No difference in the measure can exceed `bound`."""
    first, second, result = contrast.first, contrast.second, contrast.result
    row: Row = {
        "n_first": len(first),
        "n_second": len(second),
        "mean_first": fmean(first) if first else None,
        "mean_second": fmean(second) if second else None,
        "difference": contrast.difference,
    }
    if isinstance(contrast.estimate, Estimate):
        row["low"], row["high"] = contrast.estimate.interval(bound=bound)
    if isinstance(result, Unavailable):
        return row | {"p": None, "remark": result.reason}
    statistic = result.mean / result.se if isinstance(result, Estimate) else result.statistic
    return row | {"test": contrast.test, "statistic": statistic, "p": result.p}


def corrected(rows: Sequence[Row], correction: Correction) -> list[Row]:
    adjusted = correction([row["p"] for row in rows])
    return [row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)]


def result_fields(correction: str) -> list[Field]:
    return [
        Field("Test", "test"),
        Field("Statistic", "statistic", fixed(1)),
        Field("p", "p", p_value),
        Field(f"p, {correction}", "p_adjusted", p_value),
    ]


def side_fields(show: Callable[[float], str]) -> list[Field]:
    return [
        Field("n (A)", "n_first", count),
        Field("n (B)", "n_second", count),
        Field("Mean (A)", "mean_first", show),
        Field("Mean (B)", "mean_second", show),
        Field("B − A (95% CI)", "difference low high", show),
    ]


def choice_of_test(data: StudyData) -> str:
    if data.shares_procedures:
        return (
            "Readers share procedures, which rank tests cannot allow for, so these are two-sided "
            "t tests of B minus A, clustered by reader and by procedure."
        )
    return (
        "Two-sided, on per-participant values, and exact with ties unless marked asymptotic. The "
        "statistic is the rank sum of B's gains (Wilcoxon), or A's U (Mann–Whitney)."
    )
