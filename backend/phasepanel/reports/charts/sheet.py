"""A figure that is laid out by hand, in inches from its top left corner.

Matplotlib's own layout takes longer than the drawing, and makes no room for long names.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, ScaledTranslation

from phasepanel.reports.charts.style import HEIGHT_IN, INK, LINE_IN, WIDTH_IN
from phasepanel.reports.charts.text import fit, height_of, width_of

EDGE = 0.04
RIGHT = WIDTH_IN - EDGE
# The lowest that anything may reach. Below it is the line for the stamp.
BOTTOM = HEIGHT_IN - 0.18
# The room that the numbers under an axis take.
TICKS_IN = 0.19
_KEY_IN = 0.3

T = TypeVar("T")


class Sheet:
    def __init__(self) -> None:
        self.figure = figure = Figure(figsize=(WIDTH_IN, HEIGHT_IN))
        top = ScaledTranslation(0, 1, figure.transFigure)  # type: ignore[arg-type]
        self.inches = Affine2D().scale(1, -1) + figure.dpi_scale_trans + top
        self._places: dict[Axes, tuple[float, float, float, float]] = {}

    def text(
        self, x: float, y: float, text: str, *, bold: bool = False, va: str = "center", **style: Any
    ) -> None:
        """Unless told otherwise, the text starts at `x` and has its middle at `y`.

        Lines are placed by their baselines, so that they align whatever letters they have.
        """
        top = y - {"top": 0, "center": 0.5, "bottom": 1}[va] * height_of([text])
        usual: dict[str, Any] = {
            "weight": "bold" if bold else "normal",
            "color": INK,
            "transform": self.inches,
        }
        for number, line in enumerate(text.split("\n")):
            if line:
                self.figure.text(x, top + (number + 0.78) * LINE_IN, line, **usual | style)

    def upright(self, right: float, middle: float, text: str) -> None:
        """The name of a vertical axis, reading upwards and ending at `right`."""
        for number, line in enumerate(reversed(text.split("\n"))):
            x = right - (number + 0.22) * LINE_IN
            turned: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "ha": "center"}
            self.figure.text(x, middle, line, color=INK, transform=self.inches, **turned)

    def heading(self, y: float, text: str, *, lines: int = 2) -> float:
        """Write across the sheet in bold, and return where the text ends."""
        text = fit(text, RIGHT - EDGE, lines=lines, bold=True)
        self.text(EDGE, y, text, bold=True, va="top")
        return y + height_of([text])

    def line(self, x: Sequence[float], y: Sequence[float], **style: Any) -> None:
        usual: dict[str, Any] = {"color": INK, "linewidth": 0.6, "transform": self.inches}
        self.figure.add_artist(Line2D(x, y, **usual | style))

    def box(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        """A rectangle behind everything else."""
        usual: dict[str, Any] = {"linewidth": 0, "zorder": -1, "transform": self.inches}
        self.figure.add_artist(Rectangle((x, y), width, height, **usual | style))

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        """Transparent axes without ticks."""
        ax = self.figure.add_axes((0, 0, 1, 1), facecolor="none", xticks=[], yticks=[])
        self._places[ax] = x, y, width, height
        # Placed, the empty labels are not moved clear of the ticks at each drawing.
        ax.xaxis.set_label_coords(0, 0)
        ax.yaxis.set_label_coords(0, 0)
        return ax

    def rows(self, x: float, top: float, width: float, bottom: float) -> Axes:
        """Axes with a scale along the bottom only. Their y is the sheet's."""
        ax = self.axes(x, top, width, bottom - top)
        ax.set_ylim(bottom, top)
        ax.spines["left"].set_visible(False)
        return ax

    def key(self, y: float, entries: Mapping[str, Mapping[str, Any]]) -> float:
        """A legend of names with their lines' styles. Returns where it ends."""
        if not entries:
            return y
        widths = [width_of(name) + _KEY_IN + 0.15 for name in entries]
        across = len(widths)
        if sum(widths) > RIGHT - EDGE:
            across = max(2, int((RIGHT - EDGE) / max(widths)))
            widths = [(RIGHT - EDGE) / across] * across
        for row in in_sets(list(entries), across):
            names = [fit(n, w - _KEY_IN - 0.1) for n, w in zip(row, widths, strict=False)]
            x, middle = EDGE, y + height_of(names) / 2
            for name, shown, width in zip(row, names, widths, strict=False):
                sample = {"linewidth": 1.1, "markevery": [1], **entries[name]}
                self.line([x, x + 0.125, x + 0.25], [middle] * 3, **sample)
                self.text(x + _KEY_IN, middle, shown)
                x += width
            y += height_of(names) + 0.03
        return y + 0.08

    def finish(self, bottom: float) -> Figure:
        """The figure, cut off under `bottom` but for the stamp's line."""
        total = bottom + HEIGHT_IN - BOTTOM
        self.figure.set_figheight(total)
        for ax, (x, y, width, height) in self._places.items():
            ax.set_position(
                (x / WIDTH_IN, 1 - (y + height) / total, width / WIDTH_IN, height / total)
            )
        return self.figure


def in_sets(things: Sequence[T], size: int) -> list[Sequence[T]]:
    return [things[start : start + size] for start in range(0, len(things), size)]


def evenly(count: int, most: int) -> int:
    """How many of `count` things go in each set, if as few sets as possible hold at most `most`."""
    return -(-count // -(-count // max(most, 1))) if count else 1
