"""Screening a study: look at each item once, learn what is usual, and judge."""

import threading
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from phasepanel_ml.errors import InputError
from phasepanel_ml.screening.dino import Dino
from phasepanel_ml.screening.findings import findings_of
from phasepanel_ml.screening.lettering import Lettering
from phasepanel_ml.screening.looks import Look, cache_name, look_at, store, stored
from phasepanel_ml.screening.scenes import FOLDS, Usual
from phasepanel_ml.screening.views import BLANK
from phasepanel_ml.screening.weights import scene_weights
from phasepanel_spec.events import Progress, Report
from phasepanel_spec.screening import Finding, Screen, Screened, StimulusFile

# Beyond these, a larger study costs no more to learn from.
REFERENCE_ITEMS, _REFERENCE_FRAMES = 512, 1024


@dataclass(frozen=True)
class _Item:
    files: list[StimulusFile]
    cache: Path
    fold: int

    @cached_property
    def is_judged(self) -> bool:
        return any(file.judged for file in self.files)


class _Looker:
    """Gives an item's look from the cache, or makes it. Threads may share it."""

    def __init__(self, weights: Path | None) -> None:
        self._weights = weights
        self._lock = threading.Lock()

    @cached_property
    def networks(self) -> tuple[Dino, Lettering]:
        return Dino(scene_weights(self._weights)), Lettering()

    def look(self, item: _Item) -> Look:
        if look := stored(item.cache):
            return look
        with self._lock:
            networks = self.networks
        look = look_at(item.files, *networks)
        store(item.cache, look)
        return look


def screen(task: Screen, report: Report, threads: int = 1) -> Screened:
    """Each thread works on an item of its own."""
    items = _items_in_turn(task)
    needed = {item.cache for item in items}
    for path in set(task.cache.glob("*.npz")) - needed:
        path.unlink(missing_ok=True)
    if not any(item.is_judged for item in items):
        return Screened(findings={})

    report(Progress.of(0, 1, "Loading the screening's weights"))
    looker = _Looker(task.weights)
    reference = items[:REFERENCE_ITEMS]
    wanted = reference + [item for item in items[REFERENCE_ITEMS:] if item.is_judged]
    _look_at_all([item for item in wanted if not item.cache.exists()], looker, threads, report)

    usual = _usual(reference, looker)
    findings: dict[str, list[Finding]] = {}
    for item in items:
        if item.is_judged:
            look = looker.look(item)
            # Without a usual picture, every one is for a person to judge.
            doubt = np.full(len(look.features), 0.5, np.float32)
            scores = usual.scores(look.features, item.fold) if usual else doubt
            findings |= findings_of(item.files, look, scores)
    return Screened(findings=findings)


def _items_in_turn(task: Screen) -> list[_Item]:
    """One item of each procedure, then a second of each, and so on."""
    files = defaultdict(list)
    for file in sorted(task.stimuli, key=lambda file: file.key):
        files[file.procedure, file.item].append(file)
    procedures = defaultdict(list)
    # Haphazard, so that the first are from all through the operation, but always the same.
    for procedure, name in sorted(files, key=lambda pair: (zlib.crc32(pair[1].encode()), pair)):
        procedures[procedure].append(files[procedure, name])
    turns = [
        (turn, _Item(own, task.cache / cache_name(own), fold=(number + turn) % FOLDS))
        for number, procedure in enumerate(sorted(procedures))
        for turn, own in enumerate(procedures[procedure])
    ]
    return [item for _, item in sorted(turns, key=lambda pair: pair[0])]


def _look_at_all(items: list[_Item], looker: _Looker, threads: int, report: Report) -> None:
    """Fill the cache. Only a judged item's damaged file is an error."""

    def cache(item: _Item) -> None:
        try:
            looker.look(item)
        except InputError:
            if item.is_judged:
                raise

    if items:
        _ = looker.networks  # Missing weights stop the task here, and only once.
    with ThreadPoolExecutor(threads) as pool:
        for done, _ in enumerate(pool.map(cache, items), start=1):
            report(Progress.of(done, len(items), f"Screened {done:,} of {len(items):,} items"))


def _usual(reference: list[_Item], looker: _Looker) -> Usual | None:
    """Learnt from evenly spaced frames, so that a brief scene weighs little. None if all are blank.

    An item that was screened before, and has lost a file since, is passed over.
    """
    frames_each = min(_REFERENCE_FRAMES // len(reference), 6)
    features, folds = [], []
    for item in reference:
        with suppress(InputError):
            look = looker.look(item)
            shown = look.views[look.views != BLANK]
            if len(shown):
                middles = (np.arange(frames_each) + 0.5) / frames_each
                features.append(look.features[shown[(middles * len(shown)).astype(int)]])
                folds += [item.fold] * frames_each
    return Usual(np.concatenate(features), np.array(folds)) if features else None
