"""Making, revoking and replacing personal links, and noting that one was opened."""

from collections.abc import Collection

from sqlalchemy import func, select

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.restrictions.kinds import RevokedLink
from phasepanel.studies.models import PersonalLink, Study, StudyStatus
from phasepanel.studies.personal_links import give_new_code

MOST_AT_ONCE = 10_000
MOST_IN_A_STUDY = 100_000
MOST_CHANGED_AT_ONCE = 1000


def make_links(caller: Caller, *, count: int, group: str | None = None) -> int:
    """Make a batch of links for the live cohort, and return its number."""
    if not 1 <= count <= MOST_AT_ONCE:
        raise UserError(f"Make between 1 and {MOST_AT_ONCE:,} links at a time.")
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        _require_not_closed(study)
        groups = study.definition.analysis.group_names(study.definition.profile)
        if group is not None and group not in groups:
            raise UserError(f"The study has no group {group!r}. Choose from {', '.join(groups)}.")
        so_far = select(func.count(), func.coalesce(func.max(PersonalLink.batch), 0) + 1)
        made, batch = session.execute(so_far.where(PersonalLink.study_id == study.id)).one()
        if made + count > MOST_IN_A_STUDY:
            raise UserError(
                f"A study can have {MOST_IN_A_STUDY:,} personal links, and this one has {made:,}."
            )
        session.add_all(
            give_new_code(PersonalLink(study_id=study.id, batch=batch, group=group))
            for _ in range(count)
        )
        change.record(events.PersonalLinksMade(batch=batch, count=count))
    return batch


def revoke_links(caller: Caller, invitation_ids: Collection[str]) -> None:
    """These links admit nobody any more.

    Whoever has consented by one goes on: stopping them would show which participant they are.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        links = _named(change, invitation_ids)
        for link in links:
            change.restrict(link.key, RevokedLink())
        change.record(events.PersonalLinksRevoked(invitations=[one.public_id for one in links]))


def renew_links(caller: Caller, invitation_ids: Collection[str]) -> None:
    """Revoke these invitations' links, and give each a fresh one."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        _require_not_closed(change.study)
        links = _named(change, invitation_ids)
        for link in links:
            if link.finished:
                raise UserError(
                    f"The holder of {link.public_id} has finished, and another link would let "
                    "them take part twice. To invite someone else, make a new link."
                )
            change.restrict(link.key, RevokedLink())
            give_new_code(link)
        change.record(events.PersonalLinksReplaced(invitations=[one.public_id for one in links]))


def note_opened(store: Store, link: PersonalLink) -> None:
    """A person has been at the link's consent page. It leaves no audit event, and so no time."""
    if not link.opened:
        with store.write() as session:
            session.get_one(PersonalLink, link.id).opened = True


def _require_not_closed(study: Study) -> None:
    if study.status == StudyStatus.CLOSED:
        raise UserError("The study is closed, so a new link would admit nobody.")


def _named(change: Change, invitation_ids: Collection[str]) -> list[PersonalLink]:
    if not 1 <= len(invitation_ids) <= MOST_CHANGED_AT_ONCE:
        raise UserError(f"Name between 1 and {MOST_CHANGED_AT_ONCE:,} invitations at a time.")
    ours = select(PersonalLink).filter_by(study_id=change.study.id).order_by(PersonalLink.id)
    links = change.session.scalars(ours.where(PersonalLink.public_id.in_(invitation_ids))).all()
    if unknown := set(invitation_ids) - {link.public_id for link in links}:
        raise NotFoundError(f"The study has no invitation {min(unknown)!r}.")
    return list(links)
