"""The way in: files and folders of any form, read as annotations."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.boris import is_boris, read_boris
from phasepanel.annotations.columns import is_header
from phasepanel.annotations.exports import choose_tier
from phasepanel.annotations.json_forms import read_json
from phasepanel.annotations.label_names import read_label_names
from phasepanel.annotations.labels import BLANK_ANSWER
from phasepanel.annotations.layout import find_layout
from phasepanel.annotations.naming import (
    match_file_pattern,
    procedure_of,
    recording_name,
    with_video_pattern,
)
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings, NotAnnotationsError
from phasepanel.annotations.rows import WORKBOOK_SUFFIXES, Table, read_tables
from phasepanel.annotations.table import read_rows
from phasepanel.annotations.via import is_via, read_via
from phasepanel.annotations.vocabulary import identity, tidy
from phasepanel.annotations.xml_forms import read_xml
from phasepanel.errors import UserError

_XML_SUFFIXES = (".eaf", ".anvil", ".xml")
SUFFIXES = (".csv", ".tsv", ".txt", ".json", *WORKBOOK_SUFFIXES, *_XML_SUFFIXES)
_OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")


def read_annotations(
    paths: Sequence[Path], options: ReadOptions, findings: Findings
) -> list[Annotation]:
    """Every annotation under the paths. A bad file adds to `findings` and the others are read."""
    names = read_label_names(options, findings)
    annotations: list[Annotation] = []
    known_problems = len(findings.problems)
    for path, is_named in _files(paths, options, findings).items():
        before = len(findings.problems)
        try:
            found = _read_file(path, options, findings)
            if not found and len(findings.problems) == before:
                raise NotAnnotationsError(f"{path}: it holds no labelled span.")
            annotations += [_named(annotation, path, names, options) for annotation in found]
        except NotAnnotationsError as error:
            (findings.problems if is_named else findings.skipped).append(str(error))
        except UserError as error:
            findings.problems.append(str(error))
    if unclear := _unclear_folders(annotations, options):
        findings.problems += unclear
        return []
    where = ", ".join(map(str, paths))
    if {mark.label for one in annotations for mark in one.marks} == {BLANK_ANSWER}:
        findings.problems.append(f"{where}: every answer is blank. Fill in the model's answers.")
    if not annotations and len(findings.problems) == known_problems:
        matching = f" that matches {options.file_pattern}" if options.file_pattern else ""
        findings.problems.append(
            f"{where}: there is no annotation file{matching}. Give CSV, TSV, TXT, XLSX, JSON, "
            "ELAN or ANVIL files."
        )
    return annotations


def _unclear_folders(annotations: list[Annotation], options: ReadOptions) -> list[str]:
    """Files of one name in several folders are videos or annotators. A number suggests a video."""
    folders: dict[str, list[str]] = defaultdict(list)
    for one in annotations:
        path = Path(one.source)
        is_named_by_file = one.procedure == _procedure(path.stem, options) and not one.annotator
        if is_named_by_file and not (options.annotator or any(map(str.isdecimal, path.stem))):
            folders[path.name].append(path.parent.name)
    return [
        f"{name} lies in several folders ({', '.join(found[:5])}). If each is a video, give "
        f"{option_values(file_pattern=repr('{id}/' + name))}. If each is an annotator, give "
        f"{option_values(file_pattern=repr('{annotator}/' + name))}."
        for name, found in folders.items()
        if len(found) > 1
    ]


def _files(paths: Sequence[Path], options: ReadOptions, findings: Findings) -> dict[Path, bool]:
    """Each file once, and whether the user named it."""
    files: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        if not path.is_dir():
            files[path.absolute()] = path, True
            continue
        for file in _walk(path):
            if recording_name(file.name) != file.name:
                continue  # videos often lie beside their annotations
            if reason := _reason_to_skip(file, options):
                findings.skipped.append(f"{file}: {reason}.")
            else:
                files.setdefault(file.absolute(), (file, False))
    return dict(files.values())


def _walk(folder: Path) -> Iterator[Path]:
    # Hidden files are what macOS and open spreadsheets leave behind.
    hidden = (".", "~$", "__MACOSX")
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(hidden))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith(hidden))


def _reason_to_skip(file: Path, options: ReadOptions) -> str | None:
    if options.label_names and file.resolve() == options.label_names.resolve():
        return "it holds the label names"
    if options.file_pattern:
        matches = match_file_pattern(file, options.file_pattern) is not None
        return None if matches else f"it does not match {option('file_pattern')}"
    known = file.suffix.lower() in (*SUFFIXES, *_OTHER_WORKBOOKS)
    return None if known else "annotations do not come in this type of file"


def _read_file(path: Path, options: ReadOptions, findings: Findings) -> list[Annotation]:
    suffix = path.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise NotAnnotationsError(f"{path}: {suffix} is not read. Save it as XLSX or CSV.")
    if suffix == ".json":
        return read_json(path, options, findings)
    if suffix in _XML_SUFFIXES:
        return read_xml(path, options).annotations(str(path), options, findings)
    return _read_tables(path, options, findings)


def _read_tables(path: Path, options: ReadOptions, findings: Findings) -> list[Annotation]:
    tables = read_tables(
        path,
        findings,
        is_header=lambda cells: is_header(cells, options) or is_via(cells),
        encoding=options.encoding,
        separator=options.separator,
    )
    if options.tier and len(tables) > 1:
        sheet = choose_tier(str(path), (str(table.sheet) for table in tables), options.tier)
        tables = [table for table in tables if table.sheet == sheet]
    found, others = {}, []
    for table in tables:
        source = f"{path} [{table.sheet}]" if len(tables) > 1 else str(path)
        try:
            found[table.sheet] = _read_table(table, source, options, findings)
        except NotAnnotationsError as error:
            others.append(error)
    if not found:
        raise others[0]
    findings.skipped += map(str, others)
    names = {sheet: str(sheet) if len(found) > 1 else "" for sheet in found}
    return [
        replace(one, procedure=one.procedure or names[sheet])
        for sheet, annotations in found.items()
        for one in annotations
    ]


def _read_table(
    table: Table, source: str, options: ReadOptions, findings: Findings
) -> list[Annotation]:
    """The table's annotations. Their procedure is empty where the table names no video."""
    if is_boris(table.header or []):
        return read_boris(table, source, options, findings).annotations(source, options, findings)
    if is_via(table.header or []):
        return read_via(table, source, options).annotations(source, options, findings)
    layout, rows = find_layout(table, source, options)
    return read_rows(source, layout, rows, options, findings, file=table.file)


def _procedure(name: str, options: ReadOptions) -> str:
    return with_video_pattern(name, options.video_pattern) if options.video_pattern else name


def _named(
    annotation: Annotation, path: Path, names: dict[str, str], options: ReadOptions
) -> Annotation:
    parts = match_file_pattern(path, options.file_pattern or "*") or {}
    written = {mark.label for mark in annotation.marks}
    labels = {label: tidy(names.get(identity(label), label)) for label in written}
    if not all(labels.values()):
        raise UserError(f"{path}: a label has only invisible characters. Type it in again.")
    return replace(
        annotation,
        procedure=_procedure(parts.get("id", annotation.procedure or procedure_of(path)), options),
        annotator=parts.get("annotator", annotation.annotator),
        marks=tuple(mark._replace(label=labels[mark.label]) for mark in annotation.marks),
    )
