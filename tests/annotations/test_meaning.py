"""Whatever in a file could change its meaning is understood, or stops the reading."""

import json
from math import inf

import pytest

from phasepanel.annotations.options import Ends, Separator, Unit
from phasepanel.annotations.problems import Findings
from tests.annotations.reading import CASES, advised, refusal, rows, spans, write


def test_a_duration_beside_a_time_is_read():
    three = [("A", 5, 25), ("B", 45, 60), ("C", 80, 90)]
    assert spans(CASES / "timestamp-duration") == [*three, *three, ("A", 5, 25), ("B", 75, 90)]


def test_ends_are_included_where_each_span_starts_a_frame_after_the_last():
    path = CASES / "inclusive-ends/op1.txt"
    found = [time for span in spans(path, fps=30) for time in span[1:]]
    assert found == pytest.approx([0, 301 / 30, 301 / 30, 901 / 30, 901 / 30, 40])
    assert spans(path, fps=30, ends=Ends.EXCLUDED)[0] == ("A", 0, 10)


def test_a_span_of_one_frame_is_kept_where_ends_are_included(tmp_path):
    path = write(tmp_path, "0,4,A\n5,5,B\n6,9,C")
    assert spans(path, fps=1) == [("A", 0, 5), ("B", 5, 6), ("C", 6, 10)]


def test_a_second_between_all_spans_is_pointed_out(tmp_path):
    path, findings = write(tmp_path, "phase,start,end\nA,0:00,0:19\nB,0:20,0:39"), Findings()
    assert spans(path, findings) == [("A", 0, 19), ("B", 20, 39)]
    (options,) = advised(findings.warnings[0])
    assert spans(path, ends=options.ends) == [("A", 0, 20), ("B", 20, 40)]


def test_frames_from_one():
    path, findings = CASES / "frames-from-one/labels", Findings()
    spans(path, findings, unit=Unit.SECONDS)
    assert "--first-frame 1" in findings.warnings[0]
    found = spans(path, unit=Unit.SECONDS, first_frame=1)
    assert found == [("A", 0, 30), ("B", 30, 60), ("C", 60, 100)]


def test_a_first_frame_that_cannot_apply_is_not_ignored_silently(tmp_path):
    findings = Findings()
    spans(write(tmp_path, "phase,start_s,end_s\nA,1,5"), findings, first_frame=1)
    assert "--first-frame was not applied" in findings.warnings[0]


def test_labels_with_spaces_and_commas_take_the_rest_of_the_line():
    folder = CASES / "space-separated-labels"
    expected = [("Hold(R, Thread)", 0, 3), ("Lift(L, Thread)", 3, 8), ("Drop(R, Clip)", 8, 40 / 3)]
    expected = [(label, start, pytest.approx(end)) for label, start, end in expected]
    columns = {"start_column": "1", "end_column": "2", "label_column": "3"}
    assert "--label-column" in refusal(folder / "op1.txt", fps=30)
    assert spans(folder / "op1.txt", fps=30, **columns) == expected
    assert "not the comma, name it with --separator" in refusal(folder / "op2.txt", fps=30)
    assert spans(folder / "op2.txt", fps=30, separator=Separator.SPACE) == expected


