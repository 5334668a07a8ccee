"""The spans of an annotation tool's export, checked as the rows of any table are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.columns import Columns
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.notation import Notation
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import Decimal, Ends, ReadOptions, Unit
from phasepanel.annotations.problems import Findings, quoted
from phasepanel.annotations.table import read_rows
from phasepanel.errors import UserError

_COLUMNS = Columns(video=0, label=1, start=2, end=3, annotator=4, rate=5)


class Exported(NamedTuple):
    """One span as text, counted from 0 and without its end. `rate` is the file's own, if any."""

    row: int
    video: str
    label: str
    start: str
    end: str
    annotator: str = ""
    rate: str = ""


@dataclass(frozen=True, slots=True)
class Export:
    """All that the reader of one tool's files has to give."""

    form: str
    """What the user is told that the file was read as."""
    unit: Unit
    spans: Iterable[Exported]
    decimal: Decimal | None = Decimal.POINT
    media: Mapping[str, str] = field(default_factory=dict)
    """For a video, another name under which its recording may be found."""

    def annotations(
        self, source: str, options: ReadOptions, findings: Findings
    ) -> list[Annotation]:
        notation = Notation(self.unit, "as this form has them", self.decimal, is_bare=False)
        layout = Layout(list(Exported._fields[1:]), _COLUMNS, notation, unread=[])
        options = replace(options, first_frame=0, ends=Ends.EXCLUDED)
        rows = ((span.row, list(span[1:])) for span in self.spans)
        found = read_rows(source, layout, rows, options, findings, form=self.form)
        return [replace(one, media=self.media.get(one.procedure)) for one in found]


def choose_tier(source: str, names: Iterable[str], wanted: str | None) -> str:
    """The wanted one among a file's tiers, tracks or sheets, or else its only one."""
    names = list(names)
    if wanted in names:
        return str(wanted)
    fitting = [name for name in names if wanted is None or label_key(name) == label_key(wanted)]
    if len(fitting) == 1:
        return fitting[0]
    cause = "several tiers could serve" if wanted is None else f"it has no tier {quoted(wanted)}"
    listed = ", ".join(map(quoted, names[:30]))
    raise UserError(f"{source}: {cause}. Choose with {option('tier')} among {listed}.")
