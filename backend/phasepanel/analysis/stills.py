"""The stills whose phase readers found clearest and hardest, among those that may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from sqlalchemy import select

from phasepanel.analysis.items import stimulus_paths
from phasepanel.analysis.study_data import StudyData
from phasepanel.db.store import media_dir_of
from phasepanel.items.models import CLEARED, Clearance, Item, ItemStatus
from phasepanel.stats.grouping import grouped

OF_EACH_KIND = 6


@dataclass(frozen=True)
class Still:
    """An item's still, and how the analysed readers who saw it as a still answered."""

    item: str
    procedure: str
    phase: str
    path: Path
    answers: int
    right: int
    confidence: float | None

    @property
    def clarity(self) -> tuple[float, float, str]:
        """Sorts from hard to clear. Laplace's rule puts five of five above one of one."""
        return (self.right + 1) / (self.answers + 2), self.confidence or 0, self.item


def clearest_and_hardest(data: StudyData) -> tuple[list[Still], list[Still]]:
    """Stills that most readers got right, clearest first, and the others, hardest first."""
    ranked = sorted(_showable(data), key=lambda still: still.clarity)
    clear = [still for still in reversed(ranked) if 2 * still.right > still.answers]
    hard = [still for still in ranked if 2 * still.right < still.answers]
    return _varied(clear), _varied(hard)


def _showable(data: StudyData) -> list[Still]:
    """Screened stills in use, as they are cut now, whose label nobody has put in doubt.

    An open flag may be about text that is burnt into the whole recording, so it holds back every
    still of its procedure.
    """
    in_use = Item.status == ItemStatus.ACTIVE
    flagged = select(Item.procedure_id).where(in_use, Item.clearance == Clearance.FLAGGED)
    cleared = Item.clearance.in_(CLEARED), Item.procedure_id.not_in(flagged.correlate(None))
    paths, media_dir = (
        stimulus_paths(data.scope, in_use, *cleared),
        media_dir_of(data.scope.session),
    )
    stills = {c.name for c in data.definition.conditions if not c.length_s}
    found = []
    for key, own in grouped(
        (t for t in data.main if t.condition in stills), lambda t: t.item
    ).items():
        item, path = data.items[key], paths[key].get(0)
        if path and item.phase and not (item.disputed or item.corrected_phase):
            ratings = [trial.confidence for trial in own if trial.confidence is not None]
            found.append(
                Still(
                    item=key,
                    procedure=item.procedure,
                    phase=item.phase,
                    path=media_dir / path,
                    answers=len(own),
                    right=sum(trial.score or 0 for trial in own),
                    confidence=fmean(ratings) if ratings else None,
                )
            )
    return found


def _varied(stills: Sequence[Still]) -> list[Still]:
    """The first of each phase, so that one easy phase does not fill the figure."""
    return [own[0] for own in grouped(stills, lambda still: still.phase).values()][:OF_EACH_KIND]
