"""Keeping a rejected second out of a draw, while every other item stays as it is. Pure."""

from collections.abc import Collection, Sequence

from phasepanel.items import sampling
from phasepanel.items.sampling import Pick
from phasepanel.studies.definition.document import Definition
from phasepanel.timeline import Timeline


def pick_showing(second: int, picks: Collection[Pick], definition: Definition) -> Pick | None:
    """The pick at this second, or else the nearest whose snippet shares pictures with its own.

    A new draw may land a second beside a rejected one, where the same face is still in view.
    """
    reach_s = min(definition.lengths_s[-1], definition.sampling.spacing_s - 1)
    near = [pick for pick in picks if abs(pick.second - second) <= reach_s]
    return min(near, key=lambda pick: (abs(pick.second - second), pick), default=None)


def replacement(
    gone: Pick,
    picks: Sequence[Pick],
    *,
    avoid: Collection[int],
    timeline: Timeline,
    name: str,
    seconds: int,
    definition: Definition,
) -> Pick | None:
    """Another second of the same phase, or None if there is no room beside the other picks."""
    return sampling.redraw(
        timeline,
        name=name,
        seconds=seconds,
        definition=definition,
        phase=gone.phase,
        keep=[pick for pick in picks if pick != gone],
        rejected={gone.second, *avoid},
    )
