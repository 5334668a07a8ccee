"""Writes a small annotation file and reads it back."""

import re
import shlex
from fractions import Fraction
from pathlib import Path

import pytest

from phasepanel.annotations.options import READ_OPTIONS, ReadOptions, read_options_from
from phasepanel.annotations.problems import Findings
from phasepanel.annotations.read import read_annotations
from phasepanel.annotations.resolve import resolve_all
from phasepanel.annotations.vocabulary import Vocabulary
from phasepanel.errors import UserError

CASES = Path(__file__).parent / "cases"
"""Small inputs with invented values, each in a form that users have brought."""


def write(folder, content, name="op1.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def annotations_of(path, findings=None, **options):
    findings = findings or Findings()
    if "fps" in options:
        options["fps"] = Fraction(options["fps"])
    annotations = read_annotations([path], ReadOptions(**options), findings)
    findings.raise_problems()
    return annotations


def resolved(path, findings=None, vocabulary=None, **options):
    findings = findings or Findings()
    annotations = annotations_of(path, findings, **options)
    vocabulary = vocabulary or Vocabulary.as_written(annotations)
    result = resolve_all(annotations, vocabulary, ReadOptions(**options), findings)
    findings.raise_problems()
    return result


def rows(path, findings=None, **options):
    return [
        (procedure, span.label, span.start_s, span.end_s)
        for procedure, found in resolved(path, findings, **options).items()
        for span in found.written
    ]


def spans(path, findings=None, **options):
    return [row[1:] for row in rows(path, findings, **options)]


def advised(message):
    """Each set of options with values that a message gives, as `ReadOptions`."""
    defaults = {name: option.default for name, option in READ_OPTIONS.items()}
    one = r"--[a-z-]+ (?:'[^']+'|[\d.]*\d|frames|\w*seconds|minutes|changes|included)"
    for text in re.findall(rf"{one}(?: {one})*", message):
        words = shlex.split(text)
        pairs = zip(words[::2], words[1::2], strict=True)
        given = {flag[2:].replace("-", "_"): value for flag, value in pairs}
        kinds = {name: str if name == "fps" else READ_OPTIONS[name].kind for name in given}
        yield read_options_from(defaults | {name: kinds[name](given[name]) for name in given})


def refusal(path, **options):
    with pytest.raises(UserError) as caught:
        rows(path, **options)
    return str(caught.value)
