"""What a column's name says that it holds."""

import re
import unicodedata

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.options import Unit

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
    "phaseid phaseno phasenumber",
    "labelid stepid classid",
    "event activity action stage task",
)
_KIND = "(?:y|phases?|labels?|steps?|class|id|name)*"
_TRUTH = re.compile(f"{_KIND}(?:true|truth|groundtruth|gt){_KIND}")
_PREDICTION = re.compile(f"(?:model)?{_KIND}(?:preds?|predicted|predictions?|answer|yhat){_KIND}")
_NO_LABELS = {"prob", "probability", "confidence", "score", "comment", "note", "notes", "remark"}
_NO_LABELS |= {"split", "fold", "fps", "image", "path"}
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


def video_columns(header: list[str]) -> list[int]:
    return _ranked(header, _VIDEO)


def annotator_columns(header: list[str]) -> list[int]:
    return _ranked(header, _ANNOTATOR)


def label_columns(header: list[str]) -> list[int]:
    """The columns with the best of the usual names for a label, without those that say `true`."""
    # Cataract-1K keeps the phase under `comment`; in any other table a comment is a remark.
    is_cataract_1k = {"caseid", "endframe"} <= {label_key(name) for name in header}
    return _ranked(header, (*_LABEL, "comment") if is_cataract_1k else _LABEL)


def is_truth(name: str) -> bool:
    return bool(_TRUTH.fullmatch(label_key(name[:100])))


def is_prediction(name: str) -> bool:
    return bool(_PREDICTION.fullmatch(label_key(name[:100])))


def is_no_label(name: str) -> bool:
    """Whether the name rules out that the column holds a model's answers."""
    is_known = is_truth(name) or time_role(name) or video_columns([name])
    return bool(is_known or label_key(name) == "index" or _NO_LABELS.intersection(_words(name)))


def is_rate(name: str) -> bool:
    return label_key(name) in ("fps", "framerate", "framespersecond", "videofps")


def is_offset(name: str) -> bool:
    return "offset" in _words(name)


def is_status(name: str) -> bool:
    return bool({"status", "valid", "invalid", "deleted", "rejected"}.intersection(_words(name)))


def states_unit(name: str) -> bool:
    """Whether a column of this name, such as `time unit`, may give the unit of the times."""
    return bool({"unit", "units"}.intersection(_words(name)))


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


def time_columns(header: list[str], roles: tuple[str, ...], wanted: Unit | None) -> list[int]:
    """The best time columns for these roles: in the wanted unit, else in one that needs no rate."""
    ranks = {
        index: (
            is_offset(name),
            wanted is not None and header_unit(name) != wanted,
            roles.index(role),
            header_unit(name) == Unit.FRAMES,
        )
        for index, name in enumerate(header)
        if (role := time_role(name)) is not None and role in roles
    }
    best = min(ranks.values(), default=None)
    return [index for index, rank in ranks.items() if rank == best]


def _ranked(header: list[str], ranks: tuple[str, ...]) -> list[int]:
    keys = [label_key(name) for name in header]
    for names in map(str.split, ranks):
        if found := [index for index, key in enumerate(keys) if key in names]:
            return found
    return []
