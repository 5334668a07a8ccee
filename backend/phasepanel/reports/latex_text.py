"""Any text as LaTeX, and the preamble that lets its letters be printed."""

import re
import unicodedata
from importlib.resources import files
from string import Template

from phasepanel.reports import paper
from phasepanel.reports.document import printable

# With the default font encoding, < > and | would print as other signs.
_ESCAPES = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # After a command, these would be its options.
    "\n": " ",
    "\xa0": "~",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"\textpm{}",
    "−": r"\textminus{}",
    "–": r"\textendash{}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "α": r"$\alpha$",  # noqa: RUF001
    "κ": r"$\kappa$",
}
# Beyond ASCII, pdfLaTeX has Latin-1, most of Latin Extended-A, and these signs.
_FOREIGN = re.compile("[^\0-\u017f‘’‚“”„—…•‰€™†‡←→ȘșȚț]|[ĦħĵĸĿŀŉŊŋŦŧſ]")  # noqa: RUF001
_LONG_WORD = re.compile(rf"\S{{{paper.LONGEST_WORD + 1},}}")


def escape(text: str) -> str:
    """The text as it was typed. A word too long for a column may break."""
    # A null, which printable text lacks, stands for each place where a line may break.
    text = unicodedata.normalize("NFC", printable(text))
    text = _LONG_WORD.sub(lambda word: _breakable(word[0]), text)
    escaped = "".join(_ESCAPES.get(letter, letter) for letter in text)
    return re.sub("-(?=-)", r"-\\mbox{}", escaped).replace("\0", r"\allowbreak{}")


def _breakable(word: str) -> str:
    """With a null after each / . and _, and after each letter of a piece that is still too long."""
    pieces = filter(None, re.split(r"(?<=[/._])(?=\w)", word))
    return "\0".join("\0".join(p) if len(p) > paper.LONGEST_WORD else p for p in pieces)


def preamble(body: str, *, footer: str) -> str:
    """Asks for LuaLaTeX if the body has letters that pdfLaTeX lacks, and would print as boxes."""
    foreign = sorted(set(_FOREIGN.findall(body + footer)))
    template = files("phasepanel_frontend") / "templates/report/preamble.tex"
    return Template(template.read_text("utf-8")).substitute(
        program="lualatex" if foreign else "pdflatex",
        lacking="".join(f"\\lacking{{{ord(letter):04X}}}\n" for letter in foreign),
        margin=paper.MARGIN_MM,
        figure_height=paper.FIGURE_HEIGHT_PT,
        footer=footer,
    )
