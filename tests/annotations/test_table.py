import datetime as dt
import tracemalloc
from math import inf

import openpyxl
import pytest

from phasepanel.annotations import point_rows
from phasepanel.annotations.options import Decimal, Shape, Unit
from phasepanel.annotations.problems import Findings
from tests.annotations.reading import refusal, rows, spans, write

CLEAN = "video,phase,start,end\nv1,Préparation,0,87.5\nv1,Calot,87.5,1915\nv2,Clip,0,10\n"
RESULT = [("v1", "Préparation", 0, 87.5), ("v1", "Calot", 87.5, 1915), ("v2", "Clip", 0, 10)]
HEADER = "video,phase,start,end\n"
TYPED = {
    "clean": CLEAN,
    "title": "Phases of 2024, checked\nExported:,2024-01-02\n\n" + CLEAN,
    "repeated header": CLEAN.replace("v2", "Video,Phase,Start,End\nv2"),
    "empty rows": CLEAN.replace("v2", "\n,,,\n  \nv2") + ",,,\n",
    "video once": CLEAN.replace("v1,Calot", ",Calot"),
    "video on its own row": CLEAN.replace("v2,", "v2,,,\n,"),
    "video as a path": CLEAN.replace("v2", r"D:\ops\v2.MP4"),
    "video spelled twice": CLEAN.replace("v1,Calot", "V 01,Calot"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "stray spaces": CLEAN.replace(",", " ,\xa0"),
    "quoted decimal commas": CLEAN.replace("87.5", '"87,5"'),
    "thousands commas": CLEAN.replace("1915", '"1,915"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1915", "1.915"),
    "totals": CLEAN + "Total,,87.5,2012.5\n",
    "units row": CLEAN.replace(HEADER, HEADER + ",,s,s\n"),
    "dashes for units": CLEAN.replace(HEADER, HEADER + ",,-,-\n"),
    "phase that did not occur": CLEAN + "v2,Calot,-,-\n",
    "no header": CLEAN.removeprefix(HEADER),
    "other names": CLEAN.replace(HEADER, "Case ID,Step,Begin time,StopTime\n"),
}


@pytest.mark.parametrize("content", TYPED.values(), ids=TYPED)
def test_typed_files_give_the_clean_result(tmp_path, content):
    assert rows(write(tmp_path, content)) == RESULT


@pytest.mark.parametrize(
    "content",
    [
        "caseId,comment,frame,endFrame,sec,endSec\n7,A,60,120,1.0,2.0",
        "video_id,start,end,split,surgery_id,phase_id,operation_id\n7,1,2,train,4,A,9",
        "Observation id,Media file,FPS,Behavior,Start (s),Stop (s),Duration (s),Comment start\n"
        "first look,/films/7.mp4,25,A,1.000,2.000,1.000,",
        "procedure,video,label,start_ms,end_ms\nbypass,7,A,1000,2000",
        "case,phase,start,duration\n7,A,1,1",
    ],
)
def test_published_layouts(tmp_path, content):
    assert rows(write(tmp_path, content)) == [("7", "A", 1, 2)]


def test_columns_by_name_or_number(tmp_path):
    path = write(tmp_path, "OP;Schritt;von;bis\n7;A;1;2\n")
    assert "--label-column" in refusal(path)
    roles = ("video_column", "label_column", "start_column", "end_column")
    for given in (["op", "Schritt", "von", "bis"], "1234"):
        assert rows(path, **dict(zip(roles, given, strict=True))) == [("7", "A", 1, 2)]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("start,end\nA,59:40,01:14:19", {}, (3580, 4459)),
        ('start,end\nA,"00:00:01,5",75:00.25', {}, (1.5, 4500.25)),
        ("start,end\nA,90,1h02m03s", {}, (90, 3723)),
        ("start (min),end (min)\nA,0.1,2", {}, (6, 120)),
        ("Start frame,End frame\nA,25,50", {"fps": 25}, (1, 2)),
        ("start,end\nA,25,50", {"fps": 25}, (1, 2)),
        ("start,end\nA,26,51", {"fps": 25, "first_frame": 1}, (1, 2)),
        ("start,end\nA,25,50.5", {"fps": 25}, (25, 50.5)),
        ("start_s,end_s\nA,25,50", {"fps": 25}, (25, 50)),
        ("start,end\nA,0,30000", {"fps": "30000/1001"}, (0, 1001)),
        ("start,end\nA,500,1500", {"unit": Unit.MILLISECONDS}, (0.5, 1.5)),
        ('start,end\nA,0,"1,234"', {"decimal": Decimal.COMMA}, (0, 1.234)),
        ('start,end\nA,0,"1,234"', {"decimal": Decimal.POINT}, (0, 1234)),
        ("start,end\nA,5,", {}, (5, inf)),
    ],
)
def test_times(tmp_path, content, options, expected):
    assert spans(write(tmp_path, "phase," + content), **options) == [("A", *expected)]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ('start,end\nA,0,"1,234"', {}, ["row 2", "'1,234'", "--decimal"]),
        ("start,end\nA,0,87,5", {}, ["row 2", "decimal comma"]),
        ("start,end\nA,0,nan", {}, ["row 2", "'nan' is not a time"]),
        ("start,end\nA,-1,5", {}, ["'-1' is not a time"]),
        ("start,end\nA,0,1e999", {}, ["too large"]),
        ("start,end\nA,0,1:75", {}, ["more than 59"]),
        ("start,end\nA,0,59:40:00", {}, ["0:59:40"]),
        ("start,end\nA,9,5", {}, ["before its start"]),
        ("start,end\n,1,5", {}, ["label is missing"]),
        ("start,end\nA,0,\nB,5,9", {}, ["row 2", "no end"]),
        ("start,end\nA,0:10,500", {"fps": 25}, ["'500'", "--unit"]),
        ("start (mm:ss),end (mm:ss)\nA,0,1.30", {}, ["'1.30'", "MM:SS"]),
        ("start_frame,end_frame\nA,0,50", {}, ["--fps"]),
        ("start_frame,end_frame\nA,0,50.5", {"fps": 25}, ["whole frame"]),
        ("start_s,end_ms\nA,0,50", {}, ["different units"]),
        ("Phase,start,end\nA,B,0,50", {}, ["--label-column"]),
        ('start,end,note\nA,0,5,"5 mm\nB,5,9,\n', {}, ["row 2", "quotation mark"]),
        ("OP,start,end\nA,1,0,5\nB,1,5,9\nA,2,0,6\nB,2,6,8", {}, ["row 4", "--video-column"]),
        ("OP,start\nA,1,0\nB,1,90\nC,1,300\nA,2,5\nB,2,80", {}, ["row 5", "--video-column"]),
        ("OP,start\nA,x,5\nB,y,0\nC,y,300", {}, ["row 3", "--video-column"]),
        ("start,end\n", {}, ["no rows"]),
        ("time\nA,0\nB,0\nB,50", {}, ["row 3", "both 'A' and 'B'"]),
        ("frame\nA,0\nB,25\nC,50", {"fps": 12.5}, ["--shape frames", "--shape changes"]),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, options, words):
    message = refusal(write(tmp_path, "phase," + content), **options)
    assert "op1.csv" in message
    assert [word for word in words if word not in message] == []


