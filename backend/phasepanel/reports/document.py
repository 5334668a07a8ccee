"""A whole report: its parts in order, the numbers of its tables and figures, and its words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Literal

from phasepanel.db.base import utcnow
from phasepanel.reports.content import Block, Missing, Plot, Table, Text
from phasepanel.reports.grid import Grid, grid_of
from phasepanel.reports.prose import Bullets, Gap, Heading, Ref, See, Value, Words, parts_of, say
from phasepanel.reports.stamps import has_participants

# A longer table is kept as files only.
PRINTED_ROWS = 100
SUPPLEMENT = "Supplement"

Printed = Table | Plot | Text

# Control characters, what XML forbids, and the marks that would turn the text after them around.
_UNPRINTABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)


@dataclass(frozen=True)
class Span:
    """A stretch of printed text. A `ref` leads to the block named by `target`."""

    text: str
    kind: Literal["text", "ref", "gap"] = "text"
    target: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Printed]
    in_supplement: bool


@dataclass(frozen=True)
class Results:
    """`stamp` is the short form of the notices, which is put on each table and figure.

    `main` and `supplement` hold each section's blocks under its title.
    """

    slug: str
    title: str
    cohort: str
    notices: Sequence[str]
    stamp: str
    main: Mapping[str, Sequence[Block]]
    supplement: Mapping[str, Sequence[Block]]
    stamp_without_participants: str = ""

    def stamp_of(self, block: Block) -> str:
        return self.stamp if has_participants(block.name) else self.stamp_without_participants

    @cached_property
    def byline(self) -> str:
        made = f"{utcnow():%Y-%m-%d %H:%M} UTC · PhasePanel {version('phasepanel')}"
        return f"Results · {self.cohort} cohort · {made}"

    @cached_property
    def blocks(self) -> dict[str, Block]:
        """Every block by its name, printed or not."""
        sections = [*self.main.values(), *self.supplement.values()]
        return {block.name: block for blocks in sections for block in blocks}

    @cached_property
    def grids(self) -> dict[str, Grid]:
        return {name: grid_of(b) for name, b in self.blocks.items() if isinstance(b, Table)}

    @cached_property
    def sections(self) -> list[Section]:
        """What is printed, in order. The last section names all that is not."""
        found = [
            Section(title, [b for b in own if not isinstance(b, Missing) and self._prints(b)], late)
            for late, part in ((False, self.main), (True, self.supplement))
            for title, own in part.items()
        ]
        found.append(Section("Not printed here", list(self._not_printed()), in_supplement=True))
        return [section for section in found if section.blocks]

    @cached_property
    def numbers(self) -> dict[str, str]:
        """What each printed table and figure is called, such as "Figure 2" or "Table S1"."""
        counts: Counter[str] = Counter()
        found = {}
        for section in self.sections:
            for block in (b for b in section.blocks if not isinstance(b, Text)):
                series = "Table " if isinstance(block, Table) else "Figure "
                series += "S" * section.in_supplement
                counts[series] += 1
                found[block.name] = f"{series}{counts[series]}"
        return found

    def spans(self, words: Words) -> list[Span]:
        found: list[Span] = []
        for part in parts_of(words):
            match part:
                case str():
                    found.append(Span(printable(part)))
                case Value():
                    found.append(Span(part.show(part.value)))
                case Gap():
                    found.append(Span(f"[Authors: {printable(part.what)}]", "gap"))
                case Ref():
                    found.append(self._reference(part.name))
                case See():
                    names = [name for name in part.names if name in self.numbers]
                    # It joins a bracket that has just closed after a number.
                    joins = bool(names) and found[-1:] == [Span(")")]
                    del found[len(found) - joins :]
                    for i, name in enumerate(names):
                        start = ", " if i else "; " if joins else " ("
                        found += [Span(start), self._reference(name)]
                    found += [Span(")")] * bool(names)
        return found

    def plain(self, words: Words) -> str:
        return "".join(span.text for span in self.spans(words))

    def lines(self, text: Text, *, bullet: str = "") -> list[str]:
        """Each paragraph, sub-heading and list item of the text, without markup."""
        found = []
        for paragraph in text.paragraphs:
            if isinstance(paragraph, Bullets):
                found += [bullet + self.plain(item) for item in paragraph.items]
            else:
                found.append(
                    self.plain(paragraph.text if isinstance(paragraph, Heading) else paragraph)
                )
        return found

    def _prints(self, block: Printed) -> bool:
        if not isinstance(block, Table):
            return not block.file_only
        return not block.file_only and 0 < len(self.grids[block.name].rows) <= PRINTED_ROWS

    def _reference(self, name: str) -> Span:
        if name in self.numbers:
            return Span(self.numbers[name], "ref", name)
        block = self.blocks[name]
        if isinstance(block, Plot):
            return Span(f"figures/{name}.pdf")
        return Span(f"tables/{name}.csv" if isinstance(block, Table) else f"“{block.title}”")

    def _not_printed(self) -> Iterator[Text]:
        files, titles = [], dict[str, list[str]]()
        for block in self.blocks.values():
            if isinstance(block, Missing):
                # A table of the same title may well exist.
                kind = " (figure)" * block.name.startswith("figure")
                titles.setdefault(block.reason, []).append(block.title + kind)
            elif not (isinstance(block, Text) or self._prints(block)):
                files.append(say("{title}: {file}", title=block.title, file=Ref(block.name)))
        if files:
            yield Text("files_only", "Kept as files", [Bullets(files)])
        if titles:
            items = [f"{'; '.join(own)}: {reason}" for reason, own in titles.items()]
            yield Text("left_out", "Left out, and why", [Bullets(items)])


def printable(text: str) -> str:
    """The text with a space for each character that no document can show. Line breaks stay."""
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))
