"""Exports, the archive and the report. Each download is audited."""

from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, StreamingResponse

from phasepanel.accounts.events import Downloaded
from phasepanel.actions.mapping import request_maps
from phasepanel.actions.reporting import request_report
from phasepanel.analysis.overview import Overview, overview
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.exports.archive import write_archive
from phasepanel.exports.service import FORMATS, export
from phasepanel.reports.stored import Freshness, has_stills, report_to_hand_out, word_file
from phasepanel.studies.models import Cohort
from phasepanel.web.access import Access, Viewer
from phasepanel.web.api.shapes import JobRow
from phasepanel.web.context import attachment, stored_file

router = APIRouter(prefix="/studies/{slug}", tags=["Results"])

_CHUNK_BYTES = 1 << 20
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


@router.get("/exports/{table}", response_class=StreamingResponse)
def export_table(
    table: str, access: Viewer, format: str = "csv", cohort: Cohort = Cohort.LIVE
) -> Response:
    """One table, such as items, responses, predictions, participants, feedback or codebook, as
    csv, json, xlsx or parquet."""

    def chunks() -> Iterator[bytes]:
        with access.store.read() as session:
            yield from export(
                session, study=access.study, table=table, format=format, cohort=cohort
            )

    return _download(access, chunks(), f"{table}-{cohort}.{format}", FORMATS.get(format))


@router.get("/archive", response_class=StreamingResponse)
def download_archive(
    access: Viewer, cohort: Cohort = Cohort.LIVE, public: bool = False
) -> Response:
    """All that is needed to redo the analysis, without video. `public` makes it fit to deposit."""

    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as file:
            with access.store.read() as session:
                write_archive(session, study=access.study, cohort=cohort, public=public, out=file)
            file.seek(0)
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    name = f"{'public-' if public else ''}archive-{cohort}.zip"
    return _download(access, chunks(), name, "application/zip")


@router.get("/overview")
def get_overview(access: Viewer, cohort: Cohort = Cohort.LIVE) -> Overview:
    """Accuracy by group and condition, beside the models' on the same items."""
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        return overview(scope, participant_rows(scope))


@router.post("/report", status_code=202)
def make_report(access: Viewer, cohort: Cohort = Cohort.LIVE, stills: bool = False) -> JobRow:
    """Make the report. `stills` adds the clearest and hardest stills, and is audited."""
    return JobRow.of(request_report(access.caller, cohort=cohort, stills=stills))


@router.post("/maps", status_code=202)
def draw_maps(access: Viewer, cohort: Cohort = Cohort.LIVE) -> list[JobRow]:
    """Draw the activation maps that the report lacks for the cohort's points, with a job each."""
    with access.store.write() as session:
        return [*map(JobRow.of, request_maps(session, study=access.study, cohort=cohort))]


@router.get("/report", response_class=FileResponse)
def download_report(
    access: Viewer, cohort: Cohort = Cohort.LIVE, format: Literal["zip", "docx"] = "zip"
) -> Response:
    """The last report that was made, as a ZIP file of everything or as its Word file alone.

    It is not found once the study has changed. If only further answers have come in, its file name
    ends in `-without-latest-answers`. With patients' pictures, it has `-with-stills`.
    """
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        path, state = report_to_hand_out(scope, access.store.media_dir)
    mark = "-without-latest-answers" if state == Freshness.BEHIND else ""
    response: Response = stored_file(path)
    mark = "-with-stills" * has_stills(path) + mark
    if format == "docx":
        response = Response(word_file(path), media_type=_WORD_TYPE)
    response.headers.update(_audited(access, f"report-{cohort}{mark}.{format}"))
    return response


def _download(access: Access, chunks: Iterator[bytes], name: str, kind: str | None) -> Response:
    first = next(chunks, b"")  # A mistake is raised here, before the status has been sent.
    return StreamingResponse(
        chain([first], chunks), media_type=kind, headers=_audited(access, name)
    )


def _audited(access: Access, name: str) -> dict[str, str]:
    access.caller.note(Downloaded(name=name))
    return attachment(f"{access.study.slug}-{name}")
