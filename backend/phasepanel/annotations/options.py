"""How to read annotation files: the options that `annotations`, `import` and `score` share."""

import codecs
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from phasepanel.annotations.declared import About, declared_options
from phasepanel.annotations.option_names import option
from phasepanel.errors import UserError


class Unit(StrEnum):
    SECONDS = "seconds"
    MILLISECONDS = "milliseconds"
    MINUTES = "minutes"
    FRAMES = "frames"


class Shape(StrEnum):
    SPANS = "spans"
    FRAMES = "frames"
    CHANGES = "changes"


class Decimal(StrEnum):
    POINT = "point"
    COMMA = "comma"


class Separator(StrEnum):
    TAB = "tab"
    SEMICOLON = "semicolon"
    COMMA = "comma"
    BAR = "bar"
    SPACE = "space"


class Ends(StrEnum):
    INCLUDED = "included"
    EXCLUDED = "excluded"


class AnswerColumn(NamedTuple):
    """The column of a model's answers if the user named it, and the option that names it."""

    column: str | None
    option: str


def _column(label: str, holds: str) -> About:
    return About(label, f"The column that holds {holds}: its name, or its number from 1.")


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """How to read annotation files. An option that is None is worked out from the file.

    Each field with an `About` is a command-line option, a key of the REST API's import request and
    a control of the import form.
    """

    fps: Annotated[
        Fraction | None,
        About(
            "Frames per second",
            "The rate at which frames were counted, such as 25 or 29.97. With it, bare whole "
            "numbers are frames.",
        ),
    ] = None
    unit: Annotated[
        Unit | None, About("Unit", "The unit of plain numbers, whatever the header says.")
    ] = None
    first_frame: Annotated[int, About("First frame", "The number of the video's first frame.")] = 0
    ends: Annotated[
        Ends | None, About("Ends", "Whether a span includes the frame or second given as its end.")
    ] = None
    encoding: Annotated[
        str | None,
        About("Encoding", "The encoding of text that is not Unicode, such as windows-1250."),
    ] = None
    separator: Annotated[
        Separator | None,
        About("Separator", "What stands between the cells of an annotation table."),
    ] = None
    decimal: Annotated[
        Decimal | None, About("Decimal mark", "Settles whether 1,234 is about one or over 1000.")
    ] = None
    shape: Annotated[Shape | None, About("Shape", "What one row of a table stands for.")] = None
    video_column: Annotated[str | None, _column("Video column", "the video's name")] = None
    label_column: Annotated[str | None, _column("Label column", "the label")] = None
    start_column: Annotated[str | None, _column("Start column", "the start, or the only time")] = (
        None
    )
    end_column: Annotated[str | None, _column("End column", "the end")] = None
    annotator_column: Annotated[str | None, _column("Annotator column", "the annotator")] = None
    tier: Annotated[str | None, About("Tier", "The tier, track or sheet to read.")] = None
    label_names: Annotated[
        Path | None, About("Table of label names", "A table that gives each label's id a name.")
    ] = None
    file_pattern: Annotated[
        str | None,
        About("File pattern", "Which files of a folder to read: '*-phase.txt', '{id}_v2.csv'."),
    ] = None
    video_pattern: Annotated[
        str | None,
        About("Video pattern", "The video's name, made from the annotation's id: 'case_{id}'."),
    ] = None
    annotator: Annotated[
        str | None, About("Annotator", "Where there are several annotators, the one to use.")
    ] = None
    majority: Annotated[
        bool, About("Majority", "With several annotators, use the time on which most agree.")
    ] = False
    partial: Annotated[
        bool, About("Partial", "Confirm that only part of each video is covered.")
    ] = False
    whole_parts: Annotated[
        bool,
        About("Whole parts", "Confirm that no part file of a recording is missing or cut short."),
    ] = False
    answers: AnswerColumn | None = None
    """Set where the files hold a model's predictions, so that the truth beside them is not read."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise UserError(
                    f"{option('encoding')} needs a name such as windows-1250, windows-1251, "
                    f"shift-jis or utf-8, not {self.encoding!r}."
                ) from None
        if self.annotator is not None and self.majority:
            raise UserError(
                f"{option('annotator')} and {option('majority')} exclude each other. "
                "Give one of them."
            )
        if self.video_pattern is not None and self.video_pattern.count("{id}") != 1:
            raise UserError(f"{option('video_pattern')} needs {{id}} once, as in 'case_{{id}}'.")
        if any((self.file_pattern or "").count(part) > 1 for part in ("{id}", "{annotator}")):
            raise UserError(
                f"{option('file_pattern')} may hold {{id}} and {{annotator}} only once each."
            )


READ_OPTIONS = declared_options(ReadOptions)


def read_options_from(given: dict[str, Any]) -> ReadOptions:
    """The options from the values that a user gave, among which the frame rate is still text."""
    if given["fps"] is not None:
        given = given | {"fps": parse_rate(given["fps"])}
    return ReadOptions(**given)


def parse_rate(text: str) -> Fraction:
    """The rate in text such as `25` or `30000/1001`. `29.97` gives the exact broadcast rate."""
    try:
        top, _, bottom = text.replace(",", ".").partition("/")
        rate = Fraction(float(top) / float(bottom or 1)).limit_denominator(100_000)
    except (ValueError, ZeroDivisionError, OverflowError):
        rate = Fraction(0)
    if not Fraction(1, 1000) <= rate <= 1000:
        raise UserError(f"{text!r} is no frame rate. Give one such as 25, 29.97 or 30000/1001.")
    broadcast = (Fraction(whole * 1000, 1001) for whole in (24, 30, 60, 120))
    return next((exact for exact in broadcast if abs(exact - rate) < 0.005), rate)


def rate_text(rate: Fraction) -> str:
    return f"{float(rate):.5g}"
