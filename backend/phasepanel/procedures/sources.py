"""The files of a recording, as they are on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from phasepanel.procedures.models import Procedure
from phasepanel.video.probe import MAX_HOURS, Info, file_hash, probe
from phasepanel.video.recording import Part, Recording, VideoError


@dataclass(frozen=True, slots=True)
class Source:
    """One file of a recording. Hashing reads all of it, so `hash` is empty until it is needed."""

    name: str
    """The file's name in the folder of recordings, without its ending. `path` follows links."""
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
        source = Source(path.stem, path.resolve(), status.st_size, status.st_mtime_ns, info)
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