def test_a_label_per_line_needs_a_time_column():
    assert "add a time column" in refusal(CASES / "label-per-line/pred/op1.txt", fps=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("time,phase,status\n4,A,start\n9,A,stop\n", "one row per span"),
        ("phase,start,end,offset\nA,0,5,30\n", "'offset' may shift the times"),
        ("phase,time,time offset\nA,0,30\nB,9,30\n", "'time offset' may shift the times"),
        ("second,phase,true_phase\n0,A,B\n1,A,B\n", "--label-column"),
        ("phase,start frame,end frame,fps\nA,0,5,25\nB,5,9,30\n", "25 and 30 fps"),
        ("time,phase,state\n4,A,on\n9,A,off\n", "one row per span"),
        ("phase,start,end,video_offset\nA,0,5,30\n", "'video_offset' may shift the times"),
        ("phase,start,end,status\nA,0,5,done\nB,5,9,deleted\n", "some rows do not count"),
        ("phase,start,end,is_valid\nA,0,5,1\nB,5,9,0\n", "some rows do not count"),
        ("phase,start,end,review\nA,0,5,\nB,5,9,Rejected\n", "some rows do not count"),
        ("time,phase,length\n5,A,20\n45,B,15\n80,C,10\n", "call it `end` or `duration`"),
        ("start,Ende,phase\n0:05,0:25,A\n0:45,1:00,B\n", "'Ende' may say how long"),
    ],
)
def test_a_column_that_is_not_understood_stops(tmp_path, content, words):
    assert words in refusal(write(tmp_path, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "phase,start,end,unit\nA,0,2000,ms"),
        ("a.csv", "phase,start,end,fps\nA,0,50,25"),
        ("a.json", '{"fps": 25, "phases": [{"label_name": "A", "start": 0, "end": 50}]}'),
        ("a.json", '{"time_unit": "s", "phases": [{"label_name": "A", "start": 0, "end": 2}]}'),
    ],
)
def test_a_stated_unit_or_rate_beside_bare_numbers_stops_with_advice(tmp_path, name, content):
    path = write(tmp_path, content, name)
    stated, _ = advised(refusal(path))
    assert spans(path, unit=stated.unit) == [("A", 0, 2)]


def test_numbers_beside_a_row_per_change_are_passed_over_once_confirmed(tmp_path):
    path = write(tmp_path, "time,phase,ports\n0,A,3\n45,B,4\n")
    (options,) = advised(refusal(path))
    assert spans(path, shape=options.shape) == [("A", 0, 45), ("B", 45, inf)]


def test_a_duration_that_is_chosen_as_the_end_stays_a_duration(tmp_path):
    path = write(tmp_path, "phase,start,duration,phase duration\nA,5,20,30")
    assert "--end-column" in refusal(path)
    assert spans(path, end_column="duration") == [("A", 5, 25)]


@pytest.mark.parametrize("header", ["onset,offset,phase,x", "start,end,phase,offset"])
def test_an_offset_that_is_an_end_or_zero_is_harmless(tmp_path, header):
    assert spans(write(tmp_path, f"{header}\n1,5,A,0.0")) == [("A", 1, 5)]


def test_a_files_own_rate_is_used(tmp_path):
    table = "video,phase,start_frame,end_frame,fps\na,A,0,50,25\nb,A,0,60,30"
    assert rows(write(tmp_path, table)) == [("a", "A", 0, 2), ("b", "A", 0, 2)]
    listed = {"fps": 25, "phases": [{"label": "A", "start_frame": 0, "end_frame": 50}]}
    assert spans(write(tmp_path, json.dumps(listed), "a.json")) == [("A", 0, 2)]


def test_json_with_two_labels_in_one_span_stops(tmp_path):
    listed = [{"label": ["A"], "start_s": 0, "end_s": 5}]
    assert spans(write(tmp_path, json.dumps(listed), "a.json")) == [("A", 0, 5)]
    listed[0]["label"].append("B")
    assert "is not one label" in refusal(write(tmp_path, json.dumps(listed), "a.json"))


@pytest.mark.parametrize(("encoding", "label"), [("cp1250", "Příprava"), ("cp1251", "Доступ")])
def test_text_that_is_not_unicode_says_so_and_takes_another_encoding(tmp_path, encoding, label):
    write(tmp_path, f"phase,start,end\n{label},0,1".encode(encoding), "a.csv")
    write(tmp_path, f"phase,start,end\n{label},0,1", "b.csv")
    findings = Findings()
    assert spans(tmp_path, findings)[0][0] != label
    assert findings.statements()[0].startswith("Read a.csv: text in Windows-1252. If letters")
    assert "--encoding" in findings.statements()[0]
    assert spans(tmp_path, encoding=encoding.replace("cp", "Windows-")) == [(label, 0, 1)] * 2


def test_an_unknown_encoding_is_refused(tmp_path):
    assert "--encoding needs a name" in refusal(write(tmp_path, "0,A"), encoding="czech")
