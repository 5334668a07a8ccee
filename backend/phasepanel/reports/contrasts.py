"""Tests between conditions and between sets of readers, as rows of a table."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Row, count, p_value, percent, points
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.contrasts import Contrast
from phasepanel.stats.corrections import bonferroni, holm, holm_levels
from phasepanel.stats.jackknife import Pooled
from phasepanel.stats.means import Mean
from phasepanel.stats.trials import caveat
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Interval

Correction = Callable[[Sequence[float | None]], list[float | None]]
CorrectionName = Literal["Bonferroni", "Holm"]

CORRECTED_INTERVAL = Field("Corrected CI", "corrected_interval")
DIFFERENCE = Field("Difference, points (95% CI)", "difference low high", points)
_CLUSTERED = "clustered by participant and by procedure"
JACKKNIFE = "by the jackknife over procedures and participants"
RANKS_DECIDE = (
    "The interval is that of the mean difference, and p is from ranks. Here only one of them shows "
    "a difference, and p decides."
)


class Tested(NamedTuple):
    """A test, and the columns that say what was tested. No difference can exceed `bound`."""

    names: Row
    contrast: Contrast
    bound: float = 1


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
        return row | dict.fromkeys(("test", "statistic", "p")) | {"remark": result.reason}
    statistic = result.mean / result.se if isinstance(result, Estimate) else result.statistic
    row |= {"test": contrast.test, "statistic": statistic, "p": result.p}
    if isinstance(result, Estimate):
        return row | with_caveat(result, readers=len(first))
    is_at_odds = "low" in row and (row["low"] * row["high"] > 0) != (result.p < 0.05)
    return row | ({"remark": RANKS_DECIDE} if is_at_odds else {})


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


def pooled_row(key: str, found: Pooled | Unavailable) -> Row:
    if isinstance(found, Unavailable):
        return {key: None, "remark": found.reason}
    return {key: found.value, f"{key}_low": found.low, f"{key}_high": found.high}


def mean_field(label: str, key: str, show: Callable[[float], str] = percent) -> Field:
    """The column that shows a `mean_row` or a `pooled_row`."""
    return Field(label, f"{key} {key}_low {key}_high", show)


def share_field(name: str, key: str) -> Field:
    """The same for a share, under a heading with its unit."""
    return mean_field(f"{name}, % (95% CI)", key)


def uncertainty(data: StudyData) -> str:
    """How standard errors were found, to end a sentence."""
    if not data.is_crossed:
        return _CLUSTERED
    if len(data.analysed) == 1:
        return "taken over the one participant's procedures"
    return "found by the Obuchowski–Rockette method with Hillis's degrees of freedom"


def corrected(rows: Sequence[Row], correction: Correction) -> list[Row]:
    adjusted = correction([row["p"] for row in rows])
    return [row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)]


def corrected_family(
    family: Sequence[Tested], correction: CorrectionName, *, alpha: float
) -> list[Row]:
    """Each test's row, with its corrected p and the interval at the level at which it was made."""
    rows = [each.names | as_row(each.contrast, bound=each.bound) for each in family]
    rows = corrected(rows, holm if correction == "Holm" else bonferroni)
    levels = holm_levels([row["p"] for row in rows], alpha)
    for row, (_, contrast, bound), step in zip(rows, family, levels, strict=True):
        if step is None or not isinstance(contrast.estimate, Estimate):
            continue
        level = 1 - (step if correction == "Holm" else alpha / len(rows))
        low, high = contrast.estimate.interval(level, bound=bound)
        ends = Interval(level, low, high, limits=(0,), is_share=bound == 1)
        row |= {f"corrected_{key}": getattr(ends, key) for key in ("level", "low", "high")}
        row["corrected_interval"] = f"{ends.ends} ({ends.percent})"
        # Only a rank test can be at odds with it.
        if (low * high > 0) != (row["p_adjusted"] < alpha):
            row["remark"] = RANKS_DECIDE
    return rows


def none_tested(rows: Sequence[Row]) -> bool:
    """Whether a table of tests has only reasons why there are none, and is not worth printing."""
    return all(row["p"] is None for row in rows)


def result_fields(correction: str) -> list[Field]:
    return [
        Field("Test", "test"),
        Field("p", "p", p_value),
        Field(f"p, {correction}", "p_adjusted", p_value),
    ]


def side_fields(show: Callable[[float], str]) -> list[Field]:
    """Two sides' numbers of participants, their means, and the difference between those."""
    is_share = show == percent
    return [
        Field("n, A v B", "n_first n_second", count, form="{} v {}"),
        Field("A" + ", %" * is_share, "mean_first", show),
        Field("B" + ", %" * is_share, "mean_second", show),
        Field(
            f"B − A{', points' * is_share} (95% CI)",
            "difference low high",
            points if is_share else show,
        ),
    ]


def choice_of_test(data: StudyData) -> str:
    uncorrected = " Intervals are not corrected."
    if data.is_crossed:
        return (
            "Every participant read every procedure, so these are two-sided t tests. Within "
            f"participants, they are {uncertainty(data)}. Between participants, they are "
            f"{_CLUSTERED}.{uncorrected}"
        )
    if data.shares_procedures:
        return (
            "Participants share procedures, which rank tests cannot allow for, so these are "
            f"two-sided t tests, {_CLUSTERED}.{uncorrected}"
        )
    return (
        "Two-sided rank tests on participants' means: Wilcoxon's within participants, and Mann and "
        f"Whitney's between them.{uncorrected}"
    )


def how_tested(data: StudyData, rows: Sequence[Row]) -> str:
    """The same for the rows of a `corrected_family`, naming only what those rows have."""
    words = choice_of_test(data).removesuffix(" Intervals are not corrected.")
    tests = {row["test"] for row in rows if row["p"] is not None}
    if not (data.is_crossed or data.shares_procedures) and len(tests) == 1:
        words = f"Two-sided {tests.pop()} tests on participants' means."
    level = " The corrected interval is at the level at which the corrected test was made."
    return words + level * any("corrected_interval" in row for row in rows)
