"""Importing a model's answers: one table as a request's body, or any files in a form."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, File, UploadFile
from pydantic import BaseModel, Field, create_model

from phasepanel.actions import runs
from phasepanel.annotations.options import READ_OPTIONS, ReadOptions, read_options_from
from phasepanel.annotations.problems import Findings
from phasepanel.errors import UserError
from phasepanel.procedures.import_request import option_field
from phasepanel.procedures.uploads import UploadKind, Uploads
from phasepanel.runs.models import Run
from phasepanel.studies.definition.base import Section
from phasepanel.web.access import Editor
from phasepanel.web.api.shapes import Label
from phasepanel.web.api.tables import LARGEST_TABLE_BYTES, Encoding, TableFile, as_file, reading

router = APIRouter(prefix="/studies/{slug}/runs/imports", tags=["Runs"])

# The table of label names comes as a file, and a model's answers have no parts of recordings.
FORM_OPTIONS = {n: o for n, o in READ_OPTIONS.items() if n not in ("label_names", "whole_parts")}

if TYPE_CHECKING:
    _Options = Section
else:
    _fields = {name: option_field(option) for name, option in FORM_OPTIONS.items()}
    _Options = create_model("Options", __base__=Section, **_fields)


class AnswerFiles(_Options):
    name: Label = Field(description="What results call this model.")
    trunk: Label | None = None
    pretrained_on: Label | None = None
    files: list[UploadFile] = Field(description="One file for all procedures, or one for each.")
    label_names: UploadFile | None = Field(None, description=READ_OPTIONS["label_names"].help)


class ImportedRun(BaseModel):
    id: str
    summary: str
    statements: list[str]


@router.post("", max_body_size=LARGEST_TABLE_BYTES)
def import_run(
    table: TableFile,
    name: Label,
    access: Editor,
    label_column: Label | None = None,
    encoding: Encoding = None,
    trunk: Label | None = None,
    pretrained_on: Label | None = None,
) -> ImportedRun:
    """Store your own model's answers as a run called `name`. The body is a CSV or XLSX file.

    It has `item_id`, or `procedure` and `second`; `answer` for the phase or `KEY_answer` for any
    prompt; and optionally `KEY_probability`. Phases may also come for every second.
    """
    with as_file(table) as (path, findings):
        options = ReadOptions(label_column=label_column, encoding=encoding)
        run = runs.import_run(
            access.caller,
            path,
            name=name,
            options=options,
            findings=findings,
            trunk=trunk,
            pretrained_on=pretrained_on,
        )
    return _imported(run, findings)


@router.post("/files", max_body_size=LARGEST_TABLE_BYTES)
def import_run_from_files(given: Annotated[AnswerFiles, File()], access: Editor) -> ImportedRun:
    """Store a model's answers from files in any form, with the options of `runs import`."""
    with TemporaryDirectory() as scratch:
        uploads = Uploads(Path(scratch), access.study.id)
        folder, tables = map(uploads.folder, (UploadKind.ANNOTATIONS, UploadKind.TABLES))
        with reading({f"{folder}/": "", f"{tables}/": "", str(folder): "The upload"}) as findings:
            paths = [_saved(uploads, UploadKind.ANNOTATIONS, file) for file in given.files]
            names = given.label_names and _saved(uploads, UploadKind.TABLES, given.label_names)
            options = given.model_dump(include=set(FORM_OPTIONS)) | {"label_names": names}
            run = runs.import_run(
                access.caller,
                paths[0] if len(paths) == 1 else folder,
                name=given.name,
                options=read_options_from(options),
                findings=findings,
                trunk=given.trunk,
                pretrained_on=given.pretrained_on,
            )
    return _imported(run, findings)


def _saved(uploads: Uploads, kind: UploadKind, file: UploadFile) -> Path:
    path = uploads.path(kind, (file.filename or "").rpartition("/")[2])
    if path.exists():
        raise UserError(f"Two files are called {path.name}. Name each after its procedure.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as target:
        shutil.copyfileobj(file.file, target)
    return path


def _imported(run: Run | None, findings: Findings) -> ImportedRun:
    assert run
    summary = f"Imported the answers of {run.model}."
    return ImportedRun(id=run.public_id, summary=summary, statements=findings.statements())
