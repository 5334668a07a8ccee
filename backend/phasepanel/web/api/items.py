"""Exploring, redrawing and amending items."""

from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse

from phasepanel.actions import items
from phasepanel.analysis import explorer
from phasepanel.analysis.item_detail import ItemDetail, item_detail
from phasepanel.analysis.items import ItemRow
from phasepanel.analysis.run_list import run_of
from phasepanel.db.paging import Page
from phasepanel.errors import NotFoundError
from phasepanel.items import review
from phasepanel.items.models import Item, ItemStatus
from phasepanel.runs.activation import map_path, request_map
from phasepanel.studies.models import Cohort
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow, Label, Reason
from phasepanel.web.context import stored_file

router = APIRouter(prefix="/studies/{slug}", tags=["Items"])

Filtered = Annotated[explorer.Filters, Depends()]


class Correction(Reason):
    phase: Label


@router.get("/items")
def list_items(access: Viewer, filters: Filtered, window: Paged) -> Page[ItemRow]:
    """The study's items. `disagreement` keeps those where `readers` or `models` are wrong, where
    answers differ `between` them, or where `both` gave the same wrong answer. Only answers that
    are analysed count. `annotators` keeps the items that annotators dispute."""
    with access.store.read() as session:
        return explorer.find_items(session, study=access.study, filters=filters, window=window)


@router.get("/review")
def list_worst_stills(access: Viewer, window: Paged) -> Page[review.Rating]:
    """The items' stills, with the most blurred, dark or flat first."""
    with access.store.read() as session:
        return review.worst_first(session, study=access.study, window=window)


@router.get("/items/{item_id}")
def get_item(item_id: str, access: Viewer, cohort: Cohort = Cohort.LIVE) -> ItemDetail:
    """One item, with each reader's answer and each model's probabilities."""
    with access.store.read() as session:
        item = review.get_item(session, study=access.study, public_id=item_id)
        return item_detail(
            session, study=access.study, item=item, cohort=cohort, media_dir=access.store.media_dir
        )


@router.get("/items/{item_id}/stimuli/{condition}", response_class=FileResponse)
def get_stimulus(item_id: str, condition: str, access: Viewer) -> FileResponse:
    with access.store.read() as session:
        item = review.get_item(session, study=access.study, public_id=item_id)
        media_dir = access.store.media_dir
        return stored_file(
            explorer.stimulus_path(
                study=access.study, item=item, condition=condition, media_dir=media_dir
            )
        )


@router.post("/items/{item_id}/redraw", status_code=202)
def redraw_item(item_id: str, access: Editor) -> JobRow:
    """Replace it by another second of its phase. The report counts every redraw."""
    return JobRow.of(items.redraw_items(access.caller, [item_id])[0].job)


@router.post("/items/{item_id}/withdrawal", status_code=204)
def withdraw_item(item_id: str, given: Reason, access: Editor) -> None:
    """An amendment: it is served no more, and leaves the analysis for people and models."""
    items.withdraw_item(access.caller, item_id, reason=given.reason)


@router.put("/items/{item_id}/label", status_code=204)
def correct_label(item_id: str, given: Correction, access: Editor) -> None:
    """An amendment: the report gains a sensitivity analysis with the corrected labels."""
    items.correct_label(access.caller, item_id, phase=given.phase, reason=given.reason)


@router.post("/items/{item_id}/maps/{run_id}", status_code=202)
def draw_activation_map(item_id: str, run_id: str, access: Viewer) -> JobRow:
    """Where the fold of a `resnet50` run that held this item out was looking."""
    with access.store.write() as session:
        item = review.get_item(session, study=access.study, public_id=item_id)
        run = run_of(session, study=access.study, public_id=run_id)
        _require_in_use(item)
        media_dir = access.store.media_dir
        return JobRow.of(
            request_map(session, study=access.study, run=run, item=item, media_dir=media_dir)
        )


@router.get("/items/{item_id}/maps/{run_id}", response_class=FileResponse)
def get_activation_map(item_id: str, run_id: str, access: Viewer) -> FileResponse:
    with access.store.read() as session:
        item = review.get_item(session, study=access.study, public_id=item_id)
        run = run_of(session, study=access.study, public_id=run_id)
        _require_in_use(item)
        media_dir = access.store.media_dir
        return stored_file(
            map_path(session, study=access.study, run=run, item=item, media_dir=media_dir)
        )


def _require_in_use(item: Item) -> None:
    if item.status != ItemStatus.ACTIVE:
        raise NotFoundError(f"This item is {item.status}, so its picture is shown no more.")
