"""Prompts: what a reader is asked about each stimulus.

Each kind is one class, which checks an answer and scores it. Answers and references are stored as
text, under the prompt's key.
"""

from dataclasses import dataclass
from typing import Any

from phasepanel.errors import UserError

PHASE, CONFIDENCE = "phase", "confidence"


@dataclass(frozen=True, slots=True)
class Choice:
    """One of several options. An option's key is what is stored; a phase's key is its name."""

    key: str
    options: tuple[str, ...]

    def check(self, value: object) -> None:
        if value not in self.options:
            raise UserError(f"The answer is not one of this study's options for the {self.key}.")

    @staticmethod
    def is_correct(answer: Any, reference: Any) -> Any:
        """The one definition of "correct". Given two SQL columns, it gives the SQL condition."""
        return answer == reference

    @classmethod
    def score(cls, answer: str | None, reference: str) -> int:
        """1 if the answer is correct, else 0. None is an abstention, which counts as wrong."""
        return int(cls.is_correct(answer, reference))


@dataclass(frozen=True, slots=True)
class Scale:
    """A whole number from `lowest` to `highest`."""

    key: str
    lowest: int
    highest: int

    def check(self, value: object) -> None:
        if not isinstance(value, int) or not self.lowest <= value <= self.highest:
            raise UserError(f"The {self.key} must be from {self.lowest} to {self.highest}.")

    def score(self, answer: str | None, reference: str) -> int | None:
        """How far the answer lies from the reference. An abstention has no distance."""
        return None if answer is None else abs(int(answer) - int(reference))


Prompt = Choice | Scale
