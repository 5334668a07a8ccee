import csv
from fractions import Fraction
from statistics import mean, stdev

import pytest

from phasepanel.annotations.fit import Pairing, check_fit
from phasepanel.annotations.problems import Findings
from phasepanel.timeline import Span
from tests.annotations.reading import annotations_of, refusal, resolved, spans

pytestmark = pytest.mark.real_data


@pytest.fixture
def folder(real_data):
    return real_data / "annotations"


def test_cholec80_durations(folder):
    found = resolved(folder / "cholec80_1fps", fps=25).values()
    figures = []
    for phase in "0123456":
        minutes = [sum(s.duration_s for s in r.written if s.label == phase) / 60 for r in found]
        figures += [mean(minutes), stdev(minutes)]
    known = [2.01, 1.54, 15.81, 9.06, 2.81, 2.54, 14.3, 9.13, 1.63, 0.88, 2.96, 2.78, 1.42, 0.95]
    assert len(found) == 40
    assert figures == pytest.approx(known, abs=0.0051)


def test_cholec80_originals_agree_with_every_25th_frame(folder):
    found = resolved(folder / "cholec80_25fps", fps=25)
    assert found["video01"].written[-1].end_s == 43326 / 25
    thinned = spans(folder / "cholec80_1fps/video41-phase.txt", fps=25)
    starts = [span.start_s for span in found["video41"].written]
    assert starts == pytest.approx([start for _, start, _ in thinned], abs=1)


def test_multibypass(folder):
    found = resolved(folder / "multibypass140").values()
    assert len(found) == 70
    assert len({span.label for r in found for span in r.timeline.segments}) == 12
    assert {span.label for r in found for span in r.timeline.excluded} == {"out_of_body"}
    assert len(resolved(folder / "multibypass140", tier="steps")) == 70


def test_cataract(folder):
    names = folder / "cataract101/phases.csv"
    found = annotations_of(folder / "cataract101", fps=25, label_names=names)
    assert len(found) == 101
    assert found[0].marks[0][:3] == ("Incision", 68, 1043)
    assert all(annotation.marks[-1].end == float("inf") for annotation in found)


@pytest.mark.parametrize("fps", [24, 25, 30])
@pytest.mark.parametrize("name", ["cataract101", "cholec80_1fps"])
def test_wrong_rates_are_stopped(folder, name, fps):
    found = annotations_of(folder / name, fps=fps)
    frames = {annotation.procedure: annotation.last_written for annotation in found}
    if name == "cataract101":
        videos = csv.reader((folder / name / "videos.csv").read_text().split()[1:], delimiter=";")
        frames = {row[0]: int(row[1]) for row in videos}
    pairings = [Pairing(a, frames[a.procedure] / 25, Fraction(25)) for a in found]
    findings = Findings()
    check_fit(pairings, findings, partial=False)
    problems = findings.problems
    assert bool(problems) == (fps != 25)
    assert all("--fps 25" in problem for problem in problems)


def test_poem(folder):
    assert "--annotator (01, 02, 03)" in refusal(folder / "anvil")
    findings = Findings()
    found = resolved(folder / "anvil", findings, annotator="02")
    assert found["f612e4e9d9164cbdb23d1bc95a8cc7d1"].timeline.excluded == (
        Span("overlap", 3473, 4445),
    )
    assert len(resolved(folder / "anvil", majority=True)) == 2


def test_format_specimens(folder):
    assert "--tier" in refusal(folder / "elan")
    assert spans(folder / "elan", tier="marker")[0][:2] == ("convo start", 0.83)
    assert "25.0 fps" in refusal(folder / "label_studio", fps=24)
    assert spans(folder / "label_studio") == [("Car", 0, 0.4), ("croquet_ball", 0.16, 0.6)]
