"""Prompts: what a reader is asked about each stimulus.

Each kind is one class, which checks an answer and scores it. Answers and references are stored as
text, under the prompt's key.
"""

from dataclasses import dataclass
from typing import Any

from phasepanel.errors import UserError

PHASE, CONFIDENCE = "phase", "confidence"
YES, NO = "yes", "no"

Point = tuple[float, float]
"""A place on the stimulus, as fractions of its width and height from the top left."""


@dataclass(frozen=True)
class Choice:
    """One of several options. An option's key is what is stored; a phase's key is its name."""

    key: str
    options: tuple[str, ...]

    def stored(self, value: object) -> str:
        """The text to store for an answer as the browser sends it. Raises if it is no answer."""
        if not isinstance(value, str) or value not in self.options:
            raise UserError(f"The answer is not one of this study's options for the {self.key}.")
        return value

    @staticmethod
    def is_correct(answer: Any, reference: Any) -> Any:
        """The one definition of "correct". Given two SQL columns, it gives the SQL condition."""
        return answer == reference

    @classmethod
    def score(cls, answer: str | None, reference: str) -> int:
        """1 if the answer is correct, else 0. None is an abstention, which counts as wrong."""
        return int(cls.is_correct(answer, reference))


@dataclass(frozen=True)
class YesNo(Choice):
    """A choice that also has a sensitivity and a specificity."""

    options: tuple[str, ...] = (YES, NO)


@dataclass(frozen=True)
class Scale:
    """A whole number from `lowest` to `highest`."""

    key: str
    lowest: int
    highest: int

    def stored(self, value: object) -> str:
        if type(value) is not int or not self.lowest <= value <= self.highest:
            raise UserError(f"The {self.key} must be from {self.lowest} to {self.highest}.")
        return str(value)

    def score(self, answer: str | None, reference: str) -> int | None:
        """How far the answer lies from the reference. An abstention has no distance."""
        return None if answer is None else abs(int(answer) - int(reference))


@dataclass(frozen=True)
class Points:
    """Up to `most` places on the still, or on a snippet's last frame. They have no score."""

    key: str
    most: int

    def stored(self, value: object) -> str:
        """Such as `0.412,0.500 0.700,0.125`, from a list of pairs of fractions."""
        points = value if isinstance(value, list) else []
        if not 1 <= len(points) <= self.most or not all(map(_is_point, points)):
            raise UserError(f"The {self.key} must be 1 to {self.most} points on the picture.")
        return as_text(points)

    @staticmethod
    def places(answer: str) -> list[Point]:
        """The points in a stored answer."""
        return [(float(x), float(y)) for x, y in (pair.split(",") for pair in answer.split())]


def as_text(value: object) -> str:
    """How an answer of any kind is stored. Unlike a prompt's `stored`, this checks nothing."""
    if isinstance(value, list):
        return " ".join(",".join(f"{part:z.3f}" for part in point) for point in value)
    return str(value)


def _is_point(value: object) -> bool:
    parts = value if isinstance(value, list) else []
    return len(parts) == 2 and all(type(part) in (int, float) and 0 <= part <= 1 for part in parts)


Prompt = Choice | Scale | Points