def test_all_problems_are_listed_at_once(tmp_path):
    write(tmp_path, "phase,start,end\nA,x,1\nB,1,2\nC,2,y\n", "a.csv")
    write(tmp_path, "phase,start,end\nA,3,1\n", "b.csv")
    message = refusal(tmp_path)
    assert all(place in message for place in ("a.csv, row 2", "a.csv, row 4", "b.csv, row 2"))


def test_touching_spans_merge_and_gaps_stay(tmp_path):
    path = write(tmp_path, "phase,start,end\nA b,0,5\nab,5,9\nA b,10,12\n")
    assert spans(path) == [("A b", 0, 9), ("A b", 10, 12)]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("Frame\tPhase\n0\tA\n1\tA\n2\tB\n3\tB", {"fps": 2}, [("A", 0, 1), ("B", 1, 2)]),
        ("50\t0\n75\t0\n100\t1\n125\t1", {"fps": 25}, [("0", 2, 4), ("1", 4, 6)]),
        ("0 A\n1 A\n2 B", {}, [("A", 0, 2), ("B", 2, 3)]),
        ("2,B\n0,A\n1,A\n1,A", {}, [("A", 0, 2), ("B", 2, 3)]),
        ("0,A\n1,A\n2,A\n7,A\n8,\n9,B", {}, [("A", 0, 3), ("A", 7, 8), ("B", 9, 10)]),
        ("0,A\n30,A\n60,A\n89,B\n119,B", {"fps": 1}, [("A", 0, 89), ("B", 89, 149)]),
        ("Frame\tPhase\n00:00:00.00\tA\n00:00:00.04\tA", {}, [("A", 0, 0.08)]),
        ("time,phase\n0,A\n60,B\n120,C", {}, [("A", 0, 60), ("B", 60, 120), ("C", 120, inf)]),
        ("time,phase\n0,A\n60,B", {"shape": Shape.FRAMES}, [("A", 0, 60), ("B", 60, 120)]),
        ("time,phase\n0,A\n1,A\n2,B", {"shape": Shape.CHANGES}, [("A", 0, 2), ("B", 2, inf)]),
        (
            "VideoID;FrameNo;Phase\n9;50;1\n9;1000;2\n9;1250;2",
            {"fps": 25},
            [("1", 2, 40), ("2", 40, inf)],
        ),
    ],
)
def test_one_time_per_row(tmp_path, content, options, expected):
    assert spans(write(tmp_path, content), **options) == expected


