"""Do people and a model differ, and are they equivalent? Two questions, answered separately."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from phasepanel.stats.clustered import Estimate
from phasepanel.stats.corrections import holm
from phasepanel.stats.unavailable import Unavailable

Finding = Literal["different", "equivalent", "different but equivalent", "inconclusive"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether people and a model differ, and whether they are equivalent, in one comparison.

    The p values are Holm-corrected. The estimate and the margin are fractions.
    """

    estimate: Estimate
    margin: float
    p_differ: float
    p_equivalent: float
    finding: Finding

    def in_words(self, people: str, model: str) -> str:
        low, high = (100 * end for end in self.estimate.interval())
        size = f"{100 * self.estimate.mean:+.1f} points, 95% CI {low:+.1f} to {high:+.1f}"
        size = size.replace("-", "−")
        margin = f"{100 * self.margin:g} points"
        ahead = (
            f"{people} were {'more' if self.estimate.mean > 0 else 'less'} accurate than {model}"
        )
        return {
            "different": f"{ahead} ({size}).",
            "equivalent": f"{people} and {model} were equivalent within {margin} ({size}).",
            "different but equivalent": f"{ahead}, but by less than {margin} ({size}).",
            "inconclusive": (
                f"{people} against {model} is inconclusive: the corrected tests show neither a "
                f"difference nor equivalence within {margin} ({size})."
            ),
        }[self.finding]


def verdicts(
    family: Sequence[Estimate | Unavailable], *, margin: float, alpha: float = 0.05
) -> list[Verdict | Unavailable]:
    """Judge estimates of people minus model, correcting each question over the whole family."""
    estimates = [member if isinstance(member, Estimate) else None for member in family]
    differ = holm([e.p if e else None for e in estimates])
    equivalent = holm([e.p_equivalent(margin) if e else None for e in estimates])
    results: list[Verdict | Unavailable] = []
    for member, p_differ, p_equivalent in zip(family, differ, equivalent, strict=True):
        if isinstance(member, Unavailable):
            results.append(member)
            continue
        assert p_differ is not None
        assert p_equivalent is not None
        finding = _finding(differ=p_differ < alpha, equivalent=p_equivalent < alpha)
        results.append(Verdict(member, margin, p_differ, p_equivalent, finding))
    return results


def _finding(*, differ: bool, equivalent: bool) -> Finding:
    if differ:
        return "different but equivalent" if equivalent else "different"
    return "equivalent" if equivalent else "inconclusive"
