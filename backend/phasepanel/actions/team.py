"""Inviting researchers to a study, changing their roles and removing them."""

from phasepanel.accounts import events, members, service
from phasepanel.accounts.models import Researcher, StudyRole
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.restrictions.kinds import RemovedMember
from phasepanel.restrictions.record import about, lift
from phasepanel.studies.models import Study


def invite(caller: Caller, role: StudyRole) -> str:
    """Returns the secret of a link that lets one researcher join."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        change.record(events.Invited(role=role))
        return members.invite(change.session, study_id=caller.study_id, role=role)


def cancel_invitation(caller: Caller, public_id: str) -> None:
    with changing(caller, procedures=NO_PROCEDURE) as change:
        members.cancel_invitation(change.session, study_id=caller.study_id, public_id=public_id)
        change.record(events.InvitationCancelled())


def accept_invitation(
    store: Store,
    secret: str,
    *,
    researcher: Researcher | None,
    name: str | None,
    password_hash: str,
) -> tuple[Study, str | None]:
    """Join as this researcher, or with None as a new one. A new one gets a session's secret too.

    Someone who has the role already leaves the invitation unused, for whoever it was meant for.
    """
    with store.read() as session:
        study_id = members.get_invitation(session, secret=secret).study_id
    joining, sign_in = researcher or Researcher(), None
    with changing(Caller(store, study_id, joining), procedures=NO_PROCEDURE) as change:
        session = change.session
        invitation = members.get_invitation(session, secret=secret, lock=True)
        if researcher is None:
            if name is None:
                raise UserError("Choose a name to sign in with.")
            service.set_credentials(
                session, researcher=joining, name=name, password_hash=password_hash
            )
            sign_in = service.start_session(session, researcher=joining, how="an invitation")
        elif members.has_role(session, researcher=joining, study_id=study_id, role=invitation.role):
            return change.study, None
        members.grant(session, researcher=joining, study_id=study_id, role=invitation.role)
        _record_role(change, joining, invitation.role, is_lower=False)
        change.record(events.Joined(role=invitation.role))
        session.delete(invitation)
    return change.study, sign_in


def set_role(caller: Caller, member_id: str, role: StudyRole | None) -> None:
    """A role of None removes the member. Whoever is no longer an editor loses their previews."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        member = members.get_member(change.session, study_id=caller.study_id, public_id=member_id)
        if role == member.role:
            return
        researcher = member.researcher
        _record_role(change, researcher, role, is_lower=not (role and role.includes(member.role)))
        if member.role == StudyRole.OWNER:
            # Or a former owner could come back through an invitation of their own.
            for invitation in members.open_invitations(change.session, study_id=caller.study_id):
                change.session.delete(invitation)
                change.record(events.InvitationCancelled())
        members.set_role(change.session, membership=member, role=role)
        change.record(
            events.RoleChanged(member=researcher.name, role=role)
            if role
            else events.MemberRemoved(member=researcher.name)
        )


def _record_role(
    change: Change, researcher: Researcher, role: StudyRole | None, *, is_lower: bool
) -> None:
    """Once someone has lost a role, the record holds the most that a restore may give them."""
    earlier = about(change.session, change.study.key, researcher.public_id, RemovedMember)
    lift(change.session, earlier)
    if (is_lower or earlier) and role != StudyRole.OWNER:
        change.restrict(researcher.public_id, RemovedMember(role))
