"""Which column holds what, from its name, its content or an option."""

import re
import unicodedata
from dataclasses import dataclass

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions, Shape, Unit
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import is_time
from phasepanel.errors import UserError

# Best first. Two columns of one rank leave the choice to the user.
_VIDEO = (
    "video videoid videoname videofile videono videonumber videopath vid recording recordingid",
    "file filename mediafile mediafilename",
    "case caseid casename caseno casenumber",
    "procedure procedureid procedurename",
    "observationid",
)
_LABEL = (
    "phase phases phasename phaselabel surgicalphase",
    "label labels labelname step steps stepname behavior behaviour annotation class classname",
    "phaseid phaseno phasenumber phasegt",
    "labelid stepid classid truth truephase truelabel groundtruth gt ytrue",
    "event activity action stage task",
)
_PREDICTION = "prediction predictions predicted pred predictedphase predictedlabel ypred answer"
_ANNOTATOR = ("annotator annotatorid annotatorname rater raterid coder observer labeler labeller",)
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "ss"], Unit.SECONDS),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], Unit.MILLISECONDS),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], Unit.MINUTES),
    **dict.fromkeys(["frame", "frames"], Unit.FRAMES),
}
_TIME_WORDS = {"t", "time", "times", "timestamp", "timecode", *_UNITS}
_FILLERS = {"no", "nr", "num", "number", "id", "idx", "index", "in", "at", "of", "h", "hh", "mm"}
_TIME_ROLES = {
    **dict.fromkeys(["start", "starts", "begin", "beginning", "from", "onset", "first"], "start"),
    **dict.fromkeys(["end", "ends", "stop", "finish", "to", "until", "offset", "last"], "end"),
    "duration": "duration",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    label: int
    start: int
    end: int | None = None
    duration: int | None = None
    video: int | None = None
    annotator: int | None = None


def is_header(cells: list[str], options: ReadOptions) -> bool:
    """Whether the row names a label column and a time column."""
    keys = [label_key(cell) for cell in cells[:500]]
    roles = {time_role(cell) for cell in cells[:500]}
    has_label = _is_named(keys, options.label_column) or bool(_labels(cells[:500], True))
    has_time = _is_named(keys, options.start_column) or bool(roles & {"start", "time"})
    return has_label and has_time


def named_columns(header: list[str], options: ReadOptions) -> Columns:
    def pick(role: str, found: list[int]) -> int | None:
        option_name = f"{role}_column"
        given: str | None = getattr(options, option_name)
        if given is not None:
            return _given(header, given, option_name)
        if len(found) > 1:
            names = " and ".join(quoted(header[index]) for index in found)
            raise UserError(f"columns {names} could both serve. Choose with {option(option_name)}.")
        return found[0] if found else None

    label = pick("label", _labels(header, options.predictions))
    start = pick("start", _times(header, ("start", "time"), options.unit))
    if label is None or start is None:
        raise UserError(
            f"the columns {_listed(header)} include no known name for the label or the time. "
            f"Name them with {option('label_column')} and {option('start_column')}."
        )
    end = duration = None
    if options.shape in (None, Shape.SPANS):
        end = pick("end", _times(header, ("end",), header_unit(header[start])))
        if end is None and time_role(header[start]) != "time":
            duration = pick("end", _times(header, ("duration",), header_unit(header[start])))
    taken = (label, start, end)
    return Columns(
        label=label,
        start=start,
        end=end,
        duration=duration,
        video=pick("video", [i for i in video_columns(header) if i not in taken]),
        annotator=pick("annotator", _ranked(header, _ANNOTATOR)),
    )


def video_columns(header: list[str]) -> list[int]:
    return _ranked(header, _VIDEO)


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


def time_role(name: str) -> str | None:
    """What a column of this name holds: `start`, `end`, `duration` or, as for `Frame`, `time`."""
    words = _words(name)
    rest = [word for word in words if word not in _TIME_WORDS | _FILLERS | {"fff"}]
    if not rest:
        return "time" if _TIME_WORDS & set(words) else None
    rest = [word for word in rest if word not in ("phase", "step", "segment")]
    return _TIME_ROLES.get(rest[0]) if len(rest) == 1 else None


def header_unit(name: str) -> Unit | None:
    units = [_UNITS[word] for word in _words(name) if word in _UNITS]
    # `ss.msec` and `min:sec` are ways to write seconds.
    return Unit.SECONDS if Unit.SECONDS in units else units[0] if units else None


def promises_clock(name: str) -> bool:
    words = set(_words(name))
    return bool(words & {"mm", "min"} and words & {"ss", "sec", "s"})


def is_unit(text: str) -> bool:
    words = set(_words(text))
    return bool(words & _UNITS.keys()) and words <= _UNITS.keys() | _FILLERS


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:100])).lower()
    spaced = re.sub(
        r"\b(start|begin|end|stop)(?=time|frame|sec|ms)|\bframe(?=no|id|n)", r"\g<0> ", spaced
    )
    return re.findall(r"[^\W_]+", spaced)


def _times(header: list[str], roles: tuple[str, ...], wanted: Unit | None) -> list[int]:
    """The best time columns for these roles: in the wanted unit, else in one that needs no rate."""
    ranks = {
        index: (
            wanted is not None and header_unit(name) != wanted,
            roles.index(role),
            header_unit(name) == Unit.FRAMES,
        )
        for index, name in enumerate(header)
        if (role := time_role(name)) is not None and role in roles
    }
    best = min(ranks.values(), default=None)
    return [index for index, rank in ranks.items() if rank == best]


def _labels(header: list[str], predictions: bool) -> list[int]:
    ranks = (_PREDICTION, *_LABEL) if predictions else _LABEL
    # Cataract-1K keeps the phase under `comment`; in any other table a comment is a remark.
    is_cataract_1k = {"caseid", "endframe"} <= {label_key(name) for name in header}
    return _ranked(header, (*ranks, "comment") if is_cataract_1k else ranks)


def _ranked(header: list[str], ranks: tuple[str, ...]) -> list[int]:
    keys = [label_key(name) for name in header]
    for names in map(str.split, ranks):
        if found := [index for index, key in enumerate(keys) if key in names]:
            return found
    return []


def _is_named(keys: list[str], name: str | None) -> bool:
    return name is not None and not name.isdecimal() and label_key(name) in keys


def _given(header: list[str], name: str, option_name: str) -> int:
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
