"""Which procedure a file, a cell or a link names, and which recording that is."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

_MEDIA_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|mkv|avi|mpe?g|vob|m2?ts|ts|webm|wmv|asf|mxf|flv|wav)$", re.IGNORECASE
)
_KINDS = "(?:phases?|steps?|labels?|annotations?|timestamps?|predictions?|preds?|gt)"
_KIND_AT_AN_END = re.compile(rf"(?:^|[-_. ]){_KINDS}$|^{_KINDS}[-_. ]", re.IGNORECASE)


def recording_name(text: str) -> str:
    """`D:\\videos\\op1.mp4` gives `op1`. Text that is no file name stays as it is."""
    text = unicodedata.normalize("NFC", text)
    if not _MEDIA_SUFFIX.search(text):
        return re.sub(r"^(\d+)\.0$", r"\1", text)
    return _MEDIA_SUFFIX.sub("", re.split(r"[/\\]", text)[-1])


def procedure_of(path: Path) -> str:
    """`video01-phase.txt`, `video01.mp4.json` and `video01/phases.csv` all give `video01`."""
    name = path.stem
    while (shorter := _KIND_AT_AN_END.sub("", name).strip("-_ ")) != name:
        name = shorter
    return recording_name(name or path.resolve().parent.name or path.stem)


def name_key(name: str) -> tuple[str, ...]:
    """The name without case, punctuation and leading zeros. `1-11` and `11-1` stay different."""
    words = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).casefold())
    joined = re.sub(r"(?<=\D) (?=\D)", "", " ".join(words))
    return tuple(word.lstrip("0") or "0" for word in joined.split()) or (name,)


def with_video_pattern(name: str, pattern: str) -> str:
    """`269` gives `case_269` under `case_{id}`, and so does `case_269`."""
    before, after = _MEDIA_SUFFIX.sub("", pattern).split("{id}")
    fits = name.casefold().startswith(before.casefold()) and name.endswith(after)
    return name if fits else f"{before}{name}{after}"


def match_file_pattern(path: Path, pattern: str) -> dict[str, str] | None:
    """The `{id}` and `{annotator}` in the end of the path, or None if it does not match."""
    special = {"*": "[^/]*", "?": "[^/]", "{id}": "(?P<id>[^/]+)"}
    special["{annotator}"] = "(?P<annotator>[^/]+)"
    parts = re.split(r"(\{id\}|\{annotator\}|\*|\?)", re.sub(r"\*+", "*", pattern))
    expression = "".join(special.get(part) or re.escape(part) for part in parts)
    match = re.search(f"(?:^|/){expression}$", path.as_posix(), re.IGNORECASE)
    return match.groupdict() if match else None


class Names:
    """Finds a name among known ones: as written, else by `name_key` where only one has it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), []).append(name)

    def find(self, name: str) -> str | None:
        alike = self._by_key.get(name_key(name), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None
