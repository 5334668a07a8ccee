"""Tests between conditions and between sets of readers, as rows of a table."""

from collections.abc import Callable, Sequence
from statistics import fmean

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Row, count, fixed, p_value, percent
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.contrasts import Contrast
from phasepanel.stats.means import Mean
from phasepanel.stats.trials import caveat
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
    row |= {"test": contrast.test, "statistic": statistic, "p": result.p}
    return row | (with_caveat(result, readers=len(first)) if isinstance(result, Estimate) else {})


def estimate_row(estimate: Estimate | Unavailable, *, readers: int, bound: float = 1) -> Row:
    """An estimate's interval and test, or the reason why it has none."""
    if isinstance(estimate, Unavailable):
        return {"p": None, "remark": estimate.reason}
    low, high = estimate.interval(bound=bound)
    row = {"low": low, "high": high, "test": estimate.test, "p": estimate.p}
    return row | with_caveat(estimate, readers=readers)


def with_caveat(estimate: Estimate, *, readers: int) -> Row:
    """The remark of a row whose test rests on very few readers or procedures."""
    return {"remark": text} if (text := caveat(estimate, readers=readers)) else {}


def mean_row(key: str, found: Mean) -> Row:
    return {
        key: found.mean,
        f"{key}_low": found.low,
        f"{key}_high": found.high,
        f"{key}_n": found.n,
    }


def mean_field(label: str, key: str, show: Callable[[float], str] = percent) -> Field:
    """The column that shows a `mean_row`."""
    return Field(label, f"{key} {key}_low {key}_high", show)


def uncertainty(data: StudyData) -> str:
    """How standard errors were found, to end a sentence."""
    if not data.is_crossed:
        return "clustered by reader and by procedure"
    if len(data.analysed) == 1:
        return "taken over the one reader's procedures"
    return "found by the Obuchowski–Rockette method with Hillis's degrees of freedom"


def corrected(rows: Sequence[Row], correction: Correction) -> list[Row]:
    adjusted = correction([row["p"] for row in rows])
    return [row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)]


def none_tested(rows: Sequence[Row]) -> bool:
    """Whether a table of tests has only reasons why there are none, and is not worth printing."""
    return all(row["p"] is None for row in rows)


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
    if data.is_crossed:
        return (
            "Every reader read every procedure, so these are two-sided t tests of B − A. Within "
            f"readers, they are {uncertainty(data)}. Between readers, they are clustered by reader "
            "and by procedure."
        )
    if data.shares_procedures:
        return (
            "Readers share procedures, which rank tests cannot allow for, so these are two-sided "
            "t tests of B minus A, clustered by reader and by procedure."
        )
    return (
        "Two-sided, on per-participant values, and exact with ties unless marked asymptotic. The "
        "statistic is the rank sum of B's gains (Wilcoxon), or A's U (Mann–Whitney)."
    )
