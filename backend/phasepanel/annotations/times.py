"""Times as people and programs write them."""

import re
import unicodedata
from collections.abc import Iterable

from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Decimal
from phasepanel.annotations.problems import quoted
from phasepanel.errors import UserError

_LARGEST = 1e12
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d{1,2})(?:[.,](\d+))?", re.ASCII)
_WORDS = re.compile(
    r"(?:(\d+)h)?(?:(\d+)(?:min|m|'))?(?:(\d+(?:\.\d+)?)(?:sec|s|\"|''))?", re.ASCII
)
_PLAIN = re.compile(r"\+?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?", re.ASCII)
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_MARKS = {".": Decimal.POINT, ",": Decimal.COMMA}


def clock_seconds(text: str) -> float | None:
    """`MM:SS`, `HH:MM:SS.fff` or `1h02m03s` in seconds; None for any other text."""
    compact = _normal(text).replace(" ", "")
    if match := _CLOCK.fullmatch(compact):
        hours, minutes, seconds = (int(part or 0) for part in match.groups()[:3])
        if seconds > 59 or (match[1] and minutes > 59):
            raise UserError(f"{quoted(text)} has more than 59 minutes or seconds. Correct it.")
        if hours > 23:
            raise UserError(
                f"{quoted(text)} is more than a day. Spreadsheets turn a typed 59:40 into "
                "59:40:00; write it as 0:59:40."
            )
        return float(f"{hours * 3600 + minutes * 60 + seconds}.{match[4] or 0}")
    if compact and (match := _WORDS.fullmatch(compact)):
        parts = zip(match.groups(), (3600, 60, 1), strict=True)
        return _bounded(text, sum(float(part or 0) * size for part, size in parts))
    return None


def parse_number(text: str, *, decimal: Decimal | None = None, whole: bool = False) -> float:
    """The number in a cell, with either decimal mark and any grouping of thousands.

    `decimal` settles `1,234`; so does `whole`, for numbers that can have no fraction.
    """
    plain = _normal(text)
    if match := _EITHER.fullmatch(plain):
        if decimal is None and not whole and match[1] == ",":
            raise UserError(
                f"{quoted(text)} could be {plain.replace(',', '.')} or {plain.replace(',', '')}. "
                f"Say which mark the file uses, with {option_values(decimal='comma')} or "
                f"{option_values(decimal='point')}."
            )
        is_fraction = _MARKS[match[1]] == (decimal or (None if whole else Decimal.POINT))
        plain = plain if is_fraction else plain.replace(match[1], "")
    elif match := _GROUPED.fullmatch(plain):
        plain = plain.replace(match[1], "")
    if not _PLAIN.fullmatch(plain):
        raise UserError(
            f"{quoted(text)} is not a time. Write the time since the video's start as a number, "
            "MM:SS or HH:MM:SS.fff."
        )
    value = _bounded(text, float(plain.replace(",", ".")))
    if whole and not value.is_integer():
        raise UserError(
            f"{quoted(text)} is not a whole frame number. Correct it, or give the unit "
            f"with {option('unit')}."
        )
    return value


def decimal_mark(texts: Iterable[str]) -> Decimal | None:
    """The mark that these numbers show beyond doubt, if they agree on one."""
    found = set()
    for text in map(_normal, texts):
        if _EITHER.fullmatch(text):
            continue
        if match := _GROUPED.fullmatch(text):
            found.add(match[2] or {".": ",", ",": "."}.get(match[1]))
        elif _PLAIN.fullmatch(text):
            found.update(_MARKS.keys() & set(text))
    marks = [mark for sign, mark in _MARKS.items() if sign in found]
    return marks[0] if len(marks) == 1 else None


def is_clock(text: str) -> bool:
    compact = _normal(text).replace(" ", "")
    return bool(compact and (_CLOCK.fullmatch(compact) or _WORDS.fullmatch(compact)))


def is_time(text: str) -> bool:
    plain = _normal(text)
    return bool(_PLAIN.fullmatch(plain) or _GROUPED.fullmatch(plain)) or is_clock(text)


def _normal(text: str) -> str:
    # No time is longer, and the cut keeps the patterns quick on any cell.
    return unicodedata.normalize("NFKC", text).lower() if len(text) <= 40 else "?"


def _bounded(text: str, value: float) -> float:
    if value > _LARGEST:
        raise UserError(f"{quoted(text)} is too large. Write the time since the video's start.")
    return value
