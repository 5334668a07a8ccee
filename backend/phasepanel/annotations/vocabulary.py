"""What a label means: a phase, a reason to exclude a span, or nothing."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.problems import at, quoted

# MultiBypass140's overlays, which are no phases unless a study says that they are.
OUT_OF_BODY = label_key("out_of_body")
_SEVERE_INDEX = label_key("severe_index")


def is_number(label: str) -> bool:
    return re.fullmatch(r"-?\d+(\.\d+)?", label) is not None


def tidy(label: str) -> str:
    """The label on one line, and with an id that a spreadsheet saved as `3.0` back to `3`."""
    label = re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", label)).strip()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)


@lru_cache(maxsize=4096)
def identity(label: str) -> str:
    """A key that two spellings of one label share. In a number, punctuation counts: -1 is not 1."""
    label = tidy(label)
    return re.sub(r"^0+(?=\d)", "", label) if is_number(label) else label_key(label) or label


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The labels that are phases, exclude time or are ignored, each keyed by its `identity`."""

    phases: Mapping[str, str]
    excluded: Mapping[str, str]
    ignored: frozenset[str]

    @classmethod
    def of(
        cls,
        phases: Mapping[str, Iterable[str]],
        *,
        exclude: Iterable[str] = (),
        ignore: Iterable[str] = (),
    ) -> Self:
        """The vocabulary of a study. `phases` gives each phase's aliases."""
        named = {identity(a): phase for phase, aliases in phases.items() for a in (phase, *aliases)}
        ignored = {identity(label) for label in ignore}
        excluded = {identity(label): label for label in exclude}
        if OUT_OF_BODY not in named.keys() | ignored:
            excluded.setdefault(OUT_OF_BODY, "out_of_body")
        return cls(named, excluded, frozenset(ignored | {_SEVERE_INDEX}))

    @classmethod
    def as_written(cls, annotations: Iterable[Annotation]) -> Self:
        """Without a study, each label but the overlays is a phase, under its first spelling."""
        spellings: dict[str, str] = {}
        for annotation in annotations:
            for mark in annotation.marks:
                spellings.setdefault(identity(mark.label), mark.label)
        overlays = {
            key: spellings.pop(key) for key in (OUT_OF_BODY, _SEVERE_INDEX) if key in spellings
        }
        exclude = [overlays[OUT_OF_BODY]] if OUT_OF_BODY in overlays else []
        return cls.of(dict.fromkeys(spellings.values(), ()), exclude=exclude)

    def knows(self, label: str) -> bool:
        key = identity(label)
        return key in self.phases or key in self.excluded or key in self.ignored


@dataclass(frozen=True, slots=True)
class UnknownLabel:
    """A label that the vocabulary does not know.

    `source` and `row` are where it first stands. A numeric id has no nearest phase.
    """

    label: str
    spans: int
    nearest: str | None
    source: str
    row: int

    def __str__(self) -> str:
        fix = (
            f"The nearest phase is {quoted(self.nearest)}. In the study file, make it a phase's "
            "alias, or a label to exclude or ignore."
            if self.nearest
            else "Copies of one data set number the phases differently, so say what each id "
            f"means: as a phase's alias, or in a file given with {option('label_names')}."
        )
        spans = "1 span" if self.spans == 1 else f"{self.spans} spans"
        return at(self.source, self.row, f"unknown label {quoted(self.label)} ({spans}). {fix}")


def find_unknown(annotations: Iterable[Annotation], vocabulary: Vocabulary) -> list[UnknownLabel]:
    """The unknown labels, commonest first. Over 200 mean a wrong column, so the list ends there."""
    counts: Counter[str] = Counter()
    first: dict[str, tuple[str, str, int]] = {}
    for annotation in annotations:
        for mark in annotation.marks:
            if not vocabulary.knows(mark.label):
                counts[identity(mark.label)] += 1
                first.setdefault(identity(mark.label), (mark.label, annotation.source, mark.row))
    unknown = []
    for key, count in counts.most_common(200):
        label, source, row = first[key]
        close = difflib.get_close_matches(key[:100], vocabulary.phases, n=1, cutoff=0)
        nearest = vocabulary.phases[close[0]] if close and not is_number(label) else None
        unknown.append(UnknownLabel(label, count, nearest, source, row))
    return unknown


def unknown_labels(annotations: Iterable[Annotation], vocabulary: Vocabulary) -> list[str]:
    return [str(unknown) for unknown in find_unknown(annotations, vocabulary)]
