"""The one reader for tables of all three shapes: a row per span, per frame or per change."""

from collections.abc import Iterator
from fractions import Fraction

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.naming import recording_name
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Unit, parse_rate
from phasepanel.annotations.point_rows import read_points
from phasepanel.annotations.problems import Findings, located
from phasepanel.annotations.row_reader import RowReader
from phasepanel.annotations.span_rows import read_spans
from phasepanel.annotations.text import CsvFile, Row
from phasepanel.errors import UserError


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
    notation, reader = layout.notation, RowReader(source, layout, options, findings)
    with located(source):
        if layout.columns.end_or_duration is None:
            shape, marks, last_written = read_points(reader, rows, file)
        else:
            shape, marks, last_written = read_spans(reader, rows)
        rates = {key: _rate(key[0], reader.rates[key], options) for key in marks}
    how = [form] if form else [f"one row per {shape}", layout.describe_columns()]
    how.append(notation.describe(options.first_frame, rates.values()))
    findings.say_read(source, "; ".join(how))
    found = [
        Annotation(
            source=source,
            procedure=recording_name(key[0]),
            annotator=key[1] or None,
            marks=tuple(labelled),
            last_written=last_written[key],
            unit=notation.unit,
            is_bare=notation.is_bare,
            fps=rates[key],
        )
        for key in marks
        if (labelled := [mark for mark in marks[key] if mark.label])
    ]
    if options.first_frame and not notation.counts_frames:
        findings.warnings.append(
            f"{source}: {option('first_frame')} was not applied, since its times are "
            f"{notation.unit}."
        )
    elif notation.counts_frames and found and all(one.starts_at_one for one in found):
        findings.warnings.append(
            f"{source}: the frames start at {options.first_frame + 1}. If that is the video's "
            f"first frame, give {option_values(first_frame=options.first_frame + 1)}."
        )
    return found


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
