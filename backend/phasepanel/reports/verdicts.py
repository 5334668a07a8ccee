"""A verdict as a sentence and as a table's columns, with the intervals that it follows from."""

from math import isclose

from phasepanel.reports.content import Field, Row, p_value, points
from phasepanel.reports.prose import Format, Prose, Value, Words, say
from phasepanel.stats.verdicts import Interval, Verdict

NOT_TESTABLE = "not testable"
SEES_MORE = "This model sees more of the video than these participants did."

# A row's `conclusion` is its caller's to give: it names the side that was better.
CONCLUSION = Field("Verdict", "conclusion")
DIFFER = Field("Corrected CI and p", "differ_test")
VERDICT_FIELDS = [
    CONCLUSION,
    Field("Corrected CI, difference", "differ_interval"),
    Field("Corrected p, difference", "p_differ", p_value),
    Field("Corrected CI, equivalence", "equivalent_interval"),
    Field("Corrected p, equivalence", "p_equivalent", p_value),
]


def verdict_row(verdict: Verdict) -> Row:
    row = {key: getattr(verdict, key) for key in ("p_differ", "p_equivalent", "finding")}
    for name, each in (("differ", verdict.differ), ("equivalent", verdict.equivalent)):
        row |= {f"{name}_{key}": getattr(each, key) for key in ("level", "low", "high")}
        row[f"{name}_interval"] = f"{each.ends} ({each.percent})"
        p = p_value(row[f"p_{name}"])
        row[f"{name}_test"] = f"{row[f'{name}_interval']}, p{'=' * p[0].isdigit()}{p}"
    return row


def verdict_note(margin_points: float, family: Words) -> Prose:
    """Sentences on how to read those columns. `family` is as in `6 primary comparisons`."""
    return say(
        "Equivalence is two one-sided tests within {margin} points. Each p is Holm-corrected over "
        "the {family}, and each corrected interval is at the level at which its test was made: the "
        "sides differ if the first excludes zero, and are equivalent if the second lies within the "
        "margin. The 95% interval is not corrected.",
        margin=Value(margin_points),
        family=family,
    )


_AHEAD = "{people} were {side} accurate than {model}"
_DIFFER = "{differ}, which excludes zero"
_WITHIN = "{equivalent}, which lies within ±{margin}"
# For each finding, the claim and the intervals that it rests on.
_WORDING = {
    "different": (_AHEAD, _DIFFER),
    "equivalent": ("{people} and {model} were equivalent within {margin} points", _WITHIN),
    "different but equivalent": (
        _AHEAD + ", but by less than {margin} points",
        f"{_DIFFER}, and {_WITHIN}",
    ),
    "inconclusive": (
        "The comparison of {people} with {model} is inconclusive, since neither a difference nor "
        "equivalence was shown",
        "{differ}, which includes zero, and {equivalent}, which reaches beyond ±{margin}",
    ),
}


def interval_words(each: Interval, prefix: str, at: tuple[str, int]) -> Prose:
    """As in "99% CI +1.0 to +9.0". Its numbers are in the row `at`, under keys with the prefix."""
    level = Value(each.level, Format(f".{each.level_digits}g", 100), (*at, f"{prefix}level"))
    show = Format(f"+.{each.decimals}f", 100)
    return say(
        "{level}% CI {low} to {high}",
        level="95" if each.level == 0.95 else level,
        low=Value(each.low, show, (*at, f"{prefix}low")),
        high=Value(each.high, show, (*at, f"{prefix}high")),
    )


def verdict_sentence(verdict: Verdict, people: str, model: str, at: tuple[str, int]) -> Prose:
    """On people's accuracy minus a model's. `at` is the table and the row that hold its numbers.

    The intervals that the finding rests on come before the 95% interval.
    """
    claim, tested = _WORDING[verdict.finding]
    is_said = any(
        f"{{{name}}}" in tested and isclose(getattr(verdict, name).level, verdict.usual.level)
        for name in ("differ", "equivalent")
    )
    return say(
        claim
        + " ({size} points; as tested, "
        + tested
        + "; uncorrected {usual}" * (not is_said)
        + ").",
        people=people,
        model=model,
        side=verdict.ahead("more", "less") or "",
        margin=Value(verdict.margin, Format("g", 100)),
        size=Value(verdict.estimate.mean, points, (*at, "difference")),
        differ=interval_words(verdict.differ, "differ_", at),
        equivalent=interval_words(verdict.equivalent, "equivalent_", at),
        usual=interval_words(verdict.usual, "", at),
    )


def plain(words: Prose) -> str:
    """The text of a sentence that has only words and numbers, for a table's cell."""
    return "".join(p.show(p.value) if isinstance(p, Value) else str(p) for p in words.parts)
