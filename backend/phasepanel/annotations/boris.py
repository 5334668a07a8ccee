"""BORIS's two table exports: aggregated events, and events with a row per start and stop."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from phasepanel.annotations.columns import given_column
from phasepanel.annotations.exports import Export, Exported
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.naming import procedure_of, recording_name
from phasepanel.annotations.option_names import option_values
from phasepanel.annotations.options import ReadOptions, Shape, Unit
from phasepanel.annotations.problems import Findings, at, located, quoted
from phasepanel.annotations.rows import Table
from phasepanel.annotations.times import clock_seconds, decimal_mark, parse_number
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError

# Each field's column, under the names that BORIS's versions give it.
_NAMES = {
    "observation": ("observationid",),
    "media": ("mediafilename", "mediafile", "mediafilepath"),
    "queued": ("source",),
    "offset": ("timeoffsets",),
    "subject": ("subject",),
    "status": ("status", "behaviortype"),
    "video": (),
    "annotator": (),
    "label": ("behavior",),
    "start": ("starts", "time"),
    "end": ("stops",),
}


class Event(NamedTuple):
    """One row, with its times on the video's clock. Only aggregated events have an end."""

    row: int
    cells: dict[str, str]
    start_s: float
    end_s: float | None


def is_boris(header: list[str]) -> bool:
    keys = set(map(label_key, header))
    is_observed = "observationid" in keys or {"mediafilepath", "subject"} <= keys
    return is_observed and "behavior" in keys and bool(keys.intersection(_NAMES["start"]))


def read_boris(table: Table, source: str, options: ReadOptions, findings: Findings) -> Export:
    observations: dict[str, list[Event]] = defaultdict(list)
    for event in _events(table, source, options):
        observations[event.cells["observation"]].append(event)
    videos = {
        name: _video(name or procedure_of(table.path), events, table)
        for name, events in observations.items()
    }
    copies = Counter(videos.values())
    spans = []
    for name, events in observations.items():
        video = videos[name]
        # Two observations of one video are two annotators: `op1_anna` is Anna's.
        own = name.replace(video, "").strip("-_. ") or name if copies[video] > 1 else ""
        for row, cells, start_s, end_s in _spans(events, source, options, findings):
            times = repr(start_s), "" if end_s is None else repr(end_s)
            who = cells["annotator"] or own
            spans.append(Exported(row, cells["video"] or video, cells["label"], *times, who))
    only = {video: name for name, video in videos.items() if copies[video] == 1}
    return Export("BORIS export, with its time offset taken off", Unit.SECONDS, spans, media=only)


def _events(table: Table, source: str, options: ReadOptions) -> Iterator[Event]:
    header = table.header or []
    keys = [label_key(name) for name in header]
    # Older versions write the observation's name and offset above the table.
    titles = [list(filter(None, cells)) for cells in table.titles]
    above = {label_key(cells[0]): "".join(cells[1:2]) for cells in titles}
    stated = {field: above.get(names[0], "") if names else "" for field, names in _NAMES.items()}
    columns = {}
    for field, names in _NAMES.items():
        if given := getattr(options, f"{field}_column", None):
            columns[field] = given_column(header, given, f"{field}_column")
        elif found := [keys.index(name) for name in names if name in keys]:
            columns[field] = found[0]
    rows = [(row, stated | {f: cells[i] for f, i in columns.items()}) for row, cells in table.rows]
    times = (cells[field] for _, cells in rows for field in ("start", "end", "offset"))
    decimal = options.decimal or decimal_mark(times)

    def seconds(text: str) -> float:
        size = text.lstrip("-−")
        if (value := clock_seconds(size)) is None:
            value = parse_number(size, decimal=decimal)
        return value if size == text else -value

    for row, cells in rows:
        if label_key(cells["label"] + cells["status"]):  # not a row of units or totals
            with located(source, row):
                offset_s = seconds(cells["offset"] or "0")
                start_s = round(seconds(cells["start"]) - offset_s, 6)
                end_s = round(seconds(cells["end"]) - offset_s, 6) if "end" in columns else None
            yield Event(row, cells, start_s, end_s)


def _video(observation: str, events: list[Event], table: Table) -> str:
    """The observation's one media file. Times run on across several, which then are its parts."""
    files = {event.cells["media"] for event in events} - {"", "NA", "LIVE"}
    first_player = re.split(r"\|?player #2", events[0].cells["queued"])[0]
    listed = sum("player1" in map(label_key, cells) for cells in table.titles)
    is_queue = listed > 1 or ";" in first_player
    return recording_name(files.pop()) if len(files) == 1 and not is_queue else observation


def _spans(
    events: list[Event], source: str, options: ReadOptions, findings: Findings
) -> Iterator[Event]:
    """The states, each with its end. Point events are changes of phase only if the user says so."""
    events = sorted(events, key=lambda event: event.start_s)
    if all(label_key(event.cells["status"]) == "point" for event in events):
        if options.shape != Shape.CHANGES:
            raise UserError(
                f"{source}: point events have no length. If each starts a phase that lasts until "
                f"the next, give {option_values(shape=Shape.CHANGES)}."
            )
        ends = [*(event.start_s for event in events[1:]), None]
        yield from (event._replace(end_s=end_s) for event, end_s in zip(events, ends, strict=True))
        return

    def about(event: Event, message: str) -> str:
        return at(source, event.row, f"{quoted(event.cells['label'])} {message}")

    started: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        status = label_key(event.cells["status"])
        waiting = started[event.cells["subject"], identity(event.cells["label"])]
        if status == "point":
            findings.warnings.append(about(event, "is a point event and was left out."))
        elif event.end_s is not None:
            yield event
        elif status == "start":
            waiting.append(event)
        elif status == "stop" and waiting:
            yield waiting.pop(0)._replace(end_s=event.start_s)
        else:
            findings.problems.append(about(event, "has no START before it. Correct it in BORIS."))
    for event in chain(*started.values()):
        findings.problems.append(about(event, "has no STOP. Correct it in BORIS."))
