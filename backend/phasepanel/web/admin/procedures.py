"""The pages of a study's procedures, their import, and what is hidden in them."""

from collections import Counter

from fastapi import APIRouter, Request, Response

from phasepanel.actions import import_jobs, importing
from phasepanel.analysis import explorer
from phasepanel.analysis.procedures import procedure_page, procedure_rows
from phasepanel.analysis.restrictions import list_restrictions
from phasepanel.annotations.options import READ_OPTIONS
from phasepanel.db.paging import Window, page_of
from phasepanel.items.cells import Values
from phasepanel.items.chart import PLOT
from phasepanel.items.listed import list_entries
from phasepanel.items.models import Draw
from phasepanel.items.screening.gate import waiting
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures.import_options import IMPORT_OPTIONS
from phasepanel.procedures.service import get_procedure, recording_of
from phasepanel.procedures.uploads import Uploads
from phasepanel.restrictions.kinds import ExcludedStretch, Masked
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.admin.layout import study_page

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/procedures")
def procedures(request: Request, access: Viewer, window: Paged) -> Response:
    with access.store.read() as session:
        found = procedure_page(session, study=access.study, window=window)
        held = {one.procedure: one for one in waiting(session, study=access.study)}
        shown = {"procedures": found, "waiting": held}
        return study_page(request, session, access, "procedures", **shown)


@router.get("/item-list")
def item_list(request: Request, access: Viewer, window: Paged) -> Response:
    study = access.study
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "item_list",
            entries=page_of(list_entries(session, study=study), window),
            shown={row.name for row in procedure_rows(session, study=study) if row.shown},
            keys=list(Values(study.definition).prompts),
            encoding=READ_OPTIONS["encoding"],
        )


@router.get("/import")
def import_page(request: Request, access: Editor) -> Response:
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "import",
            files=Uploads(access.store.media_dir, access.study.id).files(),
            folders=import_jobs.server_folders(access.store) if access.researcher.is_owner else [],
            job=import_jobs.last_import(session, study=access.study),
            needs_annotations=importing.needs_annotations(session, study=access.study),
            options=IMPORT_OPTIONS,
            read_options=READ_OPTIONS,
        )


@router.get("/procedures/{name}")
def procedure(name: str, request: Request, access: Viewer) -> Response:
    study, filters = access.study, explorer.Filters(procedure=name)
    with access.store.read() as session:
        found = get_procedure(session, study=study, name=name)
        hidden = list_restrictions(session, study=study, procedure=name)
        return study_page(
            request,
            session,
            access,
            "procedure",
            procedure=found,
            recording=recording_of(found, study.definition),
            masks=[one for one in hidden if one.kind == Masked.kind],
            stretches=[one for one in hidden if one.kind == ExcludedStretch.kind],
            plot=PLOT,
            draw=session.get(Draw, found.id),
            withdrawn=is_withdrawn(session, procedure_id=found.id),
            items=explorer.find_items(session, study=study, filters=filters, window=Window(1000)),
        )


@router.get("/restrictions")
def restrictions(request: Request, access: Viewer, window: Paged, kind: str = "") -> Response:
    with access.store.read() as session:
        rows = list_restrictions(session, study=access.study)
        return study_page(
            request,
            session,
            access,
            "restrictions",
            kind=kind,
            counts=Counter(row.kind for row in rows),
            restrictions=page_of([row for row in rows if kind in ("", row.kind)], window),
        )
