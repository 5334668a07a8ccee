import pytest
import torch

from phasepanel_ml.augment import augmented


@pytest.fixture
def clips():
    """Many copies of one clip of identical frames, bright on the left and dark on the right."""
    frame = torch.full((32, 32, 3), 50, dtype=torch.uint8)
    frame[:, :16] = 150
    return frame.expand(400, 3, -1, -1, -1)


def test_the_frames_of_a_clip_change_alike_and_clips_differ(clips):
    changed = augmented(clips, probability=1, rotation_degrees=15)

    torch.testing.assert_close(changed[:, 0], changed[:, 2], atol=0.01, rtol=0)
    assert len(changed.mean(dim=(1, 2, 3, 4)).unique()) > 390
    assert 0 <= changed.min() < changed.max() <= 255


def test_probability_zero_changes_nothing(clips):
    changed = augmented(clips, probability=0, rotation_degrees=15)

    torch.testing.assert_close(changed, clips.float(), atol=0.01, rtol=0)


def test_each_change_befalls_half_of_the_clips(clips):
    frames = augmented(clips, probability=0.5, rotation_degrees=0)[:, 0, :, :, 0]

    flipped = frames[:, :, :16].mean(dim=(1, 2)) < frames[:, :, 16:].mean(dim=(1, 2))
    erased = frames.amin(dim=(1, 2)) == 0
    brightened = (frames.amax(dim=(1, 2)) - 150).abs() > 0.01
    blurred = torch.tensor([len(frame[frame > 0].round().unique()) > 2 for frame in frames])
    for happened in (flipped, erased, brightened, blurred):
        assert happened.float().mean() == pytest.approx(0.5, abs=0.1)
