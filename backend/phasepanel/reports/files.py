"""Results as a folder: the page, the Word and LaTeX files, figures, tables and the JSON."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from phasepanel.exports.formats import csv_lines
from phasepanel.files import written_aside
from phasepanel.reports import latex, markdown, word
from phasepanel.reports.charts.style import FORMATS, render
from phasepanel.reports.content import Block, Missing, Plot, Row, Table, Text
from phasepanel.reports.document import SUPPLEMENT, Results, printable
from phasepanel.reports.prose import Bullets, Heading, Prose, Value, Words, parts_of
from phasepanel.reports.stored import CHERRIES, LATEX, PAGE, WORD

_FOLDERS = {"figures": tuple(FORMATS), "tables": ("csv", "tex")}


def write_files(results: Results, out: Path) -> None:
    """Replace an earlier report in the folder, and leave all other files alone."""
    contents: dict[str, bytes] = {}
    drawn = {}
    for name, block in results.blocks.items():
        if isinstance(block, Plot):
            drawn[name] = render(block.draw, stamp=results.stamp_of(block))
            contents |= {f"figures/{name}.{ending}": file for ending, file in drawn[name].items()}
        elif isinstance(block, Table):
            contents[f"tables/{name}.csv"] = _csv(results, block)
            contents[f"tables/{name}.tex"] = latex.table(results, block).encode()
    contents |= _for_the_manuscript(results)
    document = json.dumps(as_json(results), indent=1, ensure_ascii=False, allow_nan=False)
    contents |= {
        "results.json": document.encode(),
        WORD: word.document(results, {name: own["png"] for name, own in drawn.items()}),
        LATEX: latex.document(results).encode(),
        PAGE: page(results, {name: own["svg"] for name, own in drawn.items()}).encode(),
    }
    # A figure left over from another cohort or an earlier day would pass for this report's.
    for name in {*results.blocks, *_earlier_names(out)}:
        for folder, endings in _FOLDERS.items():
            for path in {f"{folder}/{name}.{ending}" for ending in endings} - contents.keys():
                (out / path).unlink(missing_ok=True)
    for path, content in contents.items():
        with written_aside(out / path) as aside:
            aside.write_bytes(content)


def _for_the_manuscript(results: Results) -> dict[str, bytes]:
    """The methods as plain text with their references, and the checklist."""
    found = {}
    match [results.blocks.get(name) for name in ("methods", "references", CHERRIES)]:
        case [Text() as methods, Text() as references, Table() as checklist]:
            lines = [*results.notices, *results.lines(methods, bullet="- ")]
            found["methods.txt"] = "\n\n".join(
                [*lines, references.title, *results.lines(references)]
            )
            found[f"checklists/{CHERRIES}.md"] = markdown.document(results, checklist)
    return {path: text.encode() for path, text in found.items()}


def _earlier_names(out: Path) -> list[str]:
    """The tables and figures of the report that is in this folder. Not all apply to every study."""
    try:
        earlier = json.loads((out / "results.json").read_bytes())
        return [name for folder in _FOLDERS for name in earlier[folder] if name.isidentifier()]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def as_json(results: Results) -> dict[str, object]:
    blocks = results.blocks.values()
    return {
        "study": results.slug,
        "title": results.title,
        "cohort": results.cohort,
        "phasepanel": version("phasepanel"),
        "notices": results.notices,
        "texts": {b.name: results.lines(b) for b in blocks if isinstance(b, Text)},
        "tables": {
            b.name: {"title": b.title, "number": results.numbers.get(b.name)}
            | {"note": results.plain(b.note), "rows": _records(results, b)}
            for b in blocks
            if isinstance(b, Table)
        },
        "figures": {
            b.name: {"title": b.title, "number": results.numbers.get(b.name)}
            | {"caption": results.plain(b.caption)}
            for b in blocks
            if isinstance(b, Plot)
        },
        "values": {b.name: found for b in blocks if (found := list(_values(b)))},
        "not_computed": {b.name: b.reason for b in blocks if isinstance(b, Missing)},
    }


def page(results: Results, pictures: Mapping[str, bytes]) -> str:
    """The report as HTML. `pictures` holds each figure's SVG by its name."""
    templates = Environment(
        loader=PackageLoader("phasepanel_frontend", "templates/report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["anchor"] = lambda title: "section-" + re.sub(r"\W+", "-", title.lower())
    templates.filters["printable"] = printable
    templates.tests["heading"] = lambda paragraph: isinstance(paragraph, Heading)
    templates.tests["bullets"] = lambda paragraph: isinstance(paragraph, Bullets)
    return templates.get_template("report.html").render(
        results=results,
        supplement=SUPPLEMENT,
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        base_css=(files("phasepanel_frontend") / "static/css/base.css").read_text("utf-8"),
    )


def _values(block: Block) -> Iterator[Row]:
    """The numbers in the block's prose, in the order in which they are read."""
    for part in (part for words in _prose(block) for part in parts_of(words)):
        if isinstance(part, Value):
            cell = part.cell and dict(zip(("table", "row", "column"), part.cell, strict=True))
            shown = {"text": part.show(part.value), "format": asdict(part.show)}
            yield {"value": part.value, **shown, "cell": cell}


def _prose(block: Block) -> Iterator[Words]:
    if isinstance(block, Table):
        yield block.note
    elif isinstance(block, Plot):
        yield block.caption
    elif isinstance(block, Text):
        for paragraph in block.paragraphs:
            if not isinstance(paragraph, Heading):
                yield from paragraph.items if isinstance(paragraph, Bullets) else [paragraph]


def _records(results: Results, table: Table) -> list[Row]:
    return [
        {key: results.plain(v) if isinstance(v, Prose) else v for key, v in record.items()}
        for record in table.records
    ]


def _csv(results: Results, table: Table) -> bytes:
    notice = {"notice": results.stamp_of(table)} if results.stamp else {}
    rows = [[*record.values(), *notice.values()] for record in _records(results, table)]
    return csv_lines([[*table.keys, *notice], *rows])
