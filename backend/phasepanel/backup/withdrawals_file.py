"""Reading withdrawals.txt, which release 0.1 kept in place of the record of restrictions.

A line is the public id of a withdrawn participant or item, or a note in JSON.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Researcher, Token, TokenKind
from phasepanel.backup.unrecorded import inferred_entry
from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions import kinds
from phasepanel.restrictions.copies import Entry, damage_in
from phasepanel.restrictions.record import NO_STUDY
from phasepanel.studies.models import Study
from phasepanel.studies.service import list_studies
from phasepanel.survey.models import Participant

FILE = "withdrawals.txt"
_PUBLIC_ID = re.compile(r"x[0-9a-f]{16}")


class Note(BaseModel, frozen=True):
    """All masks of a study or procedure at one time, or all API tokens of a researcher."""

    # `Study.key_of(procedure)`, `Study.key`, or the researcher's public id.
    of: str
    at: AwareDatetime
    masks: tuple[tuple[float, float, float, float], ...] = ()
    tokens: tuple[str, ...] = ()


class Withdrawals(NamedTuple):
    """What could be read of one such file. `damage` is a sentence on what could not."""

    public_ids: set[str]
    notes: list[Note]
    damage: str | None = None


def read_withdrawals(folder: Path) -> Withdrawals:
    """The file in this folder. It is empty if the folder has none."""
    path = folder / FILE
    try:
        lines = path.read_text(errors="replace").splitlines()
    except FileNotFoundError:
        return Withdrawals(set(), [])
    except OSError as error:
        return Withdrawals(set(), [], f"{path} cannot be read: {error.strerror}.")
    public_ids, notes, lost = set(), [], []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if _PUBLIC_ID.fullmatch(line):
            public_ids.add(line)
        elif line:
            try:
                notes.append(Note.model_validate_json(line))
            except ValidationError:
                lost.append(number)
    return Withdrawals(public_ids, notes, damage_in(path, lost))


def as_entries(
    backup: Session, files: Sequence[Withdrawals], *, taken_at: datetime, record: Collection[Entry]
) -> Iterator[Entry]:
    """The restrictions that the files put on what this backup holds."""
    public_ids = {public_id for file in files for public_id in file.public_ids}
    later = defaultdict(list)
    for note in sorted((note for file in files for note in file.notes), key=lambda note: note.at):
        if note.at >= taken_at:  # A mask that only earlier notes name had been taken off.
            later[note.of].append(note)
    recorded_ids = {entry.public_id for entry in record}
    for study in list_studies(backup):
        for who in backup.scalars(select(Participant.public_id).filter_by(study_id=study.id)):
            if who in public_ids:
                yield inferred_entry(study.key, who, kinds.WithdrawnParticipant())
        procedures = backup.scalars(select(Procedure).filter_by(study_id=study.id)).all()
        for key in (study.key, *(study.key_of(procedure.name) for procedure in procedures)):
            for mask in (mask for note in later[key] for mask in note.masks):
                yield inferred_entry(study.key, key, kinds.Masked(*mask))
        for procedure in procedures:
            yield from _withdrawn_items(backup, study, procedure, public_ids, recorded_ids)
    tokens = select(Token.public_id, Researcher.public_id).join(Researcher)
    for token, who in backup.execute(tokens.where(Token.kind == TokenKind.API)).all():
        if any(token not in note.tokens for note in later[who]):
            yield inferred_entry(NO_STUDY, token, kinds.OldToken())


def _withdrawn_items(
    backup: Session,
    study: Study,
    procedure: Procedure,
    public_ids: Collection[str],
    recorded_ids: Collection[str],
) -> list[Entry]:
    """Release 0.1 withdrew a procedure by withdrawing each of its items."""
    in_use = select(Item.public_id, Item.second).order_by(Item.second)
    items = backup.execute(in_use.filter_by(procedure_id=procedure.id, status=ItemStatus.ACTIVE))
    seconds = dict(items.all())
    named = [second for public_id, second in seconds.items() if public_id in public_ids]
    key = study.key_of(procedure.name)
    whole = inferred_entry(study.key, key, kinds.WithdrawnProcedure())
    if named and (len(named) == len(seconds) or whole.public_id in recorded_ids):
        return [whole]
    return [inferred_entry(study.key, key, kinds.WithdrawnItem(second)) for second in named]
