import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phasepanel_ml.caches import FeatureFile, FrameFile, write_features
from phasepanel_ml.examples import Example, epoch_batches, load_batch, median_frequency_weights
from phasepanel_spec.tasks import UNLABELLED

operations = st.lists(st.integers(UNLABELLED, 2), min_size=1, max_size=80).filter(
    lambda labels: max(labels) > UNLABELLED
)


@given(
    labels=st.lists(operations, min_size=1, max_size=4),
    clip_s=st.sampled_from([1, 10, 60, None]),
    seed=st.integers(0, 100),
)
def test_an_epoch_holds_each_labelled_second_once(labels, clip_s, seed):
    batches = epoch_batches(
        [np.array(one) for one in labels],
        clip_s=clip_s,
        batch_frames=30,
        random=np.random.default_rng(seed),
    )

    clips = np.concatenate(batches).tolist()
    seen = [(i, t) for i, start, stop in clips for t in range(start, stop) if labels[i][t] >= 0]
    assert sorted(seen) == [
        (i, t) for i, one in enumerate(labels) for t, label in enumerate(one) if label >= 0
    ]
    for index, start, stop in clips:
        assert max(labels[index][start:stop]) >= 0
        assert stop - start <= clip_s if clip_s else stop - start == len(labels[index])
    assert all(len(batch) <= (max(30 // clip_s, 1) if clip_s else 1) for batch in batches)


def test_a_short_clip_is_padded_with_unlabelled_seconds(tmp_path):
    write_features(tmp_path / "f", torch.arange(5.0)[:, None], precision="float32")
    example = Example(FeatureFile(tmp_path / "f"), np.array([0, 1, 2, 1, 0]))

    inputs, labels = load_batch([example], np.array([[0, 3, 5], [0, 0, 3]]))

    assert inputs[..., 0].tolist() == [[3, 4, 0], [0, 1, 2]]
    assert labels.tolist() == [[1, 0, UNLABELLED], [0, 1, 2]]


def test_a_truncated_feature_file_is_not_read_as_numbers(tmp_path):
    path = tmp_path / "f"
    write_features(path, torch.ones(5, 2), precision="float32")
    path.write_bytes(path.read_bytes()[:-2])

    with pytest.raises(OSError, match="cut short"):
        FeatureFile(path).read(0, 5)


def test_frames_are_read_by_their_second(bench):
    greys = np.arange(0, 240, 20, dtype=np.uint8)
    frames = FrameFile(bench.frames(np.tile(greys[:, None, None, None], (1, 8, 8, 3))))

    assert len(frames) == 12
    assert frames.read(9, 20)[:, 0, 0, 0].tolist() == [180, 200, 220]


def test_median_frequency_weights_leave_out_absent_classes():
    labels = np.array([0] * 8 + [1] * 4 + [3] + [UNLABELLED] * 50)

    assert median_frequency_weights([Example(None, labels)], 4).tolist() == [0.5, 1, 0, 4]
