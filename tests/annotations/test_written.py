import pytest

from phasepanel.annotations.vocabulary import Vocabulary
from phasepanel.annotations.written import WrittenSpans, timeline_from
from phasepanel.timeline import Span, Timeline
from tests.annotations.reading import resolved, write

WRONG = Vocabulary.of({"Access": ["a", "b"], "Closure": ["c"]}, ignore=["smoke"])
RIGHT = Vocabulary.of({"Access": ["a"], "Closure": ["b", "c"]}, exclude=["smoke"])
TABLES = {
    "x": "a,0,10\nb,8,20\nc,20,30\nsmoke,1,2",
    "y": "a,0,12\nc,12,30",
    "z": "b,0,30\nout of body,3,4",
}


@pytest.mark.parametrize("choice", [{"annotator": "x"}, {"majority": True}])
def test_kept_spans_give_what_a_new_reading_of_the_files_gives(tmp_path, choice):
    for name, table in TABLES.items():
        write(tmp_path, "phase,start,end\n" + table, f"{name}/op1.csv")
    first, second = (resolved(tmp_path, vocabulary=v, **choice)["op1"] for v in (WRONG, RIGHT))
    assert [copy.annotator for copy in first.copies] == list(TABLES)
    used = [copy.annotator for copy in first.copies if not copy.set_aside]
    assert used == list(choice.get("annotator", TABLES))
    assert timeline_from(first.copies, RIGHT) == second.timeline != first.timeline


def test_rows_of_one_label_are_kept_as_one_span_in_seconds(tmp_path):
    rows = [f"{'a' if frame < 50 else 'b'},{frame},{frame + 1}" for frame in range(100)]
    path = write(tmp_path, "\n".join(["phase,start frame,end frame", *rows]))
    assert resolved(path, vocabulary=WRONG, fps=25)["op1"].copies == [
        WrittenSpans("", (Span("a", 0, 2), Span("b", 2, 4)), ())
    ]


def test_another_tier_excludes_time_and_gives_no_phase():
    copy = WrittenSpans("", (Span("a", 0, 9),), (Span("smoke", 1, 2), Span("c", 3, 4)))
    assert timeline_from([copy], WRONG) == Timeline((Span("Access", 0, 9),))
    assert timeline_from([copy], RIGHT).excluded == (Span("smoke", 1, 2),)
