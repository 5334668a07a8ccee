"""Personal links as the team sees them: all that it may know about each."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, paginate
from phasepanel.studies.links import coded_path
from phasepanel.studies.models import PersonalLink, Study
from phasepanel.studies.personal_links import is_revoked

EVERY_LINK = Window(limit=2**31 - 1)


class LinkState(StrEnum):
    """What to choose links by. Only `revoked` and `finished` include revoked ones."""

    VALID = auto()
    UNOPENED = auto()
    UNFINISHED = auto()
    FINISHED = auto()
    REVOKED = auto()


@dataclass(frozen=True)
class Choice:
    """Which of a study's links to list. What is left out does not narrow the list."""

    batch: int | None = None
    group: str | None = None
    state: LinkState | None = None
    invitation_ids: Collection[str] = ()


@dataclass(frozen=True, slots=True)
class LinkRow:
    invitation_id: str
    # None once it is revoked.
    link: str | None
    group: str | None
    batch: int
    opened: bool
    finished: bool
    revoked: bool


class BatchRow(NamedTuple):
    number: int
    group: str | None
    size: int


def link_rows(
    session: Session, *, study: Study, base_url: str, choice: Choice, window: Window = EVERY_LINK
) -> Page[LinkRow]:
    """The chosen links in the order in which they were made, which no use of them changes."""
    link, revoked = PersonalLink, is_revoked(study)
    query = select(link.code, link.public_id, link.group, link.batch, link.opened, link.finished)
    query = query.where(link.study_id == study.id).order_by(link.id)
    states = {
        LinkState.VALID: ~revoked,
        LinkState.UNOPENED: and_(~revoked, ~link.opened),
        LinkState.UNFINISHED: and_(~revoked, ~link.finished),
        LinkState.FINISHED: link.finished.is_(True),
        LinkState.REVOKED: revoked,
    }
    if choice.state:
        query = query.where(states[choice.state])
    if choice.batch is not None:
        query = query.where(link.batch == choice.batch)
    if choice.group:
        query = query.where(link.group == choice.group)
    if choice.invitation_ids:
        query = query.where(link.public_id.in_(choice.invitation_ids))

    def row(code: str, id_: str, group: str | None, batch: int, *flags: bool) -> LinkRow:
        opened, finished, is_gone = flags
        address = None if is_gone else base_url + coded_path(study, code)
        return LinkRow(id_, address, group, batch, opened, finished, is_gone)

    return paginate(session, query.add_columns(revoked), window, row)


def batch_rows(session: Session, *, study: Study) -> list[BatchRow]:
    key = PersonalLink.batch, PersonalLink.group
    found = select(*key, func.count()).where(PersonalLink.study_id == study.id)
    return [*map(BatchRow._make, session.execute(found.group_by(*key).order_by(*key)))]
