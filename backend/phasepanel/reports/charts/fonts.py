"""The figures' fonts. Each letter comes from the first of `FAMILIES` that has it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib_fontja import get_font_ttf_path

from phasepanel.files import written_aside

# DejaVu Sans with Western letters only. Each PDF embeds a part of every font that it uses, and
# cutting that from the whole of DejaVu Sans takes as long as drawing the figure twice.
SMALL = "DejaVu Sans Western"
FAMILIES = [SMALL, "DejaVu Sans", "IPAexGothic"]

_WESTERN = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "–—‘’“”…←→−≤≥"  # noqa: RUF001


def for_other_machines(svg: bytes) -> bytes:
    """The SVG naming fonts that its reader may have: not our small one, and any if all fail."""
    ours, theirs = (", ".join(f"'{name}'" for name in own) for own in (FAMILIES, FAMILIES[1:]))
    return svg.replace(ours.encode(), f"{theirs}, sans-serif".encode())


@cache
def register() -> None:
    """Make the families known to Matplotlib. The small font is cut once, into its cache folder."""
    # The Japanese font has one weight. Listed as bold too, it serves headings without a warning.
    fontManager.addfont(get_font_ttf_path())
    fontManager.ttflist.append(replace(fontManager.ttflist[-1], weight=700))
    for name, weight in [("DejaVuSans.ttf", 400), ("DejaVuSans-Bold.ttf", 700)]:
        small = Path(mpl.get_cachedir(), f"phasepanel-{mpl.__version__}-{len(_WESTERN)}-{name}")
        if not small.exists():
            _cut(Path(mpl.get_data_path(), "fonts/ttf", name), small)
        fontManager.ttflist.append(
            FontEntry(str(small), name=SMALL, weight=weight, size="scalable")
        )


def _cut(whole: Path, small: Path) -> None:
    options = subset.Options(layout_features=["kern"], glyph_names=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "MATH"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=_WESTERN)
    with subset.load_font(whole, options, dontLoadGlyphNames=False) as font:
        cutter.subset(font)
        with written_aside(small) as aside:
            font.save(aside)
