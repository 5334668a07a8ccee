from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasepanel.video.ffmpeg import encode_rgb
from phasepanel_ml.screening.sampling import sample_times, snippet_pictures, spaced, timing_of


@given(st.integers(1, 400), st.integers(2, 31), st.sampled_from([0.5, 2]))
def test_whatever_lasts_as_long_as_the_gap_is_in_a_chosen_frame(count, fps, gap_s):
    chosen = spaced([frame / fps for frame in range(count)], gap_s)

    assert chosen[-1] == count - 1
    assert chosen[0] < gap_s * fps
    assert all(b - a <= gap_s * fps for a, b in pairwise(chosen))
    assert len(chosen) <= count / int(gap_s * fps) + 1


@pytest.mark.parametrize("fps", [1, 5, 25, Fraction(30000, 1001)])
def test_the_pictures_are_those_of_the_sampled_times(tmp_path, fps):
    frames = (bytes([2 * frame]) * (64 * 36 * 3) for frame in range(100))
    encode_rgb(frames, tmp_path / "counting.mp4", width=64, height=36, fps=fps)
    timing = timing_of(tmp_path / "counting.mp4")

    sampled = [round(time_s * fps) for time_s in sample_times(timing)]
    pictures = snippet_pictures(tmp_path / "counting.mp4", timing)

    assert [np.mean(picture) / 2 for picture in pictures] == pytest.approx(sampled, abs=1.6)
    assert (sampled[0], sampled[-1]) == (0, 99)
    assert max(np.diff(sampled)) <= max(1, fps / 2)
