"""Results as a folder: the page, the figures, the tables and the JSON."""

import base64
import json
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from phasepanel.db.base import utcnow
from phasepanel.exports.formats import csv_lines
from phasepanel.files import written_aside
from phasepanel.reports.charts.style import FORMATS, render
from phasepanel.reports.content import Missing, Plot, Results, Table, Text
from phasepanel.reports.latex import as_latex
from phasepanel.reports.stored import PAGE

# The page shows no more of a table than this. Its files hold every row.
PAGE_ROWS = 300

_FOLDERS = {"figures": tuple(FORMATS), "tables": ("csv", "tex")}


def write_files(results: Results, out: Path) -> None:
    """Replace an earlier report in the folder, and leave all other files alone."""
    contents: dict[str, bytes] = {}
    pictures = {}
    for name, block in results.blocks.items():
        if isinstance(block, Plot):
            drawn = render(block.draw, stamp=results.stamp)
            contents |= {f"figures/{name}.{ending}": file for ending, file in drawn.items()}
            pictures[name] = "data:image/svg+xml;base64," + base64.b64encode(drawn["svg"]).decode()
        elif isinstance(block, Table):
            contents[f"tables/{name}.csv"] = _csv(block, results.stamp)
            contents[f"tables/{name}.tex"] = as_latex(block, stamp=results.stamp).encode()
        elif isinstance(block, Text) and name == "methods":
            contents["methods.txt"] = "\n\n".join([*results.notices, *block.paragraphs]).encode()
    document = json.dumps(as_json(results), indent=1, ensure_ascii=False, allow_nan=False)
    contents |= {"results.json": document.encode(), PAGE: _page(results, pictures).encode()}
    # A figure left over from another cohort or an earlier day would pass for this report's.
    for name in {*results.blocks, *_earlier_names(out)}:
        for folder, endings in _FOLDERS.items():
            for path in {f"{folder}/{name}.{ending}" for ending in endings} - contents.keys():
                (out / path).unlink(missing_ok=True)
    for path, content in contents.items():
        with written_aside(out / path) as aside:
            aside.write_bytes(content)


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
        "texts": {b.name: b.paragraphs for b in blocks if isinstance(b, Text)},
        "tables": {
            b.name: {"title": b.title, "note": b.note, "rows": b.records}
            for b in blocks
            if isinstance(b, Table)
        },
        "figures": {
            b.name: {"title": b.title, "caption": b.caption} for b in blocks if isinstance(b, Plot)
        },
        "not_computed": {b.name: b.reason for b in blocks if isinstance(b, Missing)},
    }


def _csv(table: Table, stamp: str) -> bytes:
    notice = {"notice": stamp} if stamp else {}
    rows = [[*record.values(), *notice.values()] for record in table.records]
    return csv_lines([[*table.keys, *notice], *rows])


def _page(results: Results, pictures: dict[str, str]) -> str:
    templates = Environment(
        loader=PackageLoader("phasepanel_frontend", "templates/report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["anchor"] = lambda title: "section-" + re.sub(r"\W+", "-", title.lower())
    return templates.get_template("report.html").render(
        results=results,
        pictures=pictures,
        base_css=(files("phasepanel_frontend") / "static/css/base.css").read_text("utf-8"),
        page_rows=PAGE_ROWS,
        date=f"{utcnow():%Y-%m-%d %H:%M} UTC",
        version=version("phasepanel"),
    )
