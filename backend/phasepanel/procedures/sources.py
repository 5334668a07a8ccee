"""The files of a recording, and whether their bytes are known already."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from phasepanel.procedures.models import Procedure
from phasepanel.video.probe import MAX_HOURS, Info, file_hash, probe
from phasepanel.video.recording import Part, Recording, VideoError


@dataclass(frozen=True, slots=True)
class Source:
    """One file of a recording. Hashing reads all of it, so `hash` is empty until it is needed."""

    path: Path
    size: int
    modified_ns: int
    info: Info
    hash: str = ""

    @property
    def state(self) -> tuple[str, int, int]:
        return str(self.path), self.size, self.modified_ns

    @property
    def part(self) -> Part:
        return Part(self.path, self.hash, self.info.duration_s)


def examine(paths: Sequence[Path], stored: Procedure | None) -> tuple[Source, ...]:
    """Probe the files. One that has its stored path, size and time keeps its stored hash."""
    hashes = {part.state: part.hash for part in stored.parts} if stored else {}
    sources = []
    for path in paths:
        info, status = probe(path), path.stat()
        source = Source(path.resolve(), status.st_size, status.st_mtime_ns, info)
        sources.append(replace(source, hash=hashes.get(source.state, "")))
    if total_s(sources) > MAX_HOURS * 3600 + 1:
        raise VideoError(
            f"Its {len(sources)} parts last {total_s(sources) / 3600:.1f} hours, beyond the limit "
            f"of {MAX_HOURS} hours. Keep only this operation's files in its folder."
        )
    return tuple(sources)


def total_s(sources: Iterable[Source]) -> float:
    return Recording(tuple(source.part for source in sources)).duration_s


def with_hash(source: Source) -> Source:
    if source.hash:
        return source
    try:
        return replace(source, hash=file_hash(source.path))
    except OSError as error:
        raise VideoError(f"{source.path} cannot be read: {error.strerror}.") from None


def duplicate(path: Path, other: str) -> VideoError:
    return VideoError(
        f"{path.name} has the same bytes as a file of {other}. One recording under two names "
        "would leak from training into testing. Remove one of them."
    )


class Duplicates:
    """Finds a recording that comes twice. Only files of equal size are hashed for that."""

    def __init__(self, stored: Iterable[Procedure]) -> None:
        self._stored: dict[int, dict[str, str]] = defaultdict(dict)
        self._seen: dict[int, list[tuple[str, Source]]] = defaultdict(list)
        for procedure in stored:
            for part in procedure.parts:
                self._stored[part.size][part.hash] = procedure.name

    def checked(self, name: str, sources: Iterable[Source]) -> tuple[Source, ...]:
        result = []
        for source in sources:
            stored, seen = self._stored[source.size], self._seen[source.size]
            if stored or seen:
                source = with_hash(source)
                seen[:] = [(owner, with_hash(other)) for owner, other in seen]
                twins = [owner for owner, other in seen if other.hash == source.hash]
                if twins or stored.get(source.hash, name) != name:
                    raise duplicate(source.path, twins[0] if twins else stored[source.hash])
            seen.append((name, source))
            result.append(source)
        return tuple(result)
