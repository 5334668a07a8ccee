import pytest

from phasepanel.stats.calibration import accuracy_by_confidence, model_calibration


def test_accuracy_at_each_level_of_confidence():
    guess, sure = accuracy_by_confidence([5, 1, 5, 1], [1, 0, 1, 1], "aabb", "ppqq")
    assert (guess.stated, guess.n, guess.accuracy, guess.interval) == (1, 2, 0.5, (0, 1))
    assert (sure.accuracy, sure.interval) == (1, None)


def test_calibration_error_and_brier_score():
    result = model_calibration([1.0, 0.9, 0.25, 0.25], [1, 0, 0, 0], "pqpq")
    assert [b.stated for b in result.bins] == pytest.approx([0.25, 0.95])
    assert result.expected_error.value == pytest.approx((0.25 + 0.45) / 2)
    assert result.brier.value == pytest.approx((0.81 + 2 * 0.0625) / 4)


def test_reasons():
    assert "confidence" in accuracy_by_confidence([], [], [], []).reason
    assert "probabilities" in model_calibration([], [], []).reason
