"""What a procedure's stimuli show, in a form that tells whether someone has seen as much. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Self

from phasepanel.hashing import digest, inputs_key
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of
from phasepanel.studies.definition.document import Definition
from phasepanel.video.recording import WHOLE, Recording, Rect
from phasepanel_spec.screening import SCREENING_VERSION

Stored = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Picture:
    """All that decides what the stimuli of a given second show."""

    recording: Recording
    # That of the longest stimulus. The shorter ones and the still are its last frames.
    length_s: int

    @classmethod
    def of(cls, procedure: Procedure, definition: Definition) -> Self:
        return cls(recording_of(procedure, definition), definition.lengths_s[-1])

    @cached_property
    def view(self) -> str:
        """A digest of the recording, its crop and its eye, without the masks."""
        return replace(self.recording, masks=()).key

    @cached_property
    def masks(self) -> list[list[float]]:
        """As they are stored: sorted, since their order does not show."""
        return sorted([*map(float, astuple(mask))] for mask in set(self.recording.masks))

    @cached_property
    def key(self) -> str:
        return digest(self.view, self.masks, self.length_s)

    def key_at(self, second: int) -> str:
        """What the detectors' record of an item is kept under."""
        return inputs_key(SCREENING_VERSION, self.key, second)

    def shows_no_more_than(self, view: str, masks: Stored) -> bool:
        """Whether this is the picture of that view and those masks, but for further masks."""
        return view == self.view and all(list(mask) in self.masks for mask in masks)

    def before_crop(self, shown: Rect) -> Rect:
        """A part of a stimulus, in the fractions of the uncropped picture that masks use."""
        crop = self.recording.crop or WHOLE
        return Rect(
            crop.x + shown.x * crop.width,
            crop.y + shown.y * crop.height,
            shown.width * crop.width,
            shown.height * crop.height,
        )


def shared(one: Rect, other: Rect) -> float:
    """The area that two rectangles have in common."""
    width = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    height = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return max(width, 0) * max(height, 0)


def likeness(one: Rect, other: Rect) -> float:
    """Intersection over union: 1 for equal rectangles, and 0 for those that do not meet."""
    common = shared(one, other)
    return common and common / (one.width * one.height + other.width * other.height - common)


def covers(outer: Rect, inner: Rect, *, slack: float = 0) -> bool:
    """Whether `inner` reaches no further than `slack` beyond any edge of `outer`."""
    overhangs = (
        outer.x - inner.x,
        outer.y - inner.y,
        inner.x + inner.width - outer.x - outer.width,
        inner.y + inner.height - outer.y - outer.height,
    )
    return max(overhangs) <= slack + 1e-9


def around(rectangles: Iterable[Rect], *, margin: float = 0) -> Rect:
    """The least rectangle that holds them all and the margin, as far as the picture goes."""
    edges = [(one.x, one.y, one.x + one.width, one.y + one.height) for one in rectangles]
    lefts, tops, rights, bottoms = zip(*edges, strict=True)
    left, top = (round(max(min(starts) - margin, 0), 4) for starts in (lefts, tops))
    right, bottom = (round(min(max(ends) + margin, 1), 4) for ends in (rights, bottoms))
    return Rect(left, top, round(right - left, 4), round(bottom - top, 4))
