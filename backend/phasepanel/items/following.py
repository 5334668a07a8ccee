"""Making a procedure's items those of its part of the researcher's list."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from phasepanel.hashing import inputs_key
from phasepanel.items.listed import Entry
from phasepanel.items.models import Draw, Item, ItemStatus, Reference, Source
from phasepanel.items.service import items_of, retire

NOT_LISTED = "none of its seconds is on the list of items"


def list_key(entries: list[Entry]) -> str:
    """A digest of all that `follow_list` takes from the entries."""
    return inputs_key(1, [(one.second, one.references, bool(one.obstacle)) for one in entries])


def follow_list(session: Session, *, draw: Draw, entries: list[Entry]) -> None:
    """Add, retire and relabel items. The others keep their ids, stimuli and predictions."""
    wanted = {entry.second: entry.references for entry in entries if not entry.obstacle}
    items = items_of(session, procedure_id=draw.procedure_id)
    active = {item.second: item for item in items if item.status == ItemStatus.ACTIVE}
    for second in active.keys() - wanted.keys():
        retire(session, item=active.pop(second), status=ItemStatus.OUTDATED)
    for second, references in wanted.items():
        if second not in active:
            active[second] = Item(procedure_id=draw.procedure_id, second=second)
            session.add(active[second])
        _set_references(active[second], references)
    is_cut = all(any(stimulus.path for stimulus in item.stimuli) for item in active.values())
    has_gap = any(item.status == ItemStatus.WITHDRAWN for item in items)
    draw.ready = bool(active) and is_cut and not has_gap
    none_can = "none of its listed seconds can be shown"
    draw.shortfall = None if active or has_gap else none_can if entries else NOT_LISTED
    draw.list_key = list_key(entries)


def _set_references(item: Item, references: Mapping[str, str]) -> None:
    held = {one.prompt: one for one in item.references if one.source == Source.ANNOTATION}
    for key in held.keys() - references.keys():
        item.references.remove(held[key])
    for key, value in references.items():
        if key in held:
            held[key].value = value
        else:
            item.references.append(Reference(prompt=key, source=Source.ANNOTATION, value=value))
