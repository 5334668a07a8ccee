"""What a report is made of. Each block feeds the page, Word, LaTeX, the CSV and the JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from phasepanel.reports.prose import Format, Paragraph, Value, Words
from phasepanel.stats.unavailable import Unavailable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]
NO_VALUE = "–"


def fixed(digits: int, *, scale: float = 1, sign: str = "") -> Format:
    # "z" keeps a value that rounds to zero from showing as -0.0.
    return Format(f"{sign}z,.{digits}f", scale)


count = fixed(0)
percent = fixed(1, scale=100)
points = fixed(1, scale=100, sign="+")
decimal = fixed(2)
p_value = Format("p")


@dataclass(frozen=True)
class Field:
    """A column as it is shown. Further keys add an SD or standard error, or an interval.

    `names` gives what to print in place of a value. With `one_key`, the key may hold spaces.
    `form` joins the keys' numbers in another way, as in "{} v {}". `share` is the key of a fraction
    to print in brackets after a count. `show_in` gives a row's format where rows differ in unit.
    """

    label: str
    keys: str
    show: Callable[[Any], str] = str
    prose: bool = False
    names: Mapping[str, str] = field(default_factory=dict)
    one_key: bool = False
    form: str = ""
    share: str = ""
    show_in: Callable[[Row], Format] | None = None

    @property
    def is_number(self) -> bool:
        return self.show is not str

    @property
    def columns(self) -> list[str]:
        return [self.keys] if self.one_key else self.keys.split()

    def text(self, row: Row) -> str:
        first, *rest = (row.get(key) for key in self.columns)
        if first is None:
            return NO_VALUE
        show: Callable[[Any], str] = self.show_in(row) if self.show_in else self.show
        if not rest or None in rest:
            shown = self.names.get(show(first), show(first))
            return f"{shown} ({percent(row[self.share])})" if row.get(self.share) else shown
        form = self.form or ("{} ± {}" if len(rest) == 1 else "{} ({} to {})")
        return form.format(*map(show, [first, *rest]))


@dataclass(frozen=True)
class Pivot:
    """Prints tidy rows side by side: a line for each value of the `down` keys.

    The other fields are repeated under a spanning heading for each value of the `across` key. If
    `stacked`, each of them gets a line instead, and each value of `across` a single column.
    """

    down: str
    across: str
    stacked: bool = False


@dataclass(frozen=True)
class Table:
    """A table of unrounded numbers, accuracies as fractions. A `remark` says what a row lacks.

    A `folded` table starts closed on the page. A `file_only` one is named there and not printed.
    A row that `prints` refuses is in the files only, as is a column without any value.
    """

    kind: ClassVar = "table"
    name: str
    title: str
    fields: Sequence[Field]
    rows: Sequence[Row]
    note: Words = ""
    folded: bool = False
    pivot: Pivot | None = None
    file_only: bool = False
    prints: Callable[[Row], object] = bool

    @property
    def keys(self) -> list[str]:
        shown = (key for field in self.fields for key in field.columns)
        return list(dict.fromkeys([*shown, *(key for row in self.rows for key in row)]))

    @property
    def records(self) -> list[Row]:
        """The rows, each with every key."""
        keys = self.keys
        return [{key: row.get(key) for key in keys} for row in self.rows]

    def value(self, row: Row, key: str, show: Format | None = None) -> Value:
        """A cell of one of the rows, for prose. It prints as in its column, or else by `show`."""
        shown = show or next(f.show for f in self.fields if key in f.columns)
        assert isinstance(shown, Format)
        return Value(row[key], shown, (self.name, self.rows.index(row), key))


@dataclass(frozen=True)
class Plot:
    """A figure. A `file_only` one is drawn and named in the report, and not printed there."""

    kind: ClassVar = "plot"
    name: str
    title: str
    caption: Words
    draw: Callable[[], "Figure"]
    folded: bool = False
    file_only: bool = False


@dataclass(frozen=True)
class Missing:
    """Stands in for a table or figure that cannot be computed, and says why."""

    kind: ClassVar = "missing"
    name: str
    title: str
    reason: str


@dataclass(frozen=True)
class Text:
    """Paragraphs under a title. A `file_only` one is in results.json alone."""

    kind: ClassVar = "text"
    name: str
    title: str
    paragraphs: Sequence[Paragraph]
    file_only: bool = False


Block = Table | Plot | Missing | Text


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
