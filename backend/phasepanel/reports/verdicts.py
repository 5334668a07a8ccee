"""A verdict as the columns of a table, with the intervals that it follows from."""

from phasepanel.reports.content import Field, Row, p_value
from phasepanel.stats.verdicts import Verdict

NOT_TESTABLE = "not testable"
SEES_MORE = "This model sees more of the video than these readers did."

# A row's `conclusion` is its caller's to give: it names the side that was better.
VERDICT_FIELDS = [
    Field("Corrected CI, differ", "differ_interval"),
    Field("p, differ", "p_differ", p_value),
    Field("Corrected CI, equivalent", "equivalent_interval"),
    Field("p, equivalent", "p_equivalent", p_value),
    Field("Verdict", "conclusion"),
]


def verdict_row(verdict: Verdict) -> Row:
    row = {key: getattr(verdict, key) for key in ("p_differ", "p_equivalent", "finding")}
    for name, each in (("differ", verdict.differ), ("equivalent", verdict.equivalent)):
        row |= {f"{name}_{key}": getattr(each, key) for key in ("level", "low", "high")}
        row[f"{name}_interval"] = f"{each.ends} ({each.percent})"
    return row


def verdict_note(margin_points: float, family: str) -> str:
    """Sentences on how to read those columns. `family` is as in `6 primary comparisons`."""
    return (
        f"Equivalence is two one-sided tests within {margin_points:g} points. Each p is "
        f"Holm-corrected over the {family}, and each corrected interval is at the level at which "
        "its test was made: the sides differ if the first excludes zero, and are equivalent if the "
        "second lies within the margin. The 95% interval is not corrected."
    )
