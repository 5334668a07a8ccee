"""Screening stimuli for scenes from outside the body and for text: the task and its result."""

from pathlib import Path
from typing import Literal

from phasepanel_spec.message import Message

# Part of the digest of whatever was screened. Raise it when the detectors would judge otherwise.
SCREENING_VERSION = 1


class StimulusFile(Message):
    """A still or a snippet, exactly as participants will get it."""

    # Unique within the task. It changes whenever the file's content does.
    key: str
    procedure: str
    # Files with the same procedure and item end on the same frame, and have the same crop and
    # masks: the still is the last frame of each snippet, and a shorter snippet ends a longer one.
    item: str
    path: Path
    kind: Literal["still", "snippet"]
    # False if it was screened before, and only shows what the study's pictures look like.
    judged: bool = True


class Screen(Message):
    """Look for scenes and text in some of a study's stimuli. It lists all of them that are cut."""

    task: Literal["screen"] = "screen"
    stimuli: list[StimulusFile]
    # A folder of this study's own, made if missing. It holds features of pictures, no picture and
    # no text, and may be deleted at any time. What no listed stimulus needs is removed from it.
    cache: Path
    # The file that docs/screening-method.md names, or its folder. None downloads it.
    weights: Path | None = None


class Rectangle(Message):
    """Part of a stimulus, in fractions of its width and height from the top left corner."""

    x: float
    y: float
    width: float
    height: float


class Finding(Message):
    """A stretch of one stimulus that a person should look at. In a still, all times are 0."""

    kind: Literal["scene", "text"]
    # In seconds from the start of the stimulus. A snippet's last frame is its item's second.
    start_s: float
    end_s: float
    # The frame that shows it best.
    frame_s: float
    # From 0 to 1, and higher when it is more certain. It compares only within a kind.
    score: float
    # For text: where it is throughout the stretch, with a margin, so that it serves as a mask.
    rectangle: Rectangle | None = None


class Screened(Message):
    """The findings of every judged stimulus, by its key. A clean one has an empty list."""

    findings: dict[str, list[Finding]]
