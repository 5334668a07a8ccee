"""Annotations held against real video files, and the advice followed where they do not fit."""

import shutil
from fractions import Fraction

import pytest

from phasepanel.annotations.options import ReadOptions
from phasepanel.procedures.plan import make_plan
from tests.annotations.reading import CASES, advised, write
from tests.support.studies import definition
from tests.video.clips import ffmpeg, numbered

AS_THE_FILES_SAY = ReadOptions()


def plan(videos, annotations, options=AS_THE_FILES_SAY, stored=()):
    return make_plan(
        definition(phases=[{"name": name} for name in "ABC"]),
        stored,
        videos=videos,
        annotations=annotations,
        attributes=None,
        options=options,
        progress=lambda *_: None,
        is_removed=lambda _: False,
    )


def segments(planned):
    assert (planned.findings.problems, planned.failures) == ([], {})
    return [(s.label, s.start_s, s.end_s) for s in planned.procedures[-1].timeline.segments]


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Three recordings of 100 s at 25 fps."""
    folder = tmp_path_factory.mktemp("videos")
    for number, name in enumerate(("op1", "op2", "op3")):
        numbered(folder / f"{name}.mp4", frames=2500, first=4096 * number, size=(20, 16))
    return folder


def test_the_rate_of_label_studios_project_is_found(videos):
    export = CASES / "label-studio-rate-advice/export.json"
    for wrong in (30, 25):
        (problem,) = plan(videos, export, ReadOptions(fps=Fraction(wrong))).findings.problems
        (options,) = advised(problem)
        assert options.fps == 24
        assert segments(plan(videos, export, options)) == [("A", 0, 50), ("B", 50, 100)]


def test_videos_whose_annotations_were_refused_are_not_said_to_have_none(videos):
    findings = plan(videos, CASES / "label-studio-rate-advice/export.json").findings
    assert (len(findings.problems), findings.warnings) == (1, [])


def test_the_advice_for_frames_from_one(videos, tmp_path):
    shutil.copy(videos / "op1.mp4", tmp_path / "01.mp4")
    labels = CASES / "frames-from-one/labels"
    (options,) = advised(plan(tmp_path, labels).findings.problems[0])
    assert segments(plan(tmp_path, labels, options)) == [
        ("A", 0, 30),
        ("B", 30, 60),
        ("C", 60, 100),
    ]


def test_advice_names_every_reading_that_fits_and_each_is_accepted(videos, tmp_path):
    table = write(tmp_path, "phase,start,end\nA,0,2330")
    readings = list(advised(plan(videos, table).findings.problems[0]))
    assert [options.fps for options in readings] == [24, 25]
    assert [segments(plan(videos, table, one))[0][2] for one in readings] == [97.083333333, 93.2]


@pytest.mark.parametrize(("unit", "ends"), [("frame", (2500, 2500, 2083)), ("s", (100, 99, 60))])
def test_one_short_file_is_not_hidden_by_the_others(videos, tmp_path, unit, ends):
    lines = (f"op{number},A,0,{end}" for number, end in enumerate(ends, start=1))
    table = write(tmp_path, "\n".join([f"video,phase,start_{unit},end_{unit}", *lines]))
    (problem,) = plan(videos, table).findings.problems
    assert "the labels of op3" in problem
    confirmed = plan(videos, table, ReadOptions(partial=True)).findings
    assert (confirmed.problems, "op3 stop at" in confirmed.warnings[0]) == ([], True)


def test_labels_that_stop_early_are_pointed_out(videos):
    findings = plan(videos, CASES / "short-labels-wrong-video/op3.mp4.json").findings
    assert findings.problems == []
    assert "op3 stop at 63% of its video" in findings.warnings[-1]


def test_boris_times_run_on_across_parts(tmp_path):
    (tmp_path / "op1").mkdir()
    for number, seconds in ((1, 30), (2, 100)):
        numbered(tmp_path / f"op1/part{number}.mp4", frames=seconds, fps="1")
    planned = plan(tmp_path, CASES / "boris-several-media/events.csv")
    assert [(one.name, one.duration_s) for one in planned.procedures] == [("op1", 130)]
    assert segments(planned)[2] == ("C", 30, 80)


def test_a_picture_that_starts_after_the_sound_is_pointed_out(tmp_path):
    picture = numbered(tmp_path / ".picture.mp4", frames=120, fps="2")
    sound = "-f lavfi -i anullsrc=r=8000:cl=mono:d=63"
    for name, late_s in (("late", 3), ("level", 0)):
        (tmp_path / name).mkdir()
        ffmpeg(
            f"{sound} -itsoffset {late_s} -i", picture, "-c:v copy", tmp_path / name / "late.mp4"
        )
    table = CASES / "video-starts-after-audio/phases.csv"
    (warning,) = plan(tmp_path / "late", table).findings.warnings
    assert "starts 3.0 s after its sound" in warning
    assert plan(tmp_path / "level", table).findings.warnings == []


def test_asf_is_a_video(tmp_path):
    numbered(tmp_path / "op1.asf", frames=50, fps="5", options="-c:v wmv2")
    assert segments(plan(tmp_path, write(tmp_path, "phase,start,end\nA,0,10"))) == [("A", 0, 10)]
