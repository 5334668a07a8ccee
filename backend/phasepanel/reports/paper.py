"""The report on A4 paper, for Word and LaTeX: columns' widths, and which pages lie sideways."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise
from math import ceil
from pathlib import Path

import matplotlib as mpl
from fontTools.agl import toUnicode
from rich.cells import cell_len

from phasepanel.reports.content import Table
from phasepanel.reports.document import SUPPLEMENT, Printed, Results
from phasepanel.reports.grid import Column, Grid

PAGE_MM = 210, 297
MARGIN_MM = 18
UPRIGHT_PT, SIDEWAYS_PT = ((side - 2 * MARGIN_MM) * 72 / 25.4 for side in PAGE_MM)
# Leaves room for a heading and a caption on the figure's page.
FIGURE_HEIGHT_PT = 580
TABLE_FONT_PT = 8
CELL_PADDING_PT = 3
# Sets text off from the numbers to its left.
INDENT_PT = 4
# A longer word may be broken anywhere.
LONGEST_WORD = 22
# A table of no more lines than this stays on one page.
KEPT_LINES = 24
# The fewest rows, on average, that are worth a sub-heading.
_ROWS_PER_SUBHEADING = 3
_WORD = re.compile(rf"[^ \n]{{1,{LONGEST_WORD}}}")


@dataclass(frozen=True)
class Panel:
    """Columns that fit the page together. `least_pt` is the narrowest that they can be printed.

    `subheadings` are keyed by the row above which they stand.
    """

    grid: Grid
    shares: Sequence[float]
    width_pt: float
    least_pt: float
    lines: int
    subheadings: Mapping[int, str]

    @property
    def breaks(self) -> set[int]:
        """The rows that may begin a new page. Rows under one name stay together, if they fit."""
        if self.lines <= KEPT_LINES:
            return set()
        first = self.grid.columns[0].cells
        starts = [*self.subheadings] or [n for n, cell in enumerate(first) if not cell.repeats]
        found = {*starts}
        for start, end in pairwise([*starts, len(first)]):
            found.update(range(start + 2, end) if end - start > KEPT_LINES else [])
        return found - {0, 1, len(first) - 1}

    @property
    def sideways(self) -> bool:
        return self.least_pt > UPRIGHT_PT


@dataclass(frozen=True)
class Title:
    """The heading of a section, or at level 0 of the supplement."""

    text: str
    level: int


def pages(results: Results) -> list[tuple[bool, list[Title | Printed]]]:
    """The report in stretches of upright (False) and sideways (True) pages."""
    items: list[tuple[bool, Title | Printed]] = []
    late = False
    for section in results.sections:
        titles = [Title(SUPPLEMENT, 0)] * (section.in_supplement and not late)
        titles.append(Title(section.title, 1))
        late = section.in_supplement
        for block in section.blocks:
            turned = isinstance(block, Table) and any(p.sideways for p in panels(results, block))
            items += [(turned, item) for item in (*titles, block)]
            titles = []
    return [(turned, [item for _, item in own]) for turned, own in groupby(items, lambda i: i[0])]


def panels(results: Results, table: Table) -> list[Panel]:
    """The table in one piece or, if too wide for a sideways page, in several with its stubs."""
    grid = results.grids[table.name]
    texts = [[results.plain(c.words) + c.mark for c in own.cells] for own in grid.columns]
    needs = [_needs(column, own) for column, own in zip(grid.columns, texts, strict=True)]
    lifted = _lifted(grid, [need[2] for need in needs])
    subheadings = {
        n: "; ".join(f"{grid.columns[i].field.label}: {texts[i][n]}" for i in range(lifted))
        for n, row in enumerate(grid.rows)
        if lifted and not row[lifted - 1].repeats
    }
    grid = replace(grid, columns=grid.columns[lifted:], stubs=grid.stubs - lifted)
    texts, needs = texts[lifted:], needs[lifted:]
    for spanner, span in grid.spanners:
        lacking = max(
            0, _widest(_WORD.findall(spanner), bold=True) - sum(needs[i][0] for i in span)
        )
        for i in span:
            needs[i] = tuple(width + lacking / len(span) for width in needs[i])
        least, *others = needs[span.start]  # Room permitting, a gap parts it from the last.
        needs[span.start] = (least, *(width + 8 * bool(spanner) for width in others))
    pieces = list(_pieces(grid, [need[0] for need in needs]))
    turned = any(sum(needs[i][0] for i in piece) > UPRIGHT_PT for piece in pieces)
    found = []
    for piece in pieces:
        widths = _widths([needs[i] for i in piece], SIDEWAYS_PT if turned else UPRIGHT_PT)
        heights = (
            [sum(ceil(_widest([line]) / width) for line in text.split("\n")) for text in texts[i]]
            for i, width in zip(piece, widths, strict=True)
        )
        found.append(
            Panel(
                replace(grid, columns=[grid.columns[i] for i in piece]),
                [width / sum(widths) for width in widths],
                sum(widths),
                sum(needs[i][0] for i in piece),
                sum(map(max, zip(*heights, strict=True))) + len(subheadings),
                subheadings,
            )
        )
    return found


def _lifted(grid: Grid, widths: Sequence[float]) -> int:
    """How many of the first columns become sub-headings, to give a crowded table their room."""
    for i, column in enumerate(grid.columns[: grid.stubs - 1]):
        names = sum(not cell.repeats for cell in column.cells)
        if sum(widths[i:]) <= UPRIGHT_PT or names * _ROWS_PER_SUBHEADING > len(column.cells):
            return i
    return max(grid.stubs - 1, 0)


def _pieces(grid: Grid, least: Sequence[float]) -> Iterator[list[int]]:
    """The columns of each piece. Those under one spanning heading stay together if they can."""
    stubs = list(range(grid.stubs))
    room = SIDEWAYS_PT - sum(least[: grid.stubs])
    piece: list[int] = []
    for _, span in grid.spanners or [("", range(len(least)))]:
        own = [i for i in span if i >= grid.stubs]
        for unit in [own] if sum(least[i] for i in own) <= room else [[i] for i in own]:
            if piece and sum(least[i] for i in piece + unit) > room:
                yield stubs + piece
                piece = []
            piece += unit
    yield stubs + piece


def _needs(column: Column, texts: Sequence[str]) -> tuple[float, ...]:
    """Widths from least to best: no word is broken, no number, no cell, and no heading."""
    label = column.field.label
    words = (word for text in texts for word in _WORD.findall(text))
    whole = _widest([line for text in texts for line in text.split("\n")])
    # Long text in a sliver of a column would run down the page.
    readable = 0 if column.field.is_number else min(whole / 3, 100)
    least = max(_widest(list(words)), _widest(_WORD.findall(label), bold=True), readable)
    cells = max(least, whole)
    numbers = cells if column.field.is_number else max(least, min(cells, 80))
    steps = least, numbers, cells, max(cells, _widest([label], bold=True))
    return tuple(width + INDENT_PT * column.follows_number for width in steps)


def _widths(needs: Sequence[Sequence[float]], room: float) -> Sequence[float]:
    """The best widths that the room allows. A narrow table gets some air, but not the page."""
    widths, *steps = zip(*needs, strict=True)
    for wider in steps:
        if sum(wider) > room:
            share = max(0, room - sum(widths)) / max(1, sum(wider) - sum(widths))
            return [a + share * (b - a) for a, b in zip(widths, wider, strict=True)]
        widths = wider
    wanted = max(sum(widths) + 16 * len(widths), 0.6 * room)
    spare = (room if wanted > 0.75 * room else wanted) - sum(widths)
    return [width + spare / len(widths) for width in widths]


def _widest(texts: Sequence[str], *, bold: bool = False) -> float:
    """The width in points of a column that holds each of the texts on one line."""
    known = _letter_widths(bold=bold)
    ems = (sum(known.get(c) or max(cell_len(c) / 2, 0.8) for c in text) for text in set(texts))
    return max(ems, default=0) * TABLE_FONT_PT + 2 * CELL_PADDING_PT + 1.5


@cache
def _letter_widths(*, bold: bool) -> dict[str, float]:
    """Helvetica's, which Arial shares, in units of the font's size."""
    path = Path(mpl.get_data_path(), f"fonts/pdfcorefonts/Helvetica{'-Bold' * bold}.afm")
    letters = re.findall(r"; WX (\d+) ; N (\w+) ;", path.read_text("ascii"))
    widths = {toUnicode(name): int(width) / 1000 for width, name in letters}
    return widths | {"\xa0": widths[" "]}
