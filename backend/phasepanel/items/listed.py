"""A researcher's own list of items, which takes the place of sampling in the whole study.

The list is an input, as annotations are, and is stored with each procedure. An entry is an item
for as long as nothing stands in its way.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Text, cast, exists, select
from sqlalchemy.orm import Session

from phasepanel.items.cells import Values
from phasepanel.items.sampling import shows
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures, recording_of, timeline_of
from phasepanel.procedures.timelines import stretches
from phasepanel.restrictions.kinds import RejectedSecond, WithdrawnItem
from phasepanel.restrictions.record import by_subject
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import PHASE
from phasepanel.timeline import Span

MOST_LISTED = 20_000
MOST_PER_PROCEDURE = 200

Given = dict[str, str | None]
"""An entry's references by prompt. A phase of None says not to take the annotation's either."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One second on the list. `obstacle` says why it is no item now, if it is not."""

    procedure: str
    second: int
    references: dict[str, str]
    # References that do not count now, since the study file has lost their prompt or option.
    unusable_references: dict[str, str]
    obstacle: str | None

    @property
    def note(self) -> str:
        """What is amiss with it, as sentences. Empty if nothing is."""
        held_back = [f"It is not shown: {self.obstacle}."] if self.obstacle else []
        unusable = self.unusable_references.items()
        lost = (
            f"{value!r} is no reference: {key} has no such option now." for key, value in unusable
        )
        return " ".join([*held_back, *lost])


class Limits(NamedTuple):
    """What decides which seconds of one procedure can be items."""

    definition: Definition
    seconds: int
    excluded: Sequence[Span]
    # Seconds whose items were redrawn or withdrawn.
    hidden: Collection[int]

    def obstacle(self, second: int, *, is_new: bool = False) -> str | None:
        """Why the second cannot be an item. A new one also keeps clear of hidden snippets."""
        longest_s = self.definition.lengths_s[-1]
        if second >= self.seconds:
            return f"the recording ends before it, with second {self.seconds - 1:,}"
        if second < longest_s:
            return f"its snippet of {longest_s} s would start before the recording"
        for span in self.excluded:
            if shows(second, span, self.definition):
                times = f"{span.start_s:.10g} to {span.end_s:.10g} s"
                return f"it would show the excluded stretch from {times} ({span.label})"
        for hidden in self.hidden:
            if abs(second - hidden) <= (longest_s if is_new else 0):
                return f"it would show the item at {hidden} s, which was redrawn or withdrawn"
        return None


class ListReader:
    """Gives the entries of a study's procedures, as the study and its restrictions stand now."""

    def __init__(self, session: Session, study: Study) -> None:
        self._study, self.values = study, Values(study.definition)
        self._hidden = [by_subject(session, study.key, k) for k in (RejectedSecond, WithdrawnItem)]

    def limits(self, procedure: Procedure) -> Limits:
        definition, key = self._study.definition, self._study.key_of(procedure.name)
        return Limits(
            definition,
            recording_of(procedure, definition).seconds,
            [Span(**vars(one)) for one in stretches(timeline_of(procedure))],
            sorted(vars(one)["second"] for of_kind in self._hidden for one in of_kind[key]),
        )

    def entries(self, procedure: Procedure) -> Iterator[Entry]:
        """In order of time. Where the list is silent on the phase, the annotation gives it."""
        if not procedure.listed:
            return
        limits, segments = self.limits(procedure), timeline_of(procedure).segments
        for second, given in sorted(given_for(procedure).items()):
            annotated = (span.label for span in segments if span.start_s <= second < span.end_s)
            written = {k: v for k, v in ({PHASE: next(annotated, None)} | given).items() if v}
            found = {key: self.values.find(key, text) for key, text in written.items()}
            yield Entry(
                procedure.name,
                second,
                references={key: value for key in self.values.prompts if (value := found.get(key))},
                unusable_references={key: written[key] for key in found if not found[key]},
                obstacle="the procedure is withdrawn"
                if procedure.withdrawn
                else limits.obstacle(second),
            )


def list_entries(session: Session, *, study: Study) -> list[Entry]:
    """The whole list, by procedure and second."""
    reader = ListReader(session, study)
    return [one for each in list_procedures(session, study=study) for one in reader.entries(each)]


def has_list(session: Session, *, study: Study) -> bool:
    """Whether the study's items are listed by a researcher, and not sampled."""
    listed = exists().where(Procedure.study_id == study.id, Procedure.listed.is_not(None))
    return bool(session.scalar(select(listed)))


def awaits_list(session: Session, *, study: Study) -> bool:
    """Whether the study can get items only from a list, and nothing is on it."""
    ours = Procedure.study_id == study.id
    if has_list(session, study=study):
        return not session.scalar(
            select(exists().where(ours, cast(Procedure.listed, Text) != "{}"))
        )
    return not has_phase_annotations(session, study=study)


def has_phase_annotations(session: Session, *, study: Study) -> bool:
    annotated = Procedure.segments.any(excluded=False)
    return bool(session.scalar(select(exists().where(Procedure.study_id == study.id, annotated))))


def given_for(procedure: Procedure) -> dict[int, Given]:
    """The procedure's part of the list, keyed by second."""
    return {int(second): given for second, given in (procedure.listed or {}).items()}


def set_given(procedure: Procedure, entries: dict[int, Given]) -> None:
    procedure.listed = {str(second): entries[second] for second in sorted(entries)}
