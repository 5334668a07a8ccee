"""Do two sides differ, and are they equivalent? Two questions, answered separately."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from phasepanel.stats.clustered import Estimate
from phasepanel.stats.corrections import holm, holm_levels
from phasepanel.stats.unavailable import Unavailable

Finding = Literal["different", "equivalent", "different but equivalent", "inconclusive"]

_MOST_DECIMALS = 12


@dataclass(frozen=True, slots=True)
class Interval:
    """The interval at the level at which a test was made, so that it shows the test's result."""

    level: float
    low: float
    high: float
    # The values that the test holds the ends against: zero, or both margins.
    limits: tuple[float, ...]
    # A share is shown in points. Anything else is shown as it is, with a further decimal.
    is_share: bool = True

    @property
    def _scale(self) -> int:
        return 100 if self.is_share else 1

    @property
    def level_digits(self) -> int:
        """The significant digits that its level needs in percent, as in 99.17."""
        return 4 if self.level < 0.9999 else 6

    @property
    def decimals(self) -> int:
        """The fewest decimals with which no end is rounded onto a limit."""
        scale, least = self._scale, 1 if self.is_share else 2
        pairs = [(scale * end, scale * at) for end in (self.low, self.high) for at in self.limits]

        def keeps_sides(digits: int) -> bool:
            sides = ((end - at, round(end, digits) - round(at, 9)) for end, at in pairs)
            return all(true * shown > 0 or not true for true, shown in sides)

        return next(filter(keeps_sides, range(least, _MOST_DECIMALS)), _MOST_DECIMALS)

    @property
    def percent(self) -> str:
        return f"{100 * self.level:.{self.level_digits}g}%"

    @property
    def ends(self) -> str:
        both = (f"{self._scale * end:+.{self.decimals}f}" for end in (self.low, self.high))
        return " to ".join(both).replace("-", "−")


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether two sides differ, and whether they are equivalent, in one comparison of a family.

    The p values are Holm-corrected. The sides differ if `differ` excludes zero, and are equivalent
    if `equivalent` lies within the margin. The estimate and the margin are fractions.
    """

    estimate: Estimate
    margin: float
    p_differ: float
    p_equivalent: float
    finding: Finding
    differ: Interval
    equivalent: Interval
    # The 95% interval.
    usual: Interval

    def ahead(self, first: str, second: str) -> str | None:
        """The side that was shown to be better. The estimate is the first minus the second."""
        if not self.finding.startswith("different"):
            return None
        return first if self.estimate.mean > 0 else second

    def in_short(self, first_ahead: str, second_ahead: str) -> str:
        """A few words for a table. They start with one of these if the sides differ."""
        within = ", within the margin" * (self.finding == "different but equivalent")
        return (self.ahead(first_ahead, second_ahead) or self.finding) + within


def verdicts(
    family: Sequence[Estimate | Unavailable],
    *,
    margin: float,
    alpha: float = 0.05,
    bound: float = 1,
) -> list[Verdict | Unavailable]:
    """Judge estimates of a difference, correcting each question over the whole family.

    No difference can exceed `bound`, where intervals are cut off.
    """
    estimates = [member if isinstance(member, Estimate) else None for member in family]
    differ = _corrected([e.p if e else None for e in estimates], alpha)
    equivalent = _corrected([e.p_equivalent(margin) if e else None for e in estimates], alpha)
    results: list[Verdict | Unavailable] = []
    for position, member in enumerate(family):
        if isinstance(member, Unavailable):
            results.append(member)
            continue
        (p_differ, two_sided), (p_equivalent, one_sided) = differ[position], equivalent[position]
        results.append(
            Verdict(
                member,
                margin,
                p_differ,
                p_equivalent,
                _finding(differ=p_differ < alpha, equivalent=p_equivalent < alpha),
                _interval(member, 1 - two_sided, bound, 0),
                _interval(member, 1 - 2 * one_sided, bound, -margin, margin),
                _interval(member, 0.95, bound, 0),
            )
        )
    return results


def _corrected(ps: Sequence[float | None], alpha: float) -> dict[int, tuple[float, float]]:
    """By position, each computed test's corrected p and the level that its own p had to pass."""
    both = enumerate(zip(holm(ps), holm_levels(ps, alpha), strict=True))
    return {i: (p, level) for i, (p, level) in both if p is not None and level is not None}


def _interval(estimate: Estimate, level: float, bound: float, *limits: float) -> Interval:
    return Interval(level, *estimate.interval(level, bound=bound), limits)


def _finding(*, differ: bool, equivalent: bool) -> Finding:
    if differ:
        return "different but equivalent" if equivalent else "different"
    return "equivalent" if equivalent else "inconclusive"
