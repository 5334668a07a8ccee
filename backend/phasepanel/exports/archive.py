"""One ZIP file with all that is needed to redo the analysis, and no video."""

from importlib.metadata import version
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy.orm import Session

from phasepanel.analysis.scope import Scope
from phasepanel.exports.formats import as_csv
from phasepanel.exports.public import POOLED, SMALLEST_PROFILE, public_tables
from phasepanel.exports.service import codebook, data_tables
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study

PRIVATE_SETTINGS: dict[str, Any] = {
    "texts": {"contact"},
    "translations": {"__all__": {"texts.contact"}},
    "translated_from": {"__all__": {"texts.contact"}},
    "design": {"anchor_procedures", "practice_procedures"},
    "training": {"trunk_file"},
}
README = """\
{title}

Cohort: {cohort}.{synthetic} Written by PhasePanel {version}.

The tables are CSV in UTF-8, and codebook.csv describes each column. An apostrophe is put before
=, +, - or @ wherever a spreadsheet might start a cell with it and take it for a formula.

study.json is the study file. Once a live participant has answered, study_frozen.json is the study
file of that moment, with the analysis plan that counts as made in advance.

The main analysis takes the rows of trials.csv with analysed = 1. `phasepanel compare trials.csv`
redoes it for all participants, and with `--group` for one group.

{form}
"""
FULL = "This is the full form. It holds free text, times and procedures' names: do not publish it."
PUBLIC = f"""\
This is the public form. Participants and procedures have random codes. Free text, clock times, file
paths, items' seconds and procedures' attributes are left out. Profile answers that would set fewer
than {SMALLEST_PROFILE} participants apart read {POOLED}; their results cannot be redone."""


def write_archive(
    session: Session, *, study: Study, cohort: Cohort, public: bool, out: BinaryIO
) -> None:
    tables = data_tables(Scope.of(session, study, cohort))
    if public:
        tables = public_tables(tables)
    readme = README.format(
        title=study.definition.title,
        cohort=cohort,
        synthetic=" The video is synthetic." if study.definition.synthetic_video else "",
        version=version("phasepanel"),
        form=PUBLIC if public else FULL,
    )
    definitions = {"study.json": study.definition, "study_frozen.json": study.frozen_definition}
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", readme)
        for name, definition in definitions.items():
            if definition:
                archive.writestr(name, _study_json(definition, public=public))
        for name, table in (tables | {"codebook": codebook(tables)}).items():
            with archive.open(f"{name}.csv", "w", force_zip64=True) as file:
                file.writelines(as_csv(table))


def _study_json(definition: Definition, *, public: bool) -> str:
    return definition.model_dump_json(indent=2, exclude=PRIVATE_SETTINGS if public else None)
