import numpy as np
import pytest
from sklearn import metrics as sklearn

from phasepanel.stats.durations import phase_durations
from phasepanel.stats.metrics import (
    confusion,
    phase_scores,
    scores,
    spread,
    spread_of_one_answer_per_item,
)
from phasepanel.stats.summary import summarise
from phasepanel.stats.unavailable import Unavailable
from phasepanel.timeline import Span, Timeline

FIFTEEN = list("abcdefghijklmno")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [("ab", 1 / 14), ("a" * 9 + "b" * 4 + "cd", 17 / 105), ("aaa", 0), ("".join(FIFTEEN), 1)],
)
def test_spread_of_one_row(answers, expected):
    assert spread(confusion("a" * len(answers), answers, FIFTEEN)) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true, chosen = (rng.choice(FIFTEEN, 30).tolist() for _ in range(2))
    result = scores(confusion(true, chosen, FIFTEEN))
    assert result.accuracy == pytest.approx(sklearn.accuracy_score(true, chosen))
    assert result.balanced_accuracy == pytest.approx(sklearn.balanced_accuracy_score(true, chosen))
    assert result.f1_weighted == pytest.approx(sklearn.f1_score(true, chosen, average="weighted"))
    annotated = {"labels": sorted(set(true)), "average": "macro"}
    assert result.f1_macro == pytest.approx(sklearn.f1_score(true, chosen, **annotated))
    assert result.jaccard == pytest.approx(sklearn.jaccard_score(true, chosen, **annotated))


def test_cannot_tell_is_wrong_and_stays_out_of_spread():
    matrix = confusion("aab", ["a", None, None], "abc")
    assert scores(matrix).accuracy == pytest.approx(1 / 3)
    assert spread(matrix) == 0
    a, b, c = phase_scores(matrix)
    assert (a.recall, a.precision) == (0.5, 1)
    assert (b.recall, b.precision, b.f1) == (0, None, 0)
    assert (c.recall, c.f1) == (None, None)


def test_nothing_to_score_gives_reasons():
    assert isinstance(scores(confusion([], [])), Unavailable)
    assert "two answer options" in spread(confusion("a", "a")).reason
    assert "No answer" in spread(confusion("a", [None], "ab")).reason
    assert isinstance(summarise([]), Unavailable)
    assert isinstance(phase_durations([], ["a"]), Unavailable)


def test_readers_who_share_an_item_do_not_inflate_spread():
    assert spread(confusion("aaa", "abc", "abc")) == pytest.approx(1)
    assert spread_of_one_answer_per_item("111", "aaa", "abc", "abc") == 0
    # Half of the draws answer (a, a), with spread 0, and half (a, b), with spread 1.
    drawn = spread_of_one_answer_per_item("212", "aaa", "aab", "ab", draws=2000)
    assert drawn == pytest.approx(0.5, abs=0.04)


def test_a_cannot_tell_never_takes_a_shared_item_out_of_the_spread():
    assert spread_of_one_answer_per_item("1122", "aaaa", ["a", "a", "b", None], "ab") == 1
    assert isinstance(spread_of_one_answer_per_item("11", "aa", [None, None], "ab"), Unavailable)


def test_durations_add_segments_and_count_an_absent_phase_as_zero():
    first = Timeline((Span("a", 0, 60), Span("b", 60, 180), Span("a", 180, 300)))
    second = Timeline((Span("a", 0, 60),))
    a, b = phase_durations([first, second], "ab")
    assert (a.mean_min, b.mean_min, b.procedures) == (2, 1, 1)
    assert b.sd_min == pytest.approx(2**0.5)
    assert phase_durations([first], "a")[0].sd_min is None


def labels_by_video(folder):
    return [np.loadtxt(path, dtype=str)[:, 1].tolist() for path in sorted(folder.iterdir())]


@pytest.mark.real_data
def test_a_published_model_on_cholec80(real_data):
    truth = labels_by_video(real_data / "annotations/cholec80_1fps")
    answers = labels_by_video(real_data / "predictions/cholec80_1fps")
    pooled = confusion(np.concatenate(truth), np.concatenate(answers))
    per_video = [scores(confusion(t, a)).accuracy for t, a in zip(truth, answers, strict=True)]
    assert scores(pooled).n == 98_234
    assert [
        scores(pooled).accuracy,
        summarise(per_video).mean,
        scores(pooled).f1_weighted,
        spread(pooled),
    ] == pytest.approx([0.86059, 0.86941, 0.86058, 0.32466], abs=5e-6)


@pytest.mark.real_data
def test_phase_durations_of_cholec80(real_data):
    timelines = [
        Timeline(tuple(Span(label, t, t + 1) for t, label in enumerate(labels)))
        for labels in labels_by_video(real_data / "annotations/cholec80_1fps")
    ]
    rows = phase_durations(timelines, "0123456")
    means = [2.01, 15.81, 2.81, 14.30, 1.63, 2.96, 1.42]
    sds = [1.54, 9.06, 2.54, 9.13, 0.88, 2.78, 0.95]
    assert [row.mean_min for row in rows] == pytest.approx(means, abs=0.005)
    assert [row.sd_min for row in rows] == pytest.approx(sds, abs=0.005)
