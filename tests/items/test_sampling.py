import csv
from collections import Counter
from itertools import pairwise
from statistics import mean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasepanel.annotations.annotation import in_seconds
from phasepanel.items.admission import Candidate, TooManyLeftOutError, check_admission
from phasepanel.items.sampling import Pick, eligible_seconds, redraw, sample
from phasepanel.timeline import Span, Timeline
from tests.annotations.reading import annotations_of, resolved
from tests.support.studies import definition

PAPER = definition()


def lengths(*lengths_s, **changes):
    conditions = [{"name": f"c{n}", "length_s": n} for n in (0, *lengths_s)]
    return PAPER.model_copy(
        update={
            "conditions": tuple(type(PAPER.conditions[0])(**c) for c in conditions),
            "sampling": PAPER.sampling.model_copy(update=changes),
        }
    )


def timeline(*runs, excluded=()):
    spans, start_s = [], 0
    for label, duration_s in runs:
        if label:
            spans.append(Span(label, start_s, start_s + duration_s))
        start_s += duration_s
    return Timeline(tuple(spans), tuple(Span("out", *span) for span in excluded))


def draw(of, settings=PAPER, name="op"):
    return sample(of, name=name, seconds=100_000, definition=settings)


def is_eligible(of, t, phase, shortest_s, longest_s):
    """The rule in plain words, with no reference to the sampler."""
    return (
        any(
            s.label == phase
            and abs(t - (s.start_s + s.end_s) / 2) <= 0.45 * s.duration_s + 1e-9
            and s.start_s <= t - shortest_s
            for s in of.segments
        )
        and t >= longest_s
        and not any(x.start_s <= t and t - longest_s < x.end_s for x in of.excluded)
    )


quarters = st.integers(1, 3600).map(lambda n: n / 4)
timelines = st.builds(
    lambda runs, spans: timeline(*runs, excluded=[(a * 3, a * 3 + b / 5) for a, b in spans]),
    st.lists(st.tuples(st.sampled_from([*"ABCDEF", None]), quarters), max_size=12),
    st.lists(st.tuples(quarters, quarters), max_size=3),
)


@given(timelines, st.sampled_from([(10,), (5, 60), ()]), st.integers(1, 17))
def test_samples_follow_the_method(of, snippets_s, items):
    settings = lengths(*snippets_s, items=items)
    reach = min(snippets_s, default=0), max(snippets_s, default=0)
    eligible = [
        Pick(t, s.label)
        for s in of.segments
        for t in range(int(s.start_s), int(s.end_s) + 1)
        if t >= s.start_s and is_eligible(Timeline((s,), of.excluded), t, s.label, *reach)
    ]
    assert [pick.second for pick in eligible] == [
        t
        for s in of.segments
        for t in eligible_seconds(s, of.excluded, seconds=100_000, definition=settings)
    ]
    drawn = draw(of, settings)
    assert set(drawn.picks) <= set(eligible)
    assert all(b.second - a.second >= 30 for a, b in pairwise(drawn.picks))
    assert len(drawn.picks) <= items
    assert (drawn.shortfall is None) == (len(drawn.picks) == items)

    # Nothing is left out while there is room for it.
    room = [e for e in eligible if all(abs(e.second - p.second) >= 30 for p in drawn.picks)]
    assert not (room and drawn.shortfall)
    if len({pick.phase for pick in eligible}) <= items:
        assert {pick.phase for pick in room} <= {pick.phase for pick in drawn.picks}


def test_edges_of_eligibility():
    def edges(segment, excluded=(), settings=PAPER, seconds=9999):
        found = eligible_seconds(segment, excluded, seconds=seconds, definition=settings).tolist()
        return [t for t in found if t - 1 not in found or t + 1 not in found]

    assert edges(Span("A", 100, 200)) == [110, 195]
    assert edges(Span("A", 0, 1000), [Span("out", 400, 500)]) == [50, 399, 510, 950]
    assert edges(Span("A", 20, 120), settings=lengths(10, 60)) == [60, 115]
    assert edges(Span("A", 0, 100), settings=lengths(central_fraction=1)) == [0, 99]
    assert edges(Span("A", 0, 100), seconds=90) == [10, 89]


def test_extra_items_go_to_long_phases_by_duration_per_item():
    counts = Counter(p.phase for p in draw(timeline(("A", 600), ("B", 3000), ("C", 1300))).picks)
    assert counts == {"A": 1, "B": 11, "C": 5}