def test_says_how_it_read(tmp_path):
    findings = Findings()
    spans(write(tmp_path, "0\t0\n25\t0\n50\t1\n"), findings, fps=25)
    assert findings.statements() == [
        "Read op1.csv: one row per 25 frames; label in column 2, start in column 1; "
        "frame numbers (whole numbers with --fps) from 0, at 25 fps."
    ]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return book


def test_spreadsheet_time_cells(tmp_path):
    path = tmp_path / "op1.xlsx"
    cells = [
        ["Our phases"],
        ["Phase", "Start", "End"],
        [1, dt.time(0, 1, 27, 500_000), dt.timedelta(minutes=2), None, "a remark"],
        [2, dt.time(12, 30), dt.timedelta(hours=59, minutes=40)],
    ]
    book = workbook(path, Notes=[["Read me"]], Data=cells)
    book["Data"]["B4"].number_format = "h:mm"  # what typing 12:30 leaves
    book["Data"]["C4"].number_format = "[h]:mm"
    book.save(path)
    assert rows(path) == [("op1", "1", 87.5, 120), ("op1", "2", 750, 3580)]


def test_a_sheet_per_video(tmp_path):
    header = ["phase", "start", "end"]
    workbook(tmp_path / "all.xlsx", v1=[header, ["A", 0, 1]], v2=[header, ["B", 0, 2]])
    assert rows(tmp_path / "all.xlsx") == [("v1", "A", 0, 1), ("v2", "B", 0, 2)]
    assert rows(tmp_path / "all.xlsx", tier="v2") == [("all", "B", 0, 2)]


def test_damaged_empty_missing_and_oversized_files(tmp_path):
    assert "not a readable XLSX" in refusal(write(tmp_path, "text", "a.xlsx"))
    assert "empty" in refusal(write(tmp_path, ""))
    assert "no such file" in refusal(tmp_path / "absent.csv")
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(201_000_000)
    assert "limit is 200 MB" in refusal(tmp_path / "large.csv")


