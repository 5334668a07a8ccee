"""What is hidden in a study, and lifting it."""

from fastapi import APIRouter

from phasepanel.actions.restrictions import lift_restrictions
from phasepanel.analysis import restrictions
from phasepanel.db.paging import Page, page_of
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow

router = APIRouter(prefix="/studies/{slug}/restrictions", tags=["Restrictions"])


@router.get("")
def list_restrictions(
    access: Viewer, window: Paged, kind: str | None = None, procedure: str | None = None
) -> Page[restrictions.RestrictionRow]:
    """Masks, rejected seconds, excluded stretches, withdrawals and the like. Newest first."""
    with access.store.read() as session:
        rows = restrictions.list_restrictions(
            session, study=access.study, kind=kind, procedure=procedure
        )
    return page_of(rows, window)


@router.delete("/{restriction_id}", status_code=202)
def lift_restriction(restriction_id: str, access: Editor) -> list[JobRow]:
    """What it hid comes back. The jobs cut the stimuli that change."""
    return [*map(JobRow.of, lift_restrictions(access.caller, [restriction_id]))]
