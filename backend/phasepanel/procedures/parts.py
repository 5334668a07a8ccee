"""Signs that a recording's files do not make up the video on which its labels were timed."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.procedures.matching import Match
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.sources import Source
from phasepanel.video.recording import VideoError

# Wider gaps between the numbers in file names suggest times of day, not a count of parts.
_MOST_MISSING = 10
_MPEG_STREAMS = (".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob")


def check_parts(
    match: Match,
    sources: Sequence[Source],
    stored: Procedure | None,
    options: ReadOptions,
    findings: Findings,
) -> None:
    """Raise `VideoError` where a part seems missing or cut short, and warn of a late picture.

    Files that the study holds already get a warning instead, since they are in use.
    """
    findings.warnings += [
        f"The picture of {source.path.name} starts {source.info.lead_s:.1f} s after its sound. "
        "Times here count from the first picture, and most players count from the sound. If the "
        f"times were noted in such a player, subtract {source.info.lead_s:.1f} s from them."
        for source in sources[:1]
        if source.info.lead_s > 0.5
    ]
    if options.whole_parts or not match.is_folder:
        return
    if signs := [*_missing_numbers(sources), *_cut_parts(sources)]:
        message = (
            f"{'. '.join(signs)}. Every label after a lost stretch would fall on the wrong "
            "picture. Copy the parts again. If the annotations were made on these very files, "
            f"played one after another, confirm that with {option('whole_parts')}."
        )
        if stored is None or [p.size for p in stored.parts] != [s.size for s in sources]:
            raise VideoError(message)
        findings.warnings.append(f"{match.name}: {message}")


def _missing_numbers(sources: Sequence[Source]) -> Iterator[str]:
    names = [source.name for source in sources]
    written = [[int(number) for number in re.findall(r"\d+", name)] for name in names]
    # `op.mp4` is the first part before `op_2.mp4`.
    width = max(map(len, written))
    places = list(
        zip(*(numbers + [1] * (width - len(numbers)) for numbers in written), strict=True)
    )
    counters = [place for place in places if len(set(place)) == len(names)]
    is_called_part = re.search(r"(part|pt)[-_. ]*\d+$", names[0], re.IGNORECASE) is not None
    if not counters or (len(names) == 1 and not is_called_part):
        return
    numbers = set(counters[-1])
    # A camera's running number may start anywhere.
    first = min(*numbers, 1) if is_called_part or min(numbers) == 2 else min(numbers)
    if 0 < max(numbers) + 1 - first - len(numbers) <= _MOST_MISSING:
        missing = sorted(set(range(first, max(numbers))) - numbers)
        yield f"Part {', '.join(map(str, missing))} is missing among {', '.join(names[:20])}"


def _cut_parts(sources: Sequence[Source]) -> Iterator[str]:
    """MPEG streams state no length, so one that is cut between two frames looks whole by itself."""
    for before, after in pairwise(sources):
        gap_s = after.info.origin_s - before.info.origin_s - before.info.duration_s
        if gap_s > 1:
            yield (
                f"By the files' own clock, {gap_s:.1f} s are missing between {before.path.name} "
                f"and {after.path.name}"
            )
        elif gap_s < -1 and before.path.suffix.lower() in _MPEG_STREAMS:
            # Recorders start a new file at a fixed length or size, so only the last is short.
            longest = max(sources, key=lambda source: source.info.duration_s)
            is_shorter = before.info.duration_s < 0.9 * longest.info.duration_s
            if is_shorter and before.size < 0.95 * max(source.size for source in sources):
                yield (
                    f"{before.path.name} may be cut short: it lasts {before.info.duration_s:.0f} "
                    f"s, and {longest.path.name} {longest.info.duration_s:.0f} s"
                )