def per_frame(count):
    lines = (f"v{n // 40_000},{n % 40_000},P{n // 9000}\n" for n in range(count) if n % 7001 != 5)
    return "video,frame,phase\n" + "".join(lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_large_files_read_alike_in_blocks_and_by_row(tmp_path, monkeypatch, encoding):
    path = write(tmp_path, per_frame(100_000).encode(encoding))
    in_blocks = rows(path, fps=25)
    monkeypatch.setattr(point_rows, "SMALLEST_BLOCK", inf)
    assert in_blocks == rows(path, fps=25)
    assert in_blocks[:2] == [("v0", "P0", 0, 0.2), ("v0", "P0", 0.24, 280.24)]


@pytest.mark.parametrize(
    "line", ["{:09},{}%", "{}\t{}\r", '"{}","{}"', "{} {} x", "{}.0,{}", '{},"{}"']
)
def test_rows_that_are_taken_in_blocks_hide_no_change(tmp_path, line):
    labels = ["A"] * 5000
    labels[1234] = labels[4999] = "B"
    lines = [line.format(n * 5, label) for n, label in enumerate(labels) if n != 3000]
    found = spans(write(tmp_path, "\n".join(lines)), fps=5)
    assert [(label[0], start, end) for label, start, end in found] == [
        ("A", 0, 1234),
        ("B", 1234, 1235),
        ("A", 1235, 3000),
        ("A", 3001, 4999),
        ("B", 4999, 5000),
    ]


def test_decimal_times_beside_a_changing_column_read_alike_in_blocks(tmp_path, monkeypatch):
    lines = [f"{n / 25},{'AB'[n == 2345]},0.{n % 97}" for n in range(5000) if n != 4000]
    path = write(tmp_path, "\n".join(["time,phase,probability", *lines]))
    expected = [("A", 0, 93.8), ("B", 93.8, 93.84), ("A", 93.84, 160), ("A", 160.04, 200)]
    assert spans(path) == expected
    lines[3000] = "nan,A,0"
    bad = write(tmp_path, "\n".join(["time,phase,probability", *lines]), "bad.csv")
    assert "row 3002: 'nan' is not a time" in refusal(bad)
    monkeypatch.setattr(point_rows, "SMALLEST_BLOCK", inf)
    assert spans(path) == expected


@pytest.mark.parametrize("line", ["{1};{0},5;x", "{1};{2}:{3:02};x"])
def test_decimal_commas_and_clock_times_read_alike_in_blocks(tmp_path, monkeypatch, line):
    lines = [line.format(n, "AB"[n == 700], *divmod(n, 60)) for n in range(3000) if n != 2000]
    path = write(tmp_path, "\n".join(["phase;time;note", *lines]))
    in_blocks = spans(path)
    assert [(label, int(start)) for label, start, _ in in_blocks] == [
        ("A", 0),
        ("B", 700),
        ("A", 701),
        ("A", 2001),
    ]
    monkeypatch.setattr(point_rows, "SMALLEST_BLOCK", inf)
    assert spans(path) == in_blocks


def test_a_bad_row_deep_in_a_large_file_is_named(tmp_path):
    path = write(tmp_path, per_frame(40_000) + "v0,oops,P4\n")
    assert "row 39996: 'oops'" in refusal(path, fps=25)


def test_rows_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(point_rows, "SMALLEST_BLOCK", inf)
    monkeypatch.setattr("phasepanel.annotations.text._SAMPLE_BYTES", 10_000)
    path = write(tmp_path, per_frame(60_000))
    tracemalloc.start()
    rows(path, fps=25)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size


@pytest.mark.parametrize(
    "label", ["愤鹃跋玻愤鹃跋玻愤鹃跋", "Доступ", "Größe ±5°", "≥ 5 mm", "→", "①準備"]
)
def test_utf_8_is_never_taken_for_windows_1252(tmp_path, label):
    assert spans(write(tmp_path, f"phase,start,end\n{label},0,1")) == [(label, 0, 1)]
