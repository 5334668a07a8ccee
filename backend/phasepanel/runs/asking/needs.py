"""Which replies an asked run needs, and which of those that it has still hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Select, case, select
from sqlalchemy.orm import Session, aliased

from phasepanel.hashing import digest
from phasepanel.items.models import CLEARED, Item, Stimulus
from phasepanel.items.screening.gate import items_in_use
from phasepanel.procedures.service import recording_of
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.asking.wording import Wording, wordings
from phasepanel.runs.inputs import usable_procedures
from phasepanel.runs.models import Reply
from phasepanel.studies.models import Study


class Files(NamedTuple):
    """An item's stimulus at one length, and its still if it has one. Both are cut and screened."""

    stimulus: str
    still: str | None


class Request(NamedTuple):
    """One prompt about one item. Without `files`, the item may not be sent just now."""

    item_id: int
    prompt: str
    pictures_key: str
    files: Files | None


@dataclass(frozen=True)
class Needs:
    """What a run lacks to be complete and current."""

    wordings: dict[str, Wording]
    # For each prompt, a digest of its text and of the settings that decide the reply.
    request_keys: dict[str, str]
    total: int
    lacking: list[Request]

    @property
    def sendable(self) -> list[Request]:
        return [one for one in self.lacking if one.files]

    @property
    def held_back(self) -> int:
        """How many items lack a reply, and are not cut, not screened or flagged."""
        return len({one.item_id for one in self.lacking if not one.files})


def needs_of(
    session: Session, *, study: Study, length_s: int, asking: Asking, run_id: int | None
) -> Needs:
    """Compare a run's replies with the study as it is now. Without a run, all are lacking."""
    worded, pictures = wordings(study, length_s), pictures_keys(session, study=study)
    decisive = asking.decisive(length_s)
    keys = {key: digest(one.text, one.options, decisive) for key, one in worded.items()}
    replies = select(Reply.item_id, Reply.prompt, Reply.pictures_key, Reply.request_key)
    there = {*map(tuple, session.execute(replies.where(Reply.run_id == run_id)))}
    requests = [
        Request(item_id, prompt, pictures[procedure_id], Files(path, still) if path else None)
        for item_id, procedure_id, path, still in session.execute(_items(study, length_s))
        if procedure_id in pictures
        for prompt in worded
    ]
    lacking = [one for one in requests if (*one[:3], keys[one.prompt]) not in there]
    return Needs(worded, keys, len(requests), lacking)


def may_be_sent(session: Session, *, study: Study, length_s: int, request: Request) -> bool:
    """Whether the request's very files are still in use and cleared. Each cut has new names."""
    row = session.execute(_items(study, length_s).where(Item.id == request.item_id)).first()
    return row is not None and row[2:] == request.files


def pictures_keys(session: Session, *, study: Study) -> Mapping[int, str]:
    """By id, a digest of the video, crop and masks of each procedure that is not withdrawn."""
    procedures = usable_procedures(session, study=study)
    return {one.id: recording_of(one, study.definition).key for one in procedures}


def _items(study: Study, length_s: int) -> Select[int, int, str | None, str | None]:
    """Each item in use: its id, its procedure's, its stimulus if that is cleared, and its still."""
    shown, still = aliased(Stimulus), aliased(Stimulus)
    cleared = case((Item.clearance.in_(CLEARED), shown.path))
    return (
        items_in_use(study)
        .outerjoin(shown, (shown.item_id == Item.id) & (shown.length_s == length_s))
        .outerjoin(still, (still.item_id == Item.id) & (still.length_s == 0))
        .with_only_columns(
            Item.id, Item.procedure_id, cleared, still.path, maintain_column_froms=True
        )
    )
