"""Which column holds what, from its name, its content or an option."""

from dataclasses import dataclass

from phasepanel.annotations import column_names as names
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions, Shape
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import is_time
from phasepanel.errors import UserError


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    """Each role's column, counted from 0. `rate` states the rate of the frame numbers."""

    video: int | None = None
    annotator: int | None = None
    label: int
    start: int
    end: int | None = None
    duration: int | None = None
    rate: int | None = None

    @property
    def end_or_duration(self) -> int | None:
        return self.duration if self.end is None else self.end


def is_header(cells: list[str], options: ReadOptions) -> bool:
    """Whether the row names a label column and a time column."""
    cells = cells[:500]
    keys = [label_key(cell) for cell in cells]
    has_label = (
        _is_named(keys, options.label_column)
        or _is_named(keys, options.answers and options.answers.column)
        or bool(names.label_columns(cells))
        or any(names.is_truth(cell) or names.is_prediction(cell) for cell in cells)
    )
    return has_label and (
        _is_named(keys, options.start_column)
        or any(names.time_role(cell) in ("start", "time") for cell in cells)
    )


def named_columns(header: list[str], options: ReadOptions) -> Columns:
    def pick(role: str, found: list[int]) -> int | None:
        return _chosen(header, found, getattr(options, f"{role}_column"), f"{role}_column")

    label = _label_column(header, options)
    start = pick("start", names.time_columns(header, ("start", "time"), options.unit))
    if label is None or start is None:
        raise UserError(
            f"the columns {_listed(header)} include no known name for the label or the time. "
            f"Name them with {option('label_column')} and {option('start_column')}."
        )
    end = duration = None
    if options.shape in (None, Shape.SPANS):
        unit = names.header_unit(header[start])
        ends = names.time_columns(header, ("end",), unit)
        durations = names.time_columns(header, ("duration",), unit)
        # An offset is an end only as the counterpart of an onset.
        if durations or names.time_role(header[start]) == "time":
            ends = [index for index in ends if not names.is_offset(header[index])]
        end = pick("end", ends or durations)
        if end is not None and names.time_role(header[end]) == "duration":
            end, duration = None, end
    taken = (label, start, end)
    return Columns(
        label=label,
        start=start,
        end=end,
        duration=duration,
        video=pick("video", [i for i in names.video_columns(header) if i not in taken]),
        annotator=pick("annotator", names.annotator_columns(header)),
        rate=next((index for index, name in enumerate(header) if names.is_rate(name)), None),
    )


def _label_column(header: list[str], options: ReadOptions) -> int | None:
    """The column of true labels or, in a model's table, that of its answers."""
    usual = names.label_columns(header)
    true = [index for index, name in enumerate(header) if names.is_truth(name)]
    if (answers := options.answers) is None:
        return _chosen(header, usual + true, options.label_column, "label_column")
    predicted = [index for index, name in enumerate(header) if names.is_prediction(name)]
    given = answers.column or (None if predicted else options.label_column)
    return _chosen(header, predicted or usual or true, given, answers.option)


def _chosen(header: list[str], found: list[int], given: str | None, option_name: str) -> int | None:
    if given is not None:
        return given_column(header, given, option_name)
    if len(found) > 1:
        both = " and ".join(quoted(header[index]) for index in found)
        raise UserError(f"columns {both} could both serve. Choose with {option(option_name)}.")
    return found[0] if found else None


def unnamed_columns(cells: list[str]) -> Columns | None:
    """The layout of a table without a header, where its first row leaves only one."""
    kinds = "".join("t" if is_time(cell) else "x" if cell else " " for cell in cells).rstrip()
    return {
        "tx": Columns(start=0, label=1),
        "tt": Columns(start=0, label=1),
        "xt": Columns(label=0, start=1),
        "ttx": Columns(start=0, end=1, label=2),
        "xtt": Columns(label=0, start=1, end=2),
        "xtx": Columns(video=0, start=1, label=2),
        "xxtt": Columns(video=0, label=1, start=2, end=3),
        "xttx": Columns(video=0, start=1, end=2, label=3),
    }.get(kinds)


def _is_named(keys: list[str], name: str | None) -> bool:
    return name is not None and not name.isdecimal() and label_key(name) in keys


def given_column(header: list[str], name: str, option_name: str) -> int:
    if name.isdecimal() and 1 <= int(name) <= len(header):
        return int(name) - 1
    found = [index for index, cell in enumerate(header) if label_key(cell) == label_key(name)]
    if len(found) != 1:
        raise UserError(
            f"{option(option_name)} {quoted(name)} must name one of the columns "
            f"{_listed(header)}, or give its number."
        )
    return found[0]


def _listed(header: list[str]) -> str:
    return ", ".join(quoted(name or index) for index, name in enumerate(header[:30], start=1))
