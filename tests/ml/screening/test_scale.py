"""Judging grows with the study in time, and hardly in memory."""

import time
import tracemalloc

import numpy as np
import pytest

from phasepanel_ml.screening.dino import FEATURES
from phasepanel_ml.screening.looks import Look, cache_name, store
from phasepanel_ml.screening.study import screen
from phasepanel_spec.screening import Screen, StimulusFile

SAMPLES, DISTINCT = 22, 300


def judged(folder, items):
    """The CPU seconds and peak megabytes of judging this many items, all of them cached."""
    generator, stimuli = np.random.default_rng(0), []
    for number in range(items):
        names = {"key": str(number), "item": str(number), "procedure": str(number // 17)}
        stimuli.append(StimulusFile(path=folder / "unread", kind="snippet", **names))
        path = folder / cache_name(stimuli[-1:])
        if number >= DISTINCT:
            path.hardlink_to(folder / cache_name([stimuli[number % DISTINCT]]))
            continue
        features = generator.normal(1, 0.2, (SAMPLES, FEATURES))
        features /= np.linalg.norm(features, axis=1, keepdims=True)
        times_s, no_text = np.linspace(0, 10, SAMPLES), (np.empty((0, 4)), np.empty((0, SAMPLES)))
        store(path, Look(times_s, times_s[-1:], np.arange(SAMPLES), features, *no_text))
    tracemalloc.start()
    started_s = time.process_time()
    findings = screen(Screen(stimuli=stimuli, cache=folder), lambda _: None).findings
    spent_s, peak_mb = time.process_time() - started_s, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{items} items: {spent_s:.0f} s, {peak_mb:.0f} MB")
    assert len(findings) == items
    return spent_s, peak_mb


@pytest.mark.acceptance
def test_ten_times_the_papers_items(tmp_path):
    paper_s, paper_mb = judged(tmp_path / "paper", 2431)
    tenfold_s, tenfold_mb = judged(tmp_path / "tenfold", 24310)

    assert tenfold_s < 15 * paper_s
    assert tenfold_mb < paper_mb + 100
