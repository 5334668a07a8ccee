"""JSON: a tool's export where the file says so, and otherwise lists of spans."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.column_names import is_offset, is_rate, states_unit
from phasepanel.annotations.columns import is_header
from phasepanel.annotations.exports import Export, Exported, choose_tier
from phasepanel.annotations.json_values import as_cell, as_object, load_json, objects_in
from phasepanel.annotations.label_studio import read_label_studio, timeline_regions
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.layout import find_layout
from phasepanel.annotations.naming import procedure_of
from phasepanel.annotations.option_names import option_values
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import Findings, NotAnnotationsError, at, quoted
from phasepanel.annotations.rows import Table
from phasepanel.annotations.table import read_rows
from phasepanel.errors import UserError


def read_json(path: Path, options: ReadOptions, findings: Findings) -> list[Annotation]:
    document = load_json(path, findings, encoding=options.encoding)
    if regions := timeline_regions(document):
        return read_label_studio(path, regions, options).annotations(str(path), options, findings)
    whole = document if isinstance(document, dict) else {"phases": document}
    if "phase" in as_object(whole.get("categories")) and as_object(whole.get("annotations")):
        return _read_cholect50(path, whole, options).annotations(str(path), options, findings)
    # A rate, a unit or an offset that the file states once holds for each of its spans.
    stated = {
        key: whole[key] for key in whole if is_rate(key) or states_unit(key) or is_offset(key)
    }
    tiers = {
        name: [stated | _flat(entry) if isinstance(entry, dict) else entry for entry in entries]
        for name, entries in whole.items()
        if isinstance(entries, list)
    }
    tiers = {name: entries for name, entries in tiers.items() if is_header(_keys(entries), options)}
    if not tiers:
        raise NotAnnotationsError(
            f"{path}: this JSON is neither a list of spans, each with a label, start and end, nor "
            "an export of Label Studio's timeline or of CholecT50."
        )
    phases = next((name for name in whole if label_key(name) == "phases"), None)
    tier = choose_tier(str(path), tiers, options.tier or phases)
    found = _read_list(path, tier, tiers[tier], options, findings)
    if phases in tiers and tier != phases and len(found) == 1:
        others = _read_list(path, phases, tiers[phases], options, Findings(findings.problems))
        return [replace(found[0], other_tiers=tuple(m for other in others for m in other.marks))]
    return found


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """`{"label": {"name": "A"}}` gives `{"label name": "A"}`, and a list of one its item."""
    flat: dict[str, Any] = {}
    for key, value in entry.items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        inner = {f"{key} {name}": part for name, part in as_object(value).items()}
        flat |= inner or {key: value}
    return flat


def _keys(entries: list[Any]) -> list[str]:
    return list(dict.fromkeys(key for entry in objects_in(entries) for key in entry))[:100]


def _read_list(
    path: Path, tier: str, entries: list[Any], options: ReadOptions, findings: Findings
) -> list[Annotation]:
    if strays := [n for n, entry in enumerate(entries, start=1) if not isinstance(entry, dict)]:
        raise UserError(at(path, strays[0], "it is no object with a label and times. Remove it."))
    header = _keys(entries)
    rows = ([as_cell(entry.get(name)) for name in header] for entry in entries)
    table = Table(path, header, enumerate(rows, start=1))
    layout, data = find_layout(table, str(path), options, default_unit=Unit.MILLISECONDS)
    for number, entry in enumerate(entries, start=1):
        if isinstance(label := entry.get(header[layout.columns.label]), list | dict):
            raise UserError(at(path, number, f"{quoted(label)} is not one label. Keep one."))
    found = read_rows(str(path), layout, data, options, findings, form=f"JSON list {quoted(tier)}")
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


def _read_cholect50(path: Path, document: dict[str, Any], options: ReadOptions) -> Export:
    """Each frame has a list of numbers for each action in it. The last number is the phase."""
    choose_tier(str(path), ["phase"], options.tier)
    names = as_object(document["categories"]["phase"])
    video, rate = procedure_of(path), as_cell(document.get("fps", 1))
    spans = []
    for number, (frame, actions) in enumerate(document["annotations"].items(), start=1):
        is_sound = isinstance(actions, list) and all(a and isinstance(a, list) for a in actions)
        if not (is_sound and frame.isdecimal() and len(frame) < 12):
            message = "it is no frame with lists of numbers, as CholecT50 has them. Correct it."
            raise UserError(at(path, number, message))
        for phase in {as_cell(action[-1]).removesuffix(".0") for action in actions} - {"-1"}:
            label, end = as_cell(names.get(phase, phase)), str(int(frame) + 1)
            spans.append(Exported(number, video, label, frame, end, rate=rate))
    return Export("CholecT50 phases", Unit.FRAMES, spans)
