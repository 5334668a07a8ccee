"""A researcher's ways in. When one ends, so do their previews, since those show patient video."""

from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events, service, tokens
from phasepanel.accounts.models import Researcher, TokenKind
from phasepanel.db.store import Store
from phasepanel.studies.links import end_previews
from phasepanel.studies.models import Link


def sign_in_by_link(store: Store, secret: str) -> tuple[Researcher, str] | None:
    """Spend a one-time link. Returns its holder and a session's secret, or None if it is void."""
    with store.write() as session:
        researcher = tokens.spend(session, secret=secret, kind=TokenKind.LINK)
        if researcher is None:
            return None
        return researcher, service.start_session(session, researcher=researcher, how="a link")


def sign_out(store: Store, secret: str) -> None:
    with store.write() as session:
        if researcher := tokens.spend(session, secret=secret, kind=TokenKind.SESSION):
            _end_previews(session, researcher)


def set_credentials(store: Store, researcher: Researcher, *, name: str, password_hash: str) -> str:
    """Sign every browser out. Returns the secret of a new session, for the one that asked."""
    with store.write() as session:
        researcher = session.get_one(Researcher, researcher.id)
        service.set_credentials(
            session, researcher=researcher, name=name, password_hash=password_hash
        )
        _end_previews(session, researcher)
        return service.start_session(session, researcher=researcher, how="their password")


def make_sign_in_link(store: Store, *, name: str | None, void_password: bool) -> str:
    """Make a link that signs a researcher in once. Without a name, it is for the owner."""
    with store.write() as session:
        researcher = service.named_or_owner(session, name=name)
        happened: list[events.Event] = [events.SignInLinkMade(researcher=researcher.name)]
        if void_password:
            service.void_password(session, researcher=researcher)
            _end_previews(session, researcher)
            happened.append(events.PasswordVoided(researcher=researcher.name))
        for event in happened:
            audit.record(session, event, actor=audit.COMMAND_LINE)
        return service.sign_in_link(session, researcher=researcher, settings=store.settings)


def make_token(session: Session, researcher: Researcher, *, name: str, actor: str) -> str:
    """Returns the API token's secret, which cannot be shown again."""
    audit.record(session, events.TokenMade(name=name), actor=actor)
    return tokens.issue(session, researcher=researcher, kind=TokenKind.API, name=name)


def revoke_token(store: Store, researcher: Researcher, public_id: str) -> None:
    with store.write() as session:
        token = tokens.revoke(session, researcher=researcher, public_id=public_id)
        _end_previews(session, researcher)
        audit.record(session, events.TokenRevoked(name=token.name), actor=researcher.name)


def _end_previews(session: Session, researcher: Researcher) -> None:
    end_previews(session, Link.researcher_id == researcher.id)