def test_short_phases_take_over_when_the_long_ones_are_full():
    of = timeline(("A", 700), ("B", 500), ("C", 300), excluded=[(60, 700)])
    assert Counter(pick.phase for pick in draw(of).picks) == {"A": 1, "B": 10, "C": 6}


def test_the_tightest_phase_goes_first():
    of, settings = timeline(("A", 60), ("B", 11)), lengths(10, items=2, attempts=1)
    for name in map(str, range(30)):
        assert [pick.phase for pick in draw(of, settings, name).picks] == ["A", "B"]


def test_with_more_phases_than_items_they_are_chosen_evenly():
    of = timeline(("A", 100), ("B", 1000), ("C", 100), ("D", 5000))
    samples = [draw(of, lengths(10, items=2), str(n)).picks for n in range(400)]
    assert all(a.phase != b.phase for a, b in samples)
    assert all(165 < n < 235 for n in Counter(p.phase for s in samples for p in s).values())


def test_segments_in_proportion_and_seconds_by_a_normal_curve():
    of, settings = timeline(("A", 1000), (None, 1000), ("A", 3000)), lengths(10, items=1)
    seconds = [draw(of, settings, str(n)).picks[0].second for n in range(2000)]
    late = [second for second in seconds if second > 2000]
    assert len(late) / 2000 == pytest.approx(0.75, abs=0.03)
    assert mean(late) == pytest.approx(3500, abs=25)
    assert stdev(late) == pytest.approx(300, abs=20)


def test_a_narrow_curve_still_reaches_its_tails():
    assert draw(timeline(("A", 900)), lengths(10, sd_fraction=0.001)).shortfall is None


def test_a_short_draw_starts_again():
    def admitted(attempts):
        settings = lengths(10, attempts=attempts)
        return sum(not draw(timeline(("A", 680)), settings, str(n)).shortfall for n in range(30))

    assert admitted(1) + 10 < admitted(20)


def test_a_short_procedure_says_why():
    assert "of 17 items at least 30 s apart" in draw(timeline(("A", 200))).shortfall
    assert draw(timeline()).picks == ()


def test_rule_9_items_depend_on_the_seed_and_the_name_alone():
    of = timeline(("A", 900), ("B", 900))
    assert draw(of) == draw(of)
    assert draw(of) != draw(of, name="other")
    assert draw(of) != draw(of, PAPER.model_copy(update={"seed": 2}))


def test_a_redraw_keeps_the_phase_and_leaves_the_rejected_moment():
    def again(of, keep, rejected):
        return redraw(
            of, name="op", seconds=9999, definition=PAPER, phase="A", keep=keep, rejected=rejected
        )

    pick = again(timeline(("A", 200), ("B", 900)), [Pick(60, "A")], {100})
    assert pick.phase == "A"
    assert not 30 < pick.second < 130
    assert again(timeline(("A", 12), ("B", 900)), [], {10}) == Pick(11, "A")
    assert again(timeline(("A", 12), ("B", 900)), [], {10, 11}) is None


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("folder", "options", "count"),
    [
        ("annotations/cholec80_1fps", {"fps": 25}, 40),
        ("annotations/cholec80_25fps", {"fps": 25}, 2),
        ("annotations/multibypass140", {}, 70),
        ("cholecystectomy/annotations.csv", {}, 5),
    ],
)
def test_real_timelines_give_17_items(real_data, folder, options, count):
    found = resolved(real_data / folder, **options)
    assert [len(draw(r.timeline, name=name).picks) for name, r in found.items()] == [17] * count


@pytest.mark.real_data
def test_cataract_101_gets_settings_that_admit_it(real_data):
    folder = real_data / "annotations" / "cataract101"
    rows = csv.reader((folder / "videos.csv").read_text().split()[1:], delimiter=";")
    ends_s = {row[0]: int(row[1]) / 25 for row in rows}
    groups = {False: [], True: []}
    for annotation in annotations_of(folder, fps=25):
        end_s = ends_s[annotation.procedure]
        written = in_seconds(annotation.marks, annotation.per_second())
        spans = (Span(s.label, s.start_s, min(s.end_s, end_s)) for s in written)
        candidate = Candidate(annotation.procedure, Timeline(tuple(spans)), int(end_s))
        groups[candidate.sample(PAPER).shortfall is not None].append(candidate)
    assert 15 < len(groups[False]) < 35
    with pytest.raises(TooManyLeftOutError, match="spacing_s = 10") as caught:
        check_admission(groups[False], groups[True], PAPER)
    assert caught.value.proposal.admitted >= 100
    assert caught.value.proposal.definition.snippet_lengths_s == (5,)
