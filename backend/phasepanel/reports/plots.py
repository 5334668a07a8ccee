"""What the sections share in building figures."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from matplotlib.figure import Figure

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.style import model_colour
from phasepanel.reports.content import Block, Missing, Plot, or_missing
from phasepanel.reports.prose import Words

T = TypeVar("T")


def paged(
    name: str,
    title: str,
    caption: Words,
    draw: Callable[[T], Figure],
    pages: Iterable[T],
    *,
    folded: bool = False,
    file_only: bool = False,
) -> list[Plot]:
    """A figure for each page: `name`, then `name_2` and so on. None is shrunk to fit."""
    return [
        Plot(
            name + f"_{number}" * (number > 1),
            title + ", continued" * (number > 1),
            caption,
            partial(draw, page),
            folded,
            file_only,
        )
        for number, page in enumerate(pages, 1)
    ]


def all_or_missing(plots: Sequence[Plot], *needs: tuple[object, str]) -> list[Block]:
    """A figure's pages, or once the reason given with the first thing that it needs and lacks."""
    first = or_missing(plots[0], *needs)
    return [first] if isinstance(first, Missing) else [*plots]


def colour_of_run(data: StudyData, run: RunRow) -> str:
    """A model has the same colour in every figure, whatever share of the data it was trained on."""
    if run in data.phase_runs:
        return model_colour(data.phase_runs.index(run))
    kinds = [(each.full_name, each.recipe) for each in data.phase_runs]
    kinds += dict.fromkeys(k for r in data.runs if (k := (r.full_name, r.recipe)) not in kinds)
    return model_colour(kinds.index((run.full_name, run.recipe)))
