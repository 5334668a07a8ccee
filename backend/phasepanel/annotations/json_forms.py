"""JSON: lists of spans in milliseconds, and Label Studio's timeline export."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from phasepanel.annotations.annotation import Annotation, Mark, last_time
from phasepanel.annotations.columns import is_header
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.layout import find_layout
from phasepanel.annotations.naming import procedure_of, recording_name
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Unit, rate_text
from phasepanel.annotations.problems import Findings, NotAnnotationsError, at, quoted
from phasepanel.annotations.rows import Table, read_text
from phasepanel.annotations.table import TableReader
from phasepanel.annotations.tiers import choose_tier
from phasepanel.errors import UserError


def load_json(path: Path) -> Any:
    try:
        document = json.loads(read_text(path), strict=False)
        json.dumps(document, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: this is not valid JSON ({error}). Export it again.") from None
    return document


def read_json(path: Path, options: ReadOptions, findings: Findings) -> list[Annotation]:
    document = load_json(path)
    if results := _timeline_results(document):
        return _read_label_studio(path, document, results, options, findings)
    lists = document if isinstance(document, dict) else {"phases": document}
    tiers = {
        name: entries
        for name, entries in lists.items()
        if isinstance(entries, list) and is_header(_keys(entries), options)
    }
    if not tiers:
        raise NotAnnotationsError(
            f"{path}: this JSON holds neither a list of spans with a label, start and end, nor "
            "Label Studio's timeline labels."
        )
    phases = next((name for name in lists if label_key(name) == "phases"), None)
    tier = choose_tier(str(path), tiers, options.tier or phases)
    found = _read_list(path, tier, tiers[tier], options, findings)
    if phases in tiers and tier != phases and len(found) == 1:
        others = _read_list(path, phases, tiers[phases], options, Findings(findings.problems))
        return [replace(found[0], other_tiers=tuple(m for other in others for m in other.marks))]
    return found


def _read_list(
    path: Path, tier: str, entries: list[Any], options: ReadOptions, findings: Findings
) -> list[Annotation]:
    if strays := [n for n, entry in enumerate(entries, start=1) if not isinstance(entry, dict)]:
        raise UserError(at(path, strays[0], "it is no object with a label and times. Remove it."))
    header = _keys(entries)
    rows = ([_cell(entry.get(name)) for name in header] for entry in entries)
    table = Table(path, header, enumerate(rows, start=1))
    layout, data = find_layout(table, str(path), options, default_unit=Unit.MILLISECONDS)
    reader = TableReader(str(path), layout, options, findings)
    reader.read(data)
    found = reader.annotations(procedure_of(path), form=f"JSON list {quoted(tier)}")
    # No operation is over in a minute, but 60,000 seconds are more than any recording has.
    last = max((annotation.last_written for annotation in found), default=60_000)
    is_assumed = layout.notation.is_assumed and "label_name" not in header
    if is_assumed and last < 60_000:
        raise UserError(
            f"{path}: its last time is {last:.12g}, which is short for milliseconds. "
            f"Give {option_values(unit='seconds')}, {option_values(unit='frames')} or "
            f"{option_values(unit='milliseconds')}."
        )
    return found


def _keys(entries: list[Any]) -> list[str]:
    return list(dict.fromkeys(key for entry in _dicts(entries[:200]) for key in entry))[:100]


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _dicts(value: Any) -> list[dict[str, Any]]:
    values = value if isinstance(value, list) else [value]
    return [entry for entry in values if isinstance(entry, dict)]


Result = tuple[str, str, dict[str, Any]]
"""The video, the annotator and one of Label Studio's timeline results."""


def _timeline_results(document: Any) -> list[Result]:
    """Label Studio's timeline results in a full export, a JSON-MIN export or one annotation."""
    found: list[Result] = []
    for task in _dicts(document):
        holder = next(iter(_dicts(task.get("task"))), task)
        video = _task_video(next(iter(_dicts(holder.get("data"))), holder))
        for made in _dicts(task.get("annotations") or task.get("annotation") or task):
            by = made.get("completed_by") or made.get("annotator")
            annotator = _cell(by.get("id") if isinstance(by, dict) else by)
            results = _dicts(made.get("result")) or [
                {"from_name": name, "value": value}
                for name, values in made.items()
                for value in _dicts(values)
            ]
            found += [
                (video, annotator, result)
                for result in results
                if not made.get("was_cancelled")
                and any("timelinelabels" in value for value in _dicts(result.get("value"))[:1])
            ]
    return found


def _task_video(data: dict[str, Any]) -> str:
    for value in data.values():
        link = re.sub(r"\?(?!d=).*", "", unquote(value)) if isinstance(value, str) else ""
        if (name := recording_name(link)) != link:
            name = name.removeprefix("?d=")
            # Uploads are stored under a random prefix.
            return re.sub(r"^[0-9a-f]{8}-", "", name) if "upload/" in link else name
    return ""


def _read_label_studio(
    path: Path, document: Any, results: list[Result], options: ReadOptions, findings: Findings
) -> list[Annotation]:
    if options.fps is None:
        configs = (str(task.get("project")) for task in _dicts(document))
        stated = re.search(r"framerate=\\?[\"']([\d.]+)", " ".join(configs), re.IGNORECASE)
        hint = f"this file's set-up says {stated[1]}" if stated else "24 unless frameRate was set"
        raise UserError(
            f"{path}: Label Studio counts frames at its project's rate, not the video's. "
            f"Give that rate with {option('fps')} ({hint})."
        )
    names = dict.fromkeys(_cell(result.get("from_name")) for _, _, result in results)
    tier = choose_tier(str(path), names, options.tier)
    marks: dict[tuple[str, str], list[Mark]] = {}
    for number, (video, annotator, result) in enumerate(results, start=1):
        if _cell(result.get("from_name")) == tier:
            try:
                found = _range_marks(_dicts(result["value"])[0], number)
            except UserError as error:
                findings.problems.append(at(path, number, str(error)))
            else:
                marks.setdefault((video, annotator), []).extend(found)
    findings.say_read(
        str(path),
        f"Label Studio timeline {quoted(tier)}; frames from 1, ends included, "
        f"at {rate_text(options.fps)} fps",
    )
    return [
        Annotation(
            source=str(path),
            procedure=video or procedure_of(path),
            annotator=annotator or None,
            marks=tuple(found),
            last_written=last_time(found),
            unit=Unit.FRAMES,
            fps=options.fps,
        )
        for (video, annotator), found in marks.items()
    ]


def _range_marks(value: dict[str, Any], number: int) -> list[Mark]:
    labels, ranges = value["timelinelabels"], _dicts(value.get("ranges"))
    if not (isinstance(labels, list) and 0 < len(labels) < 100 and all(map(_cell, labels))):
        raise UserError("the range has no label. Give it one, or remove it.")
    marks = []
    for frames in ranges or [{}]:
        first, last = frames.get("start"), frames.get("end")
        are_numbers = isinstance(first, int | float) and isinstance(last, int | float)
        if not (are_numbers and 1 <= first <= last < 1e12):  # type: ignore[operator]
            raise UserError(
                f"{quoted(first)} to {quoted(last)} is no range of frames counted from 1. "
                "Correct it."
            )
        marks += [
            Mark(_cell(label), frames["start"] - 1, frames["end"], number) for label in labels
        ]
    return marks
