"""What a statistic gives in place of a number that the data cannot support."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Unavailable:
    """Stands for a statistic that could not be computed.

    The reason is a sentence, fit to stand in a report where the result would have been.
    """

    reason: str
