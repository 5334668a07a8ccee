"""The figures of docs/screening-method.md, on material that no threshold was chosen on.

pytest -m acceptance -s tests/screening/test_held_out.py
"""

import random
from collections import Counter
from dataclasses import replace
from itertools import groupby

import pytest

from benchmarks.footage import looped
from phasepanel.video.crop import detect_crop
from phasepanel.video.recording import Rect
from tests.screening import trial
from tests.screening.planting import HELD_OUT, scene

pytestmark = [pytest.mark.acceptance, pytest.mark.real_data]

MASKS = (Rect(0, 0, 0.5, 0.12), Rect(0.5, 0.75, 0.5, 0.25), Rect(0.1, 0.45, 0.3, 0.1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("held-out")


@pytest.fixture(scope="module")
def clean(real_data, folder):
    return trial.cholecystectomy_items(real_data, folder, seed=101)


@pytest.fixture(scope="module")
def planted(clean):
    chance = random.Random(102)
    return [[trial.with_brief_plants(item, HELD_OUT, chance) for item in clean] for _ in range(2)]


@pytest.fixture(scope="module")
def footage(real_data, folder):
    recording = looped(real_data / "footage" / "laparoscopy_720p.mp4", folder, 720, 30, 3)
    recording = replace(recording, crop=detect_crop(recording))
    seconds = (11, 14, 16, 19)
    return [trial.cut_item("footage", recording, at, folder / f"footage-{at}") for at in seconds]


def alone(items):
    """Each procedure as a study of its own."""
    return [list(own) for _, own in groupby(items, lambda item: item.procedure)]


def shares(title, studies, folder):
    """Print the counts, and return the shares of scenes and text found and clean items flagged."""
    found, total = Counter(), Counter()
    for study in studies:
        for item, findings in trial.screened(study, folder / "cache").items():
            outcomes = [(plant.kind, plant.is_among(findings)) for plant in item.plants]
            outcomes += [("scene", hit) for kind, hit in outcomes if kind != "text"]
            if not item.plants:
                kinds = {finding.kind for finding in findings}
                outcomes = [("clean", bool(kinds)), ("clean, as text", "text" in kinds)]
            total.update(kind for kind, _ in outcomes)
            found.update(kind for kind, hit in outcomes if hit)
    print(f"\n{title}:", "; ".join(f"{k} {found[k]} of {total[k]}" for k in sorted(total)))
    return {kind: found[kind] / total[kind] for kind in total}


def test_clean_items_are_left_alone(clean, real_data, folder):
    masked = trial.cholecystectomy_items(real_data, folder, seed=103, masks=MASKS)

    assert shares("Clean", [clean], folder)["clean"] <= 0.05
    assert shares("Clean, masked and with black borders", [masked], folder)["clean"] <= 0.05


def test_brief_scenes_and_text_are_found_though_every_item_has_them(planted, folder):
    flagged = shares("Planted", planted, folder)

    assert flagged["scene"] >= 0.99
    assert flagged["text"] >= 0.95


def test_a_study_of_one_procedure(clean, planted, folder):
    studies = alone(clean) + alone(planted[0]) + alone(planted[1])
    flagged = shares("One procedure", studies, folder)

    assert flagged["scene"] >= 0.99
    # This misses the aim of 5%, as the docs say: 17 items show too little of what is usual.
    assert flagged["clean"] <= 0.10


def test_whole_snippets_of_the_same_scene_in_every_procedure(clean, folder):
    studies = []
    for kind in ("surroundings", "skin"):
        photograph = scene(HELD_OUT, kind, (512, 288), random.Random(104))
        studies.append([trial.out_of_body(item, photograph, kind) for item in clean[::4]])
        studies[-1] += [item for number, item in enumerate(clean) if number % 4]
    flagged = shares("A quarter of the items show one scene", studies, folder)

    assert flagged["scene"] >= 0.99
    assert flagged["clean"] <= 0.05


def test_real_motion_at_720_lines(footage, clean, folder):
    chance = random.Random(105)
    planted = [trial.with_brief_plants(item, HELD_OUT, chance) for item in footage * 3]

    for title, others in (("Footage alone", []), ("Footage among the recordings", clean)):
        flagged = shares(title, [footage + planted + others], folder)
        assert flagged["scene"] >= 0.99
        assert flagged["text"] >= 0.95
        assert flagged["clean"] <= 0.05
