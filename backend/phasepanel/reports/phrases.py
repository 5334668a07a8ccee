"""Counts, ranges, dates and lists in words, with their numbers typed."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from phasepanel.reports.content import fixed
from phasepanel.reports.prose import Format, Prose, Value, Words, joined, say

_MONTHS = "January February March April May June July August September October November December"


def some(n: int, noun: str) -> Prose:
    """A count with its noun: "1 item" or "17 items"."""
    return say("{n} {noun}", n=n, noun=noun + "s" * (n != 1))


def out_of(n: int, whole: int, noun: str) -> Prose:
    """Part of a count: "3 of 5 procedures", or "all 5 procedures"."""
    return say("all {of}" if n == whole > 1 else "{n} of {of}", n=n, of=some(whole, noun))


def was(n: int) -> str:
    return "was" if n == 1 else "were"


def exactly(number: float, *, scale: int = 1) -> Value:
    """A setting with all its digits, and never with an exponent."""
    exponent = (Decimal(repr(number)) * scale).normalize().as_tuple().exponent
    return Value(number, fixed(max(-int(exponent), 0), scale=scale))


def share(fraction: float) -> Prose:
    """A setting that is a fraction, in percent."""
    return say("{share}%", share=exactly(round(fraction, 6), scale=100))


def between(numbers: Iterable[float], show: Format | None = None) -> Prose:
    """The lowest and the highest, as in "3–9". Just one if they print alike."""
    ordered = sorted(numbers)
    ends = [Value(n, show) if show else exactly(n) for n in (ordered[0], ordered[-1])]
    return joined({end.show(end.value): end for end in ends}.values(), "–")


def date(moment: datetime) -> Prose:
    """The day in English, whatever the machine's locale."""
    month, year = _MONTHS.split()[moment.month - 1], Value(moment.year, Format(".0f"))
    return say("{day} {month} {year}", day=moment.day, month=month, year=year)


def listed(pieces: Iterable[Words], last: str = "and") -> Prose:
    """The pieces that are not empty, as in "a, b and c"."""
    own = [piece for piece in pieces if piece]
    return joined([joined(own[:-1], ", "), *own[-1:]], f" {last} ")


def quoted(text: str) -> str:
    """A user's text in quotation marks, on one line."""
    return f"“{' '.join(text.split())}”"
