"""The one reader for tables of all three shapes: a row per span, per frame or per change."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.naming import recording_name
from phasepanel.annotations.notation import describe
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Unit, parse_rate
from phasepanel.annotations.point_rows import PointRows
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, MAX_SPANS_PER_FILE, Findings
from phasepanel.annotations.row_reader import NO_VALUE, Key, RowReader
from phasepanel.annotations.span_rows import SpanRows
from phasepanel.annotations.text import CsvFile, Row
from phasepanel.errors import UserError

TOTALS = {"total", "totals", "total:", "sum"}


def read_rows(
    source: str,
    layout: Layout,
    rows: Iterator[Row],
    options: ReadOptions,
    findings: Findings,
    *,
    form: str = "",
    file: CsvFile | None = None,
) -> list[Annotation]:
    """The table's annotations. Their procedure is empty unless a column names the video."""
    notation, given = layout.notation, (source, layout, options, findings)
    has_ends = layout.columns.end is not None or layout.columns.duration is not None
    reader = SpanRows(*given) if has_ends else PointRows(*given, file)
    stated = _feed(reader, rows)
    try:
        shape, marks = reader.marks()
        rates = {key: _rate(key[0], stated[key], options) for key in marks}
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    if options.first_frame and not notation.counts_frames:
        findings.warnings.append(
            f"{source}: {option('first_frame')} was not applied, since its times are "
            f"{notation.unit}."
        )
    how = [form] if form else [f"one row per {shape}", layout.describe_columns()]
    how.append(describe(notation, options.first_frame, rates.values()))
    findings.say_read(source, "; ".join(how))
    starts_at_one = reader.starts_at_one()
    return [
        Annotation(
            source=source,
            procedure=recording_name(key[0]),
            annotator=key[1] or None,
            marks=tuple(labelled),
            last_written=reader.last_written(key),
            unit=notation.unit,
            is_bare=notation.is_bare,
            starts_at_one=starts_at_one,
            fps=rates[key],
        )
        for key, found in marks.items()
        if (labelled := [mark for mark in found if mark.label])
    ]


def _feed(reader: RowReader, rows: Iterator[Row]) -> dict[Key, set[str]]:
    """Give the reader each row with its video and annotator. Returns the rates that rows state."""
    columns = reader.layout.columns
    rates: dict[Key, set[str]] = defaultdict(set)
    video = annotator = ""
    kept = failed = 0
    for number, cells in rows:
        if (cells[0] or next(filter(None, cells), "")).lower() in TOTALS:
            reader.warn(number, "a row of totals was left out.")
            continue
        # Typed tables name the video, and the annotator, on the first of its rows only.
        if columns.video is not None:
            video = cells[columns.video] or video
        if columns.annotator is not None:
            annotator = cells[columns.annotator] or annotator
        if columns.rate is not None and cells[columns.rate].lower() not in NO_VALUE:
            rates[video, annotator].add(cells[columns.rate])
        try:
            if columns.video is not None and not video:
                raise UserError("no video is named in this row or above it. Fill it in.")
            kept += reader.add((video, annotator), number, cells)
        except UserError as error:
            reader.refuse(number, str(error))
            if (failed := failed + 1) == MAX_PROBLEMS_PER_FILE:
                raise UserError(
                    f"{reader.source}: reading stopped after {failed} bad rows."
                ) from None
        if kept > MAX_SPANS_PER_FILE:
            raise UserError(
                f"{reader.source}: it has over {MAX_SPANS_PER_FILE:,} spans, which is the "
                "limit. Sort its rows by video and time, or split it by procedure."
            )
    return rates


def _rate(video: str, written: set[str], options: ReadOptions) -> Fraction | None:
    """The rate that the file states, else the user's. A user who differs has to insist."""
    if options.fps and options.unit == Unit.FRAMES:
        return options.fps
    stated = set(map(parse_rate, written))
    if len((stated | {options.fps}) - {None}) > 1:
        advice = f"Leave {option('fps')} out to use the file's own rate. " * (len(stated) == 1)
        raise UserError(
            f"it gives {video or 'its frames'} {' and '.join(sorted(written)[:5])} fps. {advice}"
            f"To overrule the file, give {option_values(unit=Unit.FRAMES)} together with "
            f"{option('fps')}."
        )
    return next(iter(stated), options.fps)
