"""Text measured in the figures' fonts, and made to fit the room that it has."""

import re
from collections.abc import Iterable
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from phasepanel.reports.charts import fonts
from phasepanel.reports.charts.style import LINE_IN, TEXT_PT
from phasepanel.reports.document import printable


def width_of(*texts: str, bold: bool = False) -> float:
    """The widest line of the texts, in inches."""
    return max((_width(line, bold) for text in texts for line in text.split("\n")), default=0)


def height_of(texts: Iterable[str]) -> float:
    """The tallest of the texts, in inches. An empty one takes no room."""
    return LINE_IN * max((text.count("\n") + 1 for text in texts if text), default=0)


def fit(text: str, width_in: float, *, lines: int = 2, bold: bool = False) -> str:
    """Each line of the text, broken into at most so many of this width.

    One that is too long loses its middle, since like names often differ only at their end.
    """
    return "\n".join(_fitted(line, width_in, lines, bold) for line in printable(text).split("\n"))


def signed(mean: float, interval: tuple[float, float] | None) -> str:
    """A difference in points, with its interval if it has one."""
    ends = " ({:+z.1f} to {:+z.1f})".format(*interval) if interval else ""
    return f"{mean:+z.1f}{ends}".replace("-", "−")


def _fitted(text: str, width_in: float, lines: int, bold: bool) -> str:
    if _width(text, bold) <= width_in:
        return text
    kept = min(len(text), int(len(text) * lines * width_in / _width(text, bold)) + 2)
    found = _broken(text, width_in, bold)
    while len(found) > lines and kept > 2:
        kept -= 1
        end = max(1, kept * 2 // 5)
        found = _broken(f"{text[: kept - end].rstrip()}…{text[-end:].lstrip()}", width_in, bold)
    return "\n".join(found)


def _broken(text: str, width_in: float, bold: bool) -> list[str]:
    """Broken at spaces, and inside a word that is wider than a line, as Japanese sentences are."""
    lines = [""]
    for word in re.findall("[^ ]+ *", text):
        for piece in word if _width(word.rstrip(), bold) > width_in else [word]:
            if lines[-1] and _width((lines[-1] + piece).rstrip(), bold) > width_in:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _width(line: str, bold: bool) -> float:
    """Without kerning and ligatures, which only make a line narrower."""
    return sum(_advance(letter, bold) for letter in line)


@lru_cache(4096)
def _advance(letter: str, bold: bool) -> float:
    fonts.register()
    font = FontProperties(family=fonts.FAMILIES, size=TEXT_PT, weight="bold" if bold else "normal")
    # Between two bars, since a letter by itself is measured without the space around it.
    around, bars = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return float(around - bars) / 72
