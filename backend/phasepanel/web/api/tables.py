"""Tables that are sent whole as a request's body: a list of items, and a model's answers."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Body, Query

from phasepanel.annotations.option_names import options_named_by
from phasepanel.annotations.options import READ_OPTIONS
from phasepanel.annotations.problems import Findings
from phasepanel.errors import UserError
from phasepanel.procedures.import_options import FORM_LABELS

LARGEST_TABLE_BYTES = 20 * 10**6

TableFile = Annotated[bytes, Body(media_type="application/octet-stream")]
Encoding = Annotated[str | None, Query(max_length=50, description=READ_OPTIONS["encoding"].help)]


@contextmanager
def as_file(table: bytes) -> Iterator[tuple[Path, Findings]]:
    """The table as a CSV or XLSX file to read. Its problems are raised as the block ends."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx" if zipfile.is_zipfile(io.BytesIO(table)) else "table.csv")
        path.write_bytes(table)
        with reading({str(path): "The table"}) as findings:
            yield path, findings
        findings.read_as = {how: ["the table"] for how in findings.read_as}


@contextmanager
def reading(names: Mapping[str, str]) -> Iterator[Findings]:
    """Findings whose problems are raised as the block ends. `names` replace the server's paths."""

    def reworded(text: str) -> str:
        for path, name in names.items():
            text = text.replace(path, name)
        return text

    findings = Findings()
    with options_named_by(FORM_LABELS):
        try:
            yield findings
            findings.raise_problems()
        except UserError as error:
            error.args = (reworded(str(error)),)
            raise
    findings.warnings = [*map(reworded, findings.warnings)]
    findings.skipped = [*map(reworded, findings.skipped)]
