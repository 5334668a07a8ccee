"""A study's tables, in any format."""

from collections.abc import Callable, Iterator, Mapping

from sqlalchemy.orm import Session

from phasepanel.analysis.scope import Scope
from phasepanel.errors import NotFoundError, UserError
from phasepanel.exports import formats
from phasepanel.exports.annotators import annotators_table
from phasepanel.exports.consensus import consensus_table, references_table
from phasepanel.exports.items import items_table, procedures_table, segments_table
from phasepanel.exports.participants import participants_table
from phasepanel.exports.replies import replies_table
from phasepanel.exports.responses import feedback_table, responses_table
from phasepanel.exports.runs import confusions_table, predictions_table, runs_table
from phasepanel.exports.table import Column, Table
from phasepanel.exports.trials import trials_table
from phasepanel.studies.models import Cohort, Study

_BUILDERS: dict[str, Callable[[Scope], Table]] = {
    "items": items_table,
    "responses": responses_table,
    "predictions": predictions_table,
    "participants": participants_table,
    "feedback": feedback_table,
    "procedures": procedures_table,
    "segments": segments_table,
    "runs": runs_table,
    "confusions": confusions_table,
    "trials": trials_table,
    "references": references_table,
    "consensus": consensus_table,
    "annotators": annotators_table,
    "replies": replies_table,
}
_WRITERS = {
    "csv": formats.as_csv,
    "json": formats.as_json,
    "xlsx": formats.as_xlsx,
    "parquet": formats.as_parquet,
}

TABLES = (*_BUILDERS, "codebook")
FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}


def export(
    session: Session, *, study: Study, table: str, format: str = "csv", cohort: Cohort = Cohort.LIVE
) -> Iterator[bytes]:
    """One table as chunks of bytes. Keep the session open until the last chunk is read.

    An unknown table or format is refused at once, before the first chunk is asked for.
    """
    if table not in TABLES:
        raise NotFoundError(f"There is no table {table!r}. Choose from {', '.join(TABLES)}.")
    if format not in FORMATS:
        raise UserError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    scope = Scope.of(session, study, cohort)
    built = codebook(data_tables(scope)) if table == "codebook" else _BUILDERS[table](scope)
    return _WRITERS[format](built)


def data_tables(scope: Scope) -> dict[str, Table]:
    return {name: build(scope) for name, build in _BUILDERS.items()}


def codebook(tables: Mapping[str, Table]) -> Table:
    kinds = {str: "text", int: "integer", float: "number"}
    return Table(
        [Column(name, str, "") for name in ("table", "column", "type", "description")],
        [
            (name, column.name, kinds[column.kind], column.description)
            for name, table in tables.items()
            for column in table.columns
        ],
    )
