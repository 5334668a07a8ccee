"""A table of the report as a Markdown file of its own. Users' text stays text."""

import re

from phasepanel.reports.content import Table
from phasepanel.reports.document import Results, printable
from phasepanel.reports.prose import Words

# What could begin markup inside a line, or turn an address into a link.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def document(results: Results, table: Table) -> str:
    def line(cells: list[Words]) -> str:
        return f"| {' | '.join(_words(results, cell) for cell in cells)} |"

    grid = [
        line([field.label for field in table.fields]),
        "|---" * len(table.fields) + "|",
        *(line([row[field.keys] for field in table.fields]) for row in table.rows),
    ]
    paragraphs = [
        f"# {_escaped(table.title)}: {_escaped(results.title)}",
        _escaped(results.byline),
        *(f"> Note: {_escaped(notice)}" for notice in results.notices),
        "\n".join(grid),
        _words(results, table.note),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _words(results: Results, words: Words) -> str:
    return "".join(
        f"**{_escaped(span.text)}**" if span.kind == "gap" else _escaped(span.text)
        for span in results.spans(words)
    )


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", re.sub(r"\s", " ", printable(text)))
