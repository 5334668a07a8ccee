"""One pass over an item's files, and the cache that keeps what it saw."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import av
import numpy as np
from numpy.typing import NDArray

from phasepanel_ml.errors import InputError
from phasepanel_ml.files import written_aside
from phasepanel_ml.screening.dino import Dino, Floats
from phasepanel_ml.screening.lettering import Lettering
from phasepanel_ml.screening.sampling import (
    sample_times,
    snippet_pictures,
    spaced,
    still_picture,
    timing_of,
)
from phasepanel_ml.screening.text import SEARCH_GAP_S, TextTracker
from phasepanel_ml.screening.views import Views
from phasepanel_spec.screening import SCREENING_VERSION, StimulusFile


class Look(NamedTuple):
    """What was seen in an item's samples: frames of its longest snippet, and then its stills."""

    # When each sample of the longest snippet starts.
    times_s: NDArray[np.float64]
    # When the last frame of each file starts, in the order of the item's files. 0 for a still.
    ends_s: NDArray[np.float64]
    # The view that each sample shows, and the features of each view.
    views: NDArray[np.int_]
    features: Floats
    # The edges of each piece of text, and its score in each sample.
    text_boxes: Floats
    text_scores: Floats


def look_at(files: Sequence[StimulusFile], dino: Dino, lettering: Lettering) -> Look:
    """Raises InputError if one of the item's files is missing or damaged."""
    timings = {}
    for file in files:
        if file.kind == "snippet":
            with _reading(file):
                timings[file] = timing_of(file.path)
    ends_s = [timings[file].frames_s[-1] if file in timings else 0.0 for file in files]

    tracker, views, shown, times_s = TextTracker(lettering), Views(), [], []
    if timings:
        longest = max(timings, key=lambda file: timings[file].frames_s[-1])
        times_s = sample_times(timings[longest])
        searched = spaced(times_s, SEARCH_GAP_S)
        with _reading(longest):
            for index, picture in enumerate(snippet_pictures(longest.path, timings[longest])):
                tracker.add(picture, search=index in searched)
                shown.append(views.add(picture))
    for file in files:
        if file.kind == "still":
            with _reading(file):
                picture = still_picture(file.path)
            tracker.add(picture, search=True)
            shown.append(views.add(picture))
    features = views.features(dino)
    return Look(np.array(times_s), np.array(ends_s), np.array(shown), features, *tracker.pieces())


@contextmanager
def _reading(file: StimulusFile) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, av.FFmpegError) as error:
        raise InputError(
            f"A {file.kind} of {file.procedure} cannot be screened, since {file.path} is missing "
            "or damaged. Delete it if it is there, and prepare the study again."
        ) from error


def cache_name(files: Sequence[StimulusFile]) -> str:
    inputs = json.dumps([SCREENING_VERSION, *(file.key for file in files)])
    return f"{hashlib.sha256(inputs.encode()).hexdigest()[:32]}.npz"


def store(path: Path, look: Look) -> None:
    arrays = look._asdict()
    arrays["features"] = look.features.astype(np.float16)
    with written_aside(path) as file:
        np.savez(file, **arrays)


def stored(path: Path) -> Look | None:
    """None if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            look = Look(*(arrays[name] for name in Look._fields))
    except (OSError, EOFError, KeyError, ValueError, BadZipFile):
        return None
    return look._replace(features=look.features.astype(np.float32))
