"""A trial as plain values, whether it comes from a study or from someone's table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from phasepanel.stats.contrasts import Contrast, Values, contrast, values_by_cell

Value = str | float

ALONE, ASSISTED = "alone", "assisted"


class PlainTrial(NamedTuple):
    """One answer by one reader. An answer of None is an abstention, which counts as wrong."""

    reader: str
    is_model: bool
    group: str | None
    procedure: str
    item: str
    condition: str | None
    prompt: str | None
    round: str | None
    answer: Value | None
    reference: Value | None
    # The model's answer that the reader was shown.
    suggestion: Value | None = None

    @property
    def key(self) -> tuple[str, str]:
        """What tells its item from all others, also where each procedure numbers its own."""
        return self.procedure, self.item

    @property
    def score(self) -> int:
        return int(self.answer == self.reference)

    @property
    def error(self) -> float | None:
        """How far a number lies from its reference. Labels and abstentions have no distance."""
        if isinstance(self.answer, float) and isinstance(self.reference, float):
            return abs(self.answer - self.reference)
        return None


Sides = tuple[Sequence[PlainTrial], Sequence[PlainTrial]]


def matched(
    first: Sequence[PlainTrial], second: Sequence[PlainTrial]
) -> list[tuple[PlainTrial, PlainTrial]]:
    """The pairs in which one reader answered one item on both sides."""
    earlier = {(t.reader, t.key): t for t in first}
    return [(earlier[t.reader, t.key], t) for t in second if (t.reader, t.key) in earlier]


def complete(first: Sequence[PlainTrial], second: Sequence[PlainTrial]) -> Sides:
    """Both sides without the answers that lack their pair. Separate arms stay as they are."""
    if pairs := matched(first, second):
        return [before for before, _ in pairs], [after for _, after in pairs]
    return first, second


def accuracy_contrast(
    first: Sequence[PlainTrial], second: Sequence[PlainTrial], *, shared: bool
) -> Contrast:
    """The second side's accuracy against the first's. `shared` says if readers share procedures."""
    return contrast(_scores(first), _scores(second), shared=shared)


def _scores(trials: Iterable[PlainTrial]) -> Values:
    return values_by_cell((t.reader, t.procedure, t.score) for t in trials)
