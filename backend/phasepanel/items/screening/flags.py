"""A study's open flags, in the order and the groups in which they are reviewed."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from phasepanel.errors import Code, NotFoundError
from phasepanel.items.models import Clearance, Flag, FlagKind, FlagState, Item
from phasepanel.items.screening.findings import SHOWN_BEYOND_S
from phasepanel.items.screening.gate import IS_CUT, items_in_use
from phasepanel.items.screening.pictures import Picture, likeness
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures
from phasepanel.studies.models import Study
from phasepanel.video.recording import WHOLE, Rect

# As many crops as can be read on one screen.
_LARGEST_GROUP = 20
# Of the picture's height. A taller rectangle's text could not be read in a small crop.
_TALLEST_GROUPED = 0.2
# What reaches a stimulus's first or last frame goes on beyond it, for a time that nobody knows.
_UNSEEN_MARGIN_S = 5


@dataclass(frozen=True)
class FlagRow:
    id: str
    procedure: str
    kind: FlagKind
    # Times in the procedure: the stretch, and the frame that shows it best.
    start_s: float
    end_s: float
    frame_s: float
    score: float
    # The item whose stimuli show it, its second, and the length of its longest stimulus.
    item: str
    second: int
    length_s: int
    # False while a new mask has those stimuli cut again.
    is_cut: bool
    # Text's place, which serves as its mask, and the part that stimuli show. Both are fractions of
    # the picture before the crop.
    rectangle: Rect | None
    crop: Rect
    # The stretch that is proposed for leaving out.
    leave_out_s: tuple[float, float]
    # Text in the same place in several items of a procedure shares the id of its first flag.
    group: str
    # Changes with the procedure's crop and masks.
    picture: str
    # A live participant has been given the procedure, so a mask or a stretch is an amendment.
    shown: bool


@dataclass(frozen=True)
class Tally:
    """How the items in use were screened, and what became of the flags."""

    items: Counter[Clearance]
    flags: Counter[tuple[FlagKind, FlagState]]
    # Of the flags that were found fine, those that were accepted all at once.
    in_bulk: int

    def count(self, *states: FlagState) -> int:
        return sum(count for (_, state), count in self.flags.items() if state in states)

    @property
    def decided(self) -> int:
        return self.count(FlagState.FINE, FlagState.MASKED, FlagState.LEFT_OUT)


def flags_of(study: Study) -> Select[Flag]:
    return select(Flag).join(Procedure).where(Procedure.study_id == study.id)


def get_flags(session: Session, *, study: Study, public_ids: Collection[str]) -> list[Flag]:
    """These flags, in the order given and each once."""
    printable = [one for one in public_ids if one.isprintable()]
    named = session.scalars(flags_of(study).where(Flag.public_id.in_(printable)))
    found = {flag.public_id: flag for flag in named}
    for public_id in public_ids:
        if public_id not in found:
            message = f"The study {study.slug} has no flag {public_id!r}."
            raise NotFoundError(message, Code.NO_SUCH_FLAG, slug=study.slug)
    return [found[public_id] for public_id in dict.fromkeys(public_ids)]


def open_flags(session: Session, *, study: Study) -> list[FlagRow]:
    """By procedure. Within one, text comes first, since a mask can settle many flags."""
    flags = session.scalars(flags_of(study).where(Flag.state == FlagState.OPEN)).all()
    if not flags:
        return []
    columns = (Item.procedure_id, Item.second, Item.public_id, IS_CUT.label("is_cut"))
    in_use = session.execute(items_in_use(study).with_only_columns(*columns))
    items = {(item.procedure_id, item.second): item for item in in_use}
    by_procedure: dict[int, list[Flag]] = {}
    for flag in sorted(flags, key=lambda one: (one.kind != FlagKind.TEXT, one.start_s, one.id)):
        by_procedure.setdefault(flag.procedure_id, []).append(flag)
    rows = []
    for procedure in list_procedures(session, study=study):
        picture = Picture.of(procedure, study.definition)
        rows += [
            FlagRow(
                id=flag.public_id,
                procedure=procedure.name,
                kind=flag.kind,
                start_s=flag.start_s,
                end_s=flag.end_s,
                frame_s=flag.frame_s,
                score=flag.score,
                item=items[procedure.id, flag.second].public_id,
                is_cut=items[procedure.id, flag.second].is_cut,
                second=flag.second,
                length_s=picture.length_s,
                rectangle=Rect(*flag.rectangle) if flag.rectangle else None,
                crop=picture.recording.crop or WHOLE,
                leave_out_s=proposed_stretch(flag, picture),
                group=group[0].public_id,
                picture=picture.key,
                shown=procedure.shown,
            )
            for group in _groups(by_procedure.get(procedure.id, []))
            for flag in group
        ]
    return rows


def proposed_stretch(flag: Flag, picture: Picture) -> tuple[float, float]:
    """The flag's stretch with a margin, in whole seconds of the procedure."""
    first_s, last_s = flag.second - picture.length_s, flag.second
    before_s = _UNSEEN_MARGIN_S if flag.start_s - SHOWN_BEYOND_S <= first_s else 1
    after_s = _UNSEEN_MARGIN_S if flag.end_s + SHOWN_BEYOND_S >= last_s else 1
    end_s = min(int(flag.end_s) + 1 + after_s, picture.recording.seconds)
    return float(max(int(flag.start_s) - before_s, 0)), float(end_s)


def tally(session: Session, *, study: Study) -> Tally:
    items = items_in_use(study).with_only_columns(Item.clearance, func.count())
    columns = (Flag.kind, Flag.state, Flag.in_bulk)
    flags = flags_of(study).with_only_columns(*columns, func.count()).group_by(*columns)
    counts: Counter[tuple[FlagKind, FlagState]] = Counter()
    in_bulk = 0
    for kind, state, is_in_bulk, count in session.execute(flags):
        if state != FlagState.GONE:
            counts[kind, state] += count
            in_bulk += count * (is_in_bulk and state == FlagState.FINE)
    clearances = dict(session.execute(items.group_by(Item.clearance)).all())
    return Tally(Counter(clearances), counts, in_bulk)


def _groups(flags: Sequence[Flag]) -> list[list[Flag]]:
    """Text that keeps its place goes together. Each scene stands alone."""
    groups: list[list[Flag]] = []
    for flag in flags:
        fitting = (
            group
            for group in groups
            if flag.rectangle and group[0].rectangle and len(group) < _LARGEST_GROUP
            if max(flag.rectangle[3], group[0].rectangle[3]) <= _TALLEST_GROUPED
            if likeness(Rect(*group[0].rectangle), Rect(*flag.rectangle)) >= 0.5
        )
        if group := next(fitting, None):
            group.append(flag)
        else:
            groups.append([flag])
    return groups
