"""Finding a recording that comes under two names, which would leak across folds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from phasepanel.procedures.models import Procedure
from phasepanel.procedures.sources import Source, with_hash
from phasepanel.video.likeness import SAME_LENGTH_S, Glimpses, look_alike
from phasepanel.video.recording import Part, Recording, VideoError


def duplicate(path: Path, other: str, *, same: str = "has the same bytes") -> VideoError:
    return VideoError(
        f"{path.name} {same} as a file of {other}. One recording under two names "
        "would leak from training into testing. Remove one of them."
    )


class Duplicates:
    """Only files of equal size are hashed, and only those of equal length are looked at."""

    def __init__(self, stored: Iterable[Procedure]) -> None:
        self._stored: dict[int, dict[str, str]] = defaultdict(dict)
        self._seen: dict[int, list[tuple[str, Source]]] = defaultdict(list)
        self._states: dict[str, list[tuple[str, int, int]]] = {}
        # Recordings and their parts by length in seconds, each with its procedure's name.
        self._lengths: dict[int, list[tuple[str, Glimpses]]] = defaultdict(list)
        for procedure in stored:
            self._states[procedure.name] = [part.state for part in procedure.parts]
            for part in procedure.parts:
                self._stored[part.size][part.hash] = procedure.name
            parts = [Part(Path(part.path), part.hash, part.duration_s) for part in procedure.parts]
            self._remember(procedure.name, parts)

    def checked(self, name: str, sources: Sequence[Source]) -> tuple[Source, ...]:
        """The sources, with the hashes that were needed. Raises `VideoError` for a duplicate."""
        sources = tuple(self._with_own_bytes(name, source) for source in sources)
        if [source.state for source in sources] != self._states.get(name):
            parts = [source.part for source in sources]
            # What the study holds already stays usable, also after it has been moved.
            is_held = name in self._states and all(
                self._stored[source.size].get(source.hash) == name for source in sources
            )
            self._remember(name, parts, is_new=not is_held)
        return sources

    def _with_own_bytes(self, name: str, source: Source) -> Source:
        stored, seen = self._stored[source.size], self._seen[source.size]
        if stored or seen:
            source = with_hash(source)
            seen[:] = [(owner, with_hash(other)) for owner, other in seen]
            twins = [owner for owner, other in seen if other.hash == source.hash]
            if twins or stored.get(source.hash, name) != name:
                raise duplicate(source.path, twins[0] if twins else stored[source.hash])
        seen.append((name, source))
        return source

    def _remember(self, name: str, parts: list[Part], *, is_new: bool = False) -> None:
        """Keep the whole recording and each part for comparison. A new one is compared first."""
        pieces = [parts, *([part] for part in parts if len(parts) > 1)] if parts else []
        own = [Glimpses(Recording(tuple(piece))) for piece in pieces]
        for position, glimpses in enumerate(own if is_new else ()):
            seconds = glimpses.recording.seconds
            near = range(seconds - SAME_LENGTH_S, seconds + SAME_LENGTH_S + 1)
            others = [pair for length in near for pair in self._lengths[length] if pair[0] != name]
            others += [(name, part) for part in own[1:position] if part.recording.seconds in near]
            for owner, other in others:
                if look_alike(glimpses, other):
                    path = glimpses.recording.parts[0].path
                    raise duplicate(path, owner, same="shows the same pictures at the same times")
        for glimpses in own:
            self._lengths[glimpses.recording.seconds].append((name, glimpses))
