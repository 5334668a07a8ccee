"""Label Studio's exports of a video's timeline: ranges of frames, or regions in seconds."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from phasepanel.annotations.exports import Export, Exported, choose_tier
from phasepanel.annotations.json_values import as_cell, as_object, objects_in
from phasepanel.annotations.naming import procedure_of, recording_name
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import located, quoted
from phasepanel.errors import UserError


class Region(NamedTuple):
    """One result on a timeline, with what its task says of the video and of its frame rate."""

    tier: str
    video: str
    annotator: str
    rate: str
    value: dict[str, Any]


def timeline_regions(document: Any) -> list[Region]:
    """The timeline results in a full export, a JSON-MIN export or one annotation."""
    found = []
    copies: Counter[tuple[str, str]] = Counter()
    for task in objects_in(document):
        holder = as_object(task.get("task")) or task
        data = as_object(holder.get("data")) or holder
        video, rate = _video(data), _rate(task, data)
        for made in objects_in(task.get("annotations") or task.get("annotation") or task):
            results = objects_in(made.get("result")) or [
                {"from_name": name, "value": value}
                for name, values in made.items()
                for value in objects_in(values)
            ]
            results = [one for one in results if _is_on_timeline(one, has_video=bool(video))]
            if not results or made.get("was_cancelled"):
                continue
            by = made.get("completed_by") or made.get("annotator")
            user = as_cell(by.get("id") if isinstance(by, dict) else by)
            copies[video, user] += 1
            who = user if copies[video, user] == 1 else f"{user} copy {copies[video, user]}".strip()
            found += [
                Region(as_cell(one.get("from_name")), video, who, rate, one["value"])
                for one in results
            ]
    return found


def read_label_studio(path: Path, regions: list[Region], options: ReadOptions) -> Export:
    tier = choose_tier(str(path), dict.fromkeys(one.tier for one in regions), options.tier)
    regions = [one for one in regions if one.tier == tier]
    in_frames = "timelinelabels" in regions[0].value
    if in_frames and options.fps is None and not all(one.rate for one in regions):
        raise UserError(
            f"{path}: Label Studio counts frames at its project's rate, not the video's. "
            f"Give that rate with {option('fps')} (24 unless frameRate was set)."
        )
    spans = []
    for number, one in enumerate(regions, start=1):
        with located(path, number):
            times = _frames(one.value) if in_frames else [_seconds(one.value)]
            labels = _labels(one.value.get("timelinelabels" if in_frames else "labels"))
            video, rate = one.video or procedure_of(path), one.rate if in_frames else ""
            spans += [
                Exported(number, video, label, start, end, one.annotator, rate)
                for start, end in times
                for label in labels
            ]
    unit = Unit.FRAMES if in_frames else Unit.SECONDS
    return Export(f"Label Studio timeline {quoted(tier)}", unit, spans)


def _is_on_timeline(result: dict[str, Any], *, has_video: bool) -> bool:
    """A box can be exported a second time as a timeline label, and a text's start is no time."""
    keys = as_object(result.get("value")).keys()
    if "sequence" in keys and "ranges" not in keys:
        return False
    is_region = {"labels", "start", "end"} <= keys and "text" not in keys
    return "timelinelabels" in keys or (is_region and (has_video or "original_length" in result))


def _video(data: dict[str, Any]) -> str:
    for value in data.values():
        link = re.sub(r"\?(?!d=).*", "", unquote(value)) if isinstance(value, str) else ""
        if (name := recording_name(link)) != link:
            name = name.removeprefix("?d=")
            # Uploads are stored under a random prefix.
            return re.sub(r"^[0-9a-f]{8}-", "", name) if "upload/" in link else name
    return ""


def _rate(task: dict[str, Any], data: dict[str, Any]) -> str:
    """The rate in the project's set-up, which may point at the task's data, as `$fps` does."""
    setup = as_cell(as_object(task.get("project")).get("label_config"))
    stated = re.search(r"framerate=[\"'](\$?[\w.]+)", setup, re.IGNORECASE)
    rate = stated[1] if stated else "" if setup else "$fps"
    return as_cell(data.get(rate[1:])) if rate.startswith("$") else rate


def _labels(labels: Any) -> list[str]:
    if not (isinstance(labels, list) and 0 < len(labels) < 100 and all(map(as_cell, labels))):
        raise UserError("the range has no label. Give it one, or remove it.")
    return [as_cell(label) for label in labels]


def _seconds(value: dict[str, Any]) -> tuple[str, str]:
    return as_cell(value.get("start")), as_cell(value.get("end"))


def _frames(value: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Label Studio's frames count from 1, and a range includes its end."""
    if not (ranges := objects_in(value.get("ranges"))):
        raise UserError("the label has no range of frames. Give it one, or remove it.")
    for frames in ranges:
        first, last = map(as_cell, (frames.get("start"), frames.get("end")))
        numbers = [re.fullmatch(r"([0-9]{1,11})(\.0)?", text) for text in (first, last)]
        start, end = (int(number[1]) if number else 0 for number in numbers)
        if not 1 <= start <= end:
            raise UserError(
                f"{quoted(first)} to {quoted(last)} is no range of frames counted from 1. "
                "Correct it."
            )
        yield str(start - 1), str(end)
