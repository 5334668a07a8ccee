import numpy as np
import pytest

from phasepanel_ml.screening.scenes import FOLDS, Usual


def around(centre, count, generator):
    rows = centre + generator.normal(0, 0.025, (count, len(centre)))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("share", [0, 0.05, 0.35])
def test_a_room_is_unusual_however_many_items_show_it(share):
    generator = np.random.default_rng(0)
    body, room = np.eye(64)[0], np.eye(64)[:2].sum(axis=0) / 2**0.5
    rooms = round(200 * share)
    features = np.concatenate(
        [around(body, 200 - rooms, generator), around(room, rooms, generator)]
    )

    usual = Usual(features, np.arange(200) % FOLDS)

    assert not usual.scores(around(body, 50, generator), fold=0).any()
    assert all(0.5 < score < 1 for score in usual.scores(around(room, 50, generator), fold=0))


def test_a_lone_frame_is_usual():
    frame = np.eye(1, 64, dtype=np.float32)

    assert Usual(frame, np.array([0])).scores(frame, fold=0).tolist() == [0]
