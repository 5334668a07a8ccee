"""A study's own list of items."""

from fastapi import APIRouter
from pydantic import BaseModel

from phasepanel.actions import item_list
from phasepanel.annotations.options import ReadOptions
from phasepanel.db.paging import Page, page_of
from phasepanel.items.listed import Entry, list_entries
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.tables import LARGEST_TABLE_BYTES, Encoding, TableFile, as_file

router = APIRouter(prefix="/studies/{slug}/item-list", tags=["Items"])


class ItemsListed(BaseModel):
    added: int
    updated: int
    unchanged: int
    summary: str
    statements: list[str]


@router.get("")
def get_item_list(access: Viewer, window: Paged) -> Page[Entry]:
    """The listed seconds with their references. One with an `obstacle` is no item just now."""
    with access.store.read() as session:
        return page_of(list_entries(session, study=access.study), window)


@router.post("", max_body_size=LARGEST_TABLE_BYTES)
def add_items(table: TableFile, access: Editor, encoding: Encoding = None) -> ItemsListed:
    """The body is a CSV or XLSX file with `procedure`, `second` and a column for any prompt.

    From then on nothing is sampled. If any row is wrong, nothing is stored.
    """
    with as_file(table) as (path, findings):
        options = ReadOptions(encoding=encoding)
        done = item_list.add_items(access.caller, path, findings=findings, options=options)
    return ItemsListed(**vars(done), summary=done.summary(), statements=findings.statements())


@router.delete("", status_code=204)
def clear_item_list(access: Editor) -> None:
    """Drop the whole list, so that the study samples its items or takes another list."""
    item_list.clear_list(access.caller)


@router.delete("/{name}/{second}", status_code=204)
def remove_listed_item(name: str, second: int, access: Editor) -> None:
    """Take a procedure's second off the list, until a live participant has that procedure."""
    item_list.remove_items(access.caller, name, [second])
