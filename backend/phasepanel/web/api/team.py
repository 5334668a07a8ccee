"""A study's researchers and its audit log."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel

from phasepanel.accounts import audit, members
from phasepanel.accounts.models import StudyRole
from phasepanel.actions import team
from phasepanel.db.paging import Page, paginate
from phasepanel.web.access import Owner, Paged, Viewer
from phasepanel.web.api.shapes import AuditRow, Row
from phasepanel.web.context import absolute_url

router = APIRouter(prefix="/studies/{slug}", tags=["Team"])


class GivenRole(BaseModel):
    role: StudyRole


class MemberRow(Row):
    name: str
    role: StudyRole


class InvitationRow(Row):
    role: StudyRole
    expires_at: datetime


@router.get("/members")
def list_members(access: Viewer) -> list[MemberRow]:
    """Besides these, the installation's owner owns every study."""
    with access.store.read() as session:
        return [
            MemberRow(id=member.researcher.public_id, name=member.researcher.name, role=member.role)
            for member in members.list_members(session, study_id=access.study.id)
        ]


@router.put("/members/{member_id}", status_code=204)
def change_role(member_id: str, given: GivenRole, access: Owner) -> None:
    team.set_role(access.caller, member_id, given.role)


@router.delete("/members/{member_id}", status_code=204)
def remove_member(member_id: str, access: Owner) -> None:
    team.set_role(access.caller, member_id, None)


@router.get("/invitations")
def list_invitations(access: Owner) -> list[InvitationRow]:
    with access.store.read() as session:
        invitations = members.open_invitations(session, study_id=access.study.id)
        return [InvitationRow.of(invitation) for invitation in invitations]


@router.post("/invitations", status_code=201)
def invite(given: GivenRole, access: Owner, request: Request) -> dict[str, str]:
    """A link that lets one researcher join, within seven days."""
    secret = team.invite(access.caller, given.role)
    return {"link": absolute_url(request, f"/admin/invitation?token={secret}")}


@router.delete("/invitations/{invitation_id}", status_code=204)
def cancel_invitation(invitation_id: str, access: Owner) -> None:
    team.cancel_invitation(access.caller, invitation_id)


@router.get("/audit")
def list_events(access: Viewer, window: Paged) -> Page[AuditRow]:
    """Changes and exports, newest first."""
    with access.store.read() as session:
        return paginate(session, audit.events(study_id=access.study.id), window, AuditRow.of)
