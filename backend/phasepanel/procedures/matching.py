"""Which video files are which annotated procedure."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from phasepanel.annotations.annotation import Annotation
from phasepanel.annotations.naming import Names, name_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.problems import Findings
from phasepanel.annotations.read import SUFFIXES
from phasepanel.annotations.resolve import by_procedure
from phasepanel.errors import NotFoundError, UserError
from phasepanel.video.probe import VIDEO_SUFFIXES

MAX_PROCEDURES = 5000
_MAX_FILES = 20 * MAX_PROCEDURES


@dataclass(frozen=True, slots=True)
class Match:
    name: str
    paths: tuple[Path, ...]
    annotations: list[Annotation]

    @property
    def is_folder(self) -> bool:
        """Whether the recording is a folder of parts, and not one file of the procedure's name."""
        return [path.stem for path in self.paths] != [self.name]


def match_recordings(
    videos: Path,
    annotations: list[Annotation],
    findings: Findings,
    *,
    unannotated: bool = False,
    stored: Collection[str] = (),
) -> list[Match]:
    """Pair the recordings under `videos` with their annotations.

    A video file is a procedure. So is a folder that annotations name, with its parts. With
    `unannotated`, recordings without annotations are taken too, and a folder is also a procedure if
    a `stored` one has its name or all its files are called parts.
    """
    files = _video_files(videos, findings)
    wanted = {name_key(a.procedure) for a in annotations}
    if unannotated:
        wanted |= {*map(name_key, stored), *map(name_key, _folders_of_parts(files))}
    recordings: dict[Path, list[Path]] = {}
    for file in files:
        recordings.setdefault(_owner(file, videos.absolute(), wanted), []).append(file)
    places: dict[str, list[Path]] = {}
    for place, parts in recordings.items():
        places.setdefault(place.stem if place in parts else place.name, []).append(place)
    names = Names(places)
    matched: dict[str, list[Annotation]] = {}
    unmatched: list[Annotation] = []
    for annotation in annotations:
        name = names.find(annotation.procedure) or names.find(annotation.media or "")
        (matched.setdefault(name, []) if name else unmatched).append(annotation)
    if unmatched:
        findings.warnings.append(
            f"Annotations without a video: {', '.join(by_procedure(unmatched))}."
        )
    lonely = [name for name in places if name not in matched]
    # Their annotations may be in a file that was refused.
    if lonely and not findings.problems and (annotations or not unannotated):
        findings.warnings.append(f"Videos without annotations: {', '.join(lonely)}.")
    if annotations and not matched:
        findings.problems.append(
            f"No annotation goes with a video: they are named like {annotations[0].procedure!r}, "
            f"and the videos like {lonely[0]!r}. Bridge the two with {option('video_pattern')} "
            f"('case_{{id}}') or {option('file_pattern')} ('{{id}}_final.csv'). Put the part "
            "files of one operation in a folder of its name."
        )
    matches = []
    for name in (name for name in places if unannotated or name in matched):
        if len(places[name]) > 1:
            findings.problems.append(
                f"{' and '.join(map(str, places[name]))} are both called {name}. Rename one, or "
                "give the folder that holds the right one."
            )
        else:
            paths = tuple(recordings[places[name][0]])
            matches.append(Match(name, paths, matched.get(name, [])))
    return matches


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key under which `part2` comes before `part10`."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [(int(piece), "") if piece.isdecimal() else (-1, piece) for piece in pieces]


def _folders_of_parts(files: list[Path]) -> set[str]:
    """The names of the folders whose videos are called `part1`, `part2` or `op_pt1`, `op_pt2`."""
    stems: dict[Path, set[str | None]] = {}
    for file in files:
        part = re.fullmatch(r"(|.*[\W\d_])(?:part|pt)[-_. ]*\d+", file.stem, re.IGNORECASE)
        stems.setdefault(file.parent, set()).add(part[1] if part else None)
    return {folder.name for folder, own in stems.items() if len(own) == 1 and None not in own}


def _owner(file: Path, root: Path, wanted: set[tuple[str, ...]]) -> Path:
    """The annotated folder that the file is a part of, else the file itself."""
    folders = [folder for folder in file.parents if folder.is_relative_to(root)]
    folder = next((folder for folder in folders if name_key(folder.name) in wanted), None)
    # `7/1.mp4` is a part of 7 even beside a procedure 1, unless 7 is the folder of all videos.
    if folder is None or (folder == root and name_key(file.stem) in wanted - {name_key(root.name)}):
        return file
    return folder


def _video_files(videos: Path, findings: Findings) -> list[Path]:
    if not videos.exists():
        raise NotFoundError(f"{videos}: there is no such folder. Check {option('videos')}.")
    files, others = [], []
    for count, file in enumerate(_walk(videos.absolute(), ())):
        if count == _MAX_FILES:
            raise UserError(f"{videos} holds over {_MAX_FILES:,} files. Give a folder of videos.")
        if file.suffix.lower() in VIDEO_SUFFIXES and str(file).isprintable():
            files.append(file)
        elif file.suffix.lower() in VIDEO_SUFFIXES:
            findings.skipped.append(f"{str(file)!r}: its name is not plain text. Rename it.")
        elif file.suffix.lower() not in SUFFIXES:
            others.append(file.name)
    if others:
        more = f" and {len(others) - 20} more" if len(others) > 20 else ""
        findings.skipped.append(f"{', '.join(others[:20])}{more} in {videos}: not videos.")
    if not files:
        kinds = ", ".join(sorted(VIDEO_SUFFIXES))
        raise UserError(f"{videos} holds no video ({kinds}). Check {option('videos')}.")
    return files


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Every file under the path that is not hidden, in natural order.

    Links are followed, since collections are often put together from them; loops are not.
    """
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:
        # By stem, so that `op.mp4` comes before `op_2.mp4` and `op (2).mp4`.
        for child in sorted(path.iterdir(), key=lambda p: (natural_order(p.stem), p.name)):
            if not child.name.startswith((".", "__MACOSX")):
                yield from _walk(child, (*above, real))
