"""Large, clean tables with a row per frame, read a block at a time instead of a row at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from phasepanel.annotations.layout import Layout
from phasepanel.annotations.options import Decimal, ReadOptions, Unit
from phasepanel.annotations.points import WOBBLE, Run
from phasepanel.annotations.problems import MAX_SPANS_PER_FILE
from phasepanel.annotations.rows import STRAY, Table
from phasepanel.annotations.table import TOTALS, Key

# Below this, loading Arrow takes longer than reading the rows.
WORTHWHILE_BYTES = 400_000


def read_runs(table: Table, layout: Layout, options: ReadOptions) -> dict[Key, list[Run]] | None:
    """The runs of rows in a large, clean table, by video and annotator.

    None for any other table, and at the first irregular row: the row reader mends or names that.
    """
    columns, notation = layout.columns, layout.notation
    if (
        table.delimiter is None
        or table.path.stat().st_size < WORTHWHILE_BYTES
        or (columns.end, columns.duration) != (None, None)
        or notation.decimal == Decimal.COMMA
        or notation.clock_only
    ):
        return None
    runs: dict[Key, list[Run]] = defaultdict(list)
    video = annotator = ""
    try:
        for count, (cells, run) in enumerate(_runs(table, layout, options)):
            video, annotator = cells[0] or video, cells[1] or annotator
            lacks_video = columns.video is not None and not video
            if lacks_video or count > MAX_SPANS_PER_FILE or TOTALS & {c.lower() for c in cells}:
                return None
            runs[video, annotator].append(run)
    except ValueError:  # Arrow's errors and decoding errors are ValueErrors
        return None
    return runs


def _runs(table: Table, layout: Layout, options: ReadOptions) -> Iterator[tuple[list[str], Run]]:
    import numpy as np

    columns = layout.columns
    texts = (columns.video, columns.annotator, columns.label)
    origin = options.first_frame if layout.notation.unit == Unit.FRAMES else 0
    row = layout.first_row
    for block in _blocks(table, layout):
        # Arrow's own `to_numpy` would load pandas, which takes longer than reading the file.
        times = np.from_dlpack(block[str(columns.start)]).astype(float) - origin
        if not ((times >= 0) & (times < 1e12)).all():
            raise ValueError("not times")
        # A run ends where a text changes, or where the rows' spacing does.
        steps = np.diff(times)
        breaks = steps <= 0
        breaks[1:] |= (steps[1:] >= steps[:-1] * WOBBLE) | (steps[:-1] >= steps[1:] * WOBBLE)
        for column in (block[str(index)] for index in texts if index is not None):
            breaks |= np.diff(np.from_dlpack(column.indices)) != 0
        starts = [0, *(np.flatnonzero(breaks) + 1).tolist()]
        for start, stop in zip(starts, [*starts[1:], len(times)], strict=True):
            cells = ["" if i is None else block[str(i)][start].as_py().strip(STRAY) for i in texts]
            first, last = float(times[start]), float(times[stop - 1])
            if any('"' in cell for cell in cells):
                raise ValueError("quoted")
            yield cells, Run(cells[2], first, last, stop - start, row + start)
        row += len(times)


def _blocks(table: Table, layout: Layout) -> Iterator[Any]:
    from pyarrow import csv, dictionary, int32, string

    columns = layout.columns
    texts = (columns.video, columns.annotator, columns.label)
    types = {str(index): dictionary(int32(), string()) for index in texts if index is not None}
    types[str(columns.start)] = "int64" if layout.notation.unit == Unit.FRAMES else "float64"
    with table.path.open("rb") as file:
        for block in csv.open_csv(
            file,
            csv.ReadOptions(
                use_threads=False,
                skip_rows=layout.first_row - 1,
                column_names=[str(index) for index in range(len(layout.header))],
                encoding=str(table.encoding).replace("_", "-"),
            ),
            # Quotation marks need the row reader's care.
            csv.ParseOptions(delimiter=table.delimiter, quote_char=False),
            csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
        ):
            if block.num_rows:
                yield block
