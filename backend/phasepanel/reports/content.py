"""What a report is made of. One value feeds the page, the CSV, the LaTeX and the JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, ClassVar

from phasepanel.stats.unavailable import Unavailable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]
NO_VALUE = "–"


def fixed(digits: int, *, scale: float = 1, sign: str = "") -> Callable[[float], str]:
    # "z" keeps a value that rounds to zero from showing as -0.0.
    return lambda value: f"{scale * value:{sign}z,.{digits}f}".replace("-", "−")


count = fixed(0)
percent = fixed(1, scale=100)
points = fixed(1, scale=100, sign="+")
decimal = fixed(2)


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Rounding must not carry a p value across the usual threshold.
    return f"{p:.4f}" if 0.0495 <= p < 0.0505 else f"{p:.3f}"


@dataclass(frozen=True)
class Field:
    """A column as it is shown. Further keys add an SD or standard error, or an interval."""

    label: str
    keys: str
    show: Callable[[Any], str] = str
    prose: bool = False

    @property
    def is_number(self) -> bool:
        return self.show is not str

    def text(self, row: Row) -> str:
        first, *rest = (row.get(key) for key in self.keys.split())
        if first is None:
            return NO_VALUE
        if not rest or None in rest:
            return self.show(first)
        form = "{} ± {}" if len(rest) == 1 else "{} ({} to {})"
        return form.format(*map(self.show, [first, *rest]))


@dataclass(frozen=True)
class Table:
    """A table of unrounded numbers, accuracies as fractions. A `remark` says what a row lacks."""

    kind: ClassVar = "table"
    name: str
    title: str
    fields: Sequence[Field]
    rows: Sequence[Row]
    note: str = ""
    folded: bool = False

    @property
    def keys(self) -> list[str]:
        shown = (key for field in self.fields for key in field.keys.split())
        return list(dict.fromkeys([*shown, *(key for row in self.rows for key in row)]))

    @property
    def records(self) -> list[Row]:
        """The rows, each with every key."""
        keys = self.keys
        return [{key: row.get(key) for key in keys} for row in self.rows]

    @cached_property
    def marks(self) -> Mapping[str, str]:
        """A footnote letter for each distinct remark."""
        remarks = dict.fromkeys(row["remark"] for row in self.rows if row.get("remark"))
        return {remark: ascii_lowercase[i % 26] * (i // 26 + 1) for i, remark in enumerate(remarks)}


@dataclass(frozen=True)
class Plot:
    kind: ClassVar = "plot"
    name: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]
    folded: bool = False


@dataclass(frozen=True)
class Missing:
    """Stands in for a table or figure that cannot be computed, and says why."""

    kind: ClassVar = "missing"
    name: str
    title: str
    reason: str


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    name: str
    title: str
    paragraphs: Sequence[str]


Block = Table | Plot | Missing | Text


@dataclass(frozen=True)
class Results:
    """A whole report. `stamp` is the short form of its notices, put on each table and figure."""

    slug: str
    title: str
    cohort: str
    notices: Sequence[str]
    stamp: str
    sections: Mapping[str, Sequence[Block]]

    @property
    def blocks(self) -> dict[str, Block]:
        return {block.name: block for blocks in self.sections.values() for block in blocks}


def or_missing(block: Table | Plot, *needs: tuple[object, str]) -> Block:
    """The block, or the reason given with the first thing that it needs and lacks."""
    for present, reason in needs:
        if not present:
            return Missing(block.name, block.title, reason)
    return block


def value_or_remark(key: str, result: object) -> Row:
    if isinstance(result, Unavailable):
        return {key: None, "remark": result.reason}
    return {key: result}
