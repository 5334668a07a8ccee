"""The report's sentences. Numbers, references and gaps keep their kind until they are printed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import Formatter


@dataclass(frozen=True)
class Format:
    """How a number is printed: times `scale`, by a Python format spec, or "p" for a p value."""

    spec: str
    scale: float = 1

    def __call__(self, value: float) -> str:
        if self.spec != "p":
            return format(self.scale * value, self.spec).replace("-", "−")
        if value < 0.001:
            return "<0.001"
        # Rounding must not carry a p value across the usual threshold.
        return f"{value:.4f}" if 0.0495 <= value < 0.0505 else f"{value:.3f}"


@dataclass(frozen=True)
class Value:
    """An unrounded number in a sentence. `cell` is the table, row and column that it is from."""

    value: float
    show: Format = Format("g")
    cell: tuple[str, int, str] | None = None


@dataclass(frozen=True)
class Ref:
    """A table or figure by its name. It prints as its number, such as "Table S2"."""

    name: str


class See:
    """Prints as " (Figure 1, Table S2)", without those of the named blocks that are left out."""

    def __init__(self, *names: str) -> None:
        self.names = names


@dataclass(frozen=True)
class Gap:
    """What only the authors know. It prints highlighted, as "[Authors: what]"."""

    what: str


Part = str | Value | Ref | See | Gap


@dataclass(frozen=True)
class Prose:
    """Text with typed parts. Like a string, it can be added to and multiplied by a condition."""

    parts: tuple[Part, ...] = ()

    def __add__(self, other: "Prose | Part") -> "Prose":
        return Prose(self.parts + parts_of(other))

    def __radd__(self, other: Part) -> "Prose":
        return Prose(parts_of(other) + self.parts)

    def __mul__(self, times: int) -> "Prose":
        return Prose(self.parts * times)

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __format__(self, spec: str) -> str:
        raise TypeError("An f-string would lose the parts of prose. Use `say`, `joined` or +.")


Words = str | Prose


@dataclass(frozen=True)
class Heading:
    """A sub-heading among a text's paragraphs."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list among a text's paragraphs."""

    items: Sequence[Words]


Paragraph = Words | Heading | Bullets


def say(template: str, /, **parts: Prose | Part | int) -> Prose:
    """The template with each {name} filled in. An int is a count; other numbers are a `Value`.

    Users' text goes into `parts`, never into the template.
    """
    found = Prose()
    for text, name, _, _ in Formatter().parse(template):
        part = "" if name is None else parts[name]
        found += text
        found += Value(part, Format(",.0f")) if isinstance(part, int) else part
    return found


def joined(pieces: Iterable[Prose | Part], separator: str = " ") -> Prose:
    """The pieces that are not empty, with the separator between them."""
    found = Prose()
    for piece in filter(None, pieces):
        found = found + separator * bool(found) + piece
    return found


def parts_of(words: Prose | Part) -> tuple[Part, ...]:
    if isinstance(words, Prose):
        return words.parts
    if isinstance(words, int | float):
        raise TypeError("A number in prose needs a format: make it a `Value`.")
    return (words,) if words else ()
