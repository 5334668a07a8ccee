"""A researcher's own items on unannotated synthetic video, through the REST API."""

import io
import shutil
from datetime import time

import openpyxl
import pytest
from sqlalchemy import select, update

from phasepanel.actions.importing import apply_import, plan_import
from phasepanel.errors import UserError
from phasepanel.items.models import Item, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Prediction
from phasepanel.survey.models import Question, Suggestion
from tests.items.prepared import pool, prepare_all, work
from tests.support.filmed import API, CHECKED, PAGES, reader
from tests.support.installations import write_card
from tests.support.researchers import client_of, ok
from tests.support.screening import sign_off_all
from tests.support.studies import add_study

PROMPTS = [
    {"key": "safe", "kind": "yes_no", "label": "Is it safe?"},
    {"key": "grade", "kind": "scale", "label": "Which grade?"},
    {"key": "view", "kind": "choice", "label": "Which view?", "options": ["Front", "Back"]},
]
PANEL = {
    "phases": [],
    "prompts": PROMPTS,
    "design": {"ask_phase": False},
    "conditions": [{"name": "clip", "length_s": 2}],
}
TABLE = "procedure,second,safe,grade,view\nop1,10,yes,3,front\nop1,0:20,N,,\nOP 02,15,TRUE,5,Back\n"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unannotated")
    for number in (1, 2, 3):
        write_card(folder / f"op{number}.mp4", hue=60 * number, seconds=30)
    return folder


def bring_in(store, study, videos, annotations=None, **options):
    plan = plan_import(store, study_id=study.id, videos=videos, annotations=annotations, **options)
    return apply_import(store, study_id=study.id, plan=plan)


@pytest.fixture
def study(store, videos):
    study = add_study(store, **PANEL)
    assert bring_in(store, study, videos).added == ["op1", "op2", "op3"]
    return study


@pytest.fixture
def client(store):
    return client_of(store)


def send(client, table, path="item-list", **params):
    headers = {"Content-Type": "application/octet-stream"}
    return client.post(f"{API}/{path}", content=table, params=params, headers=headers)


def in_use(store):
    """Each item's id and references, under its procedure and second."""
    with store.read() as session:
        rows = session.execute(select(Procedure.name, Item).join(Item).filter_by(status="active"))
        return {
            (name, item.second): (item.public_id, {r.prompt: r.value for r in item.references})
            for name, item in rows
        }


def references(store):
    return {place: given for place, (_, given) in in_use(store).items()}


def edit(client, **changes):
    ok(client.put(f"{API}/definition", json=ok(client.get(f"{API}/definition")) | changes))


def test_the_listed_items_and_no_others_are_prepared_and_stay(store, study, client, videos):
    assert ok(client.get(API))["next_step"].startswith("List the items")
    assert "nothing to prepare" in client.post(f"{API}/preparation", json={}).text
    assert "nothing to train on" in client.post(f"{API}/runs", json={}).text

    assert ok(send(client, TABLE))["added"] == 3
    assert prepare_all(store, study) == 2

    assert references(store) == {
        ("op1", 10): {"safe": "yes", "grade": "3", "view": "Front"},
        ("op1", 20): {"safe": "no"},
        ("op2", 15): {"safe": "yes", "grade": "5", "view": "Back"},
    }
    before, audited = in_use(store), ok(client.get(f"{API}/audit"))["total"]
    assert ok(send(client, TABLE))["unchanged"] == 3
    assert ok(client.get(f"{API}/audit"))["total"] == audited
    assert len(bring_in(store, study, videos).unchanged) == 3
    edit(client, seed=7, conditions=[{"name": "clip", "length_s": 3}])
    assert work(store) == []
    assert (in_use(store), len(pool(store, study))) == (before, 2)
    for page in ("", "item-list", "procedures", "procedures/op1", "procedures/op3", "runs"):
        assert ">None</strong>" not in ok(client.get(f"{PAGES}/{page}")).text
    assert ok(client.get(f"{API}/procedures/op1/timeline.svg")).text.count("<circle") == 2
    assert "not redrawn" in client.post(f"{API}/items/{before['op1', 10][0]}/redraw").text

    assert ok(send(client, "procedure,second,safe,view\nop1,10,no,"))["updated"] == 1
    assert in_use(store)["op1", 10] == (before["op1", 10][0], {"safe": "no", "grade": "3"})
    ok(client.delete(f"{API}/item-list/op2/15"))
    assert (len(in_use(store)), len(pool(store, study))) == (2, 1)


def test_every_bad_row_is_named_and_nothing_is_stored(store, study, client):
    ok(client.post(f"{API}/procedures/op2/stretches", json={"start_s": 10, "end_s": 12}))
    rows = {
        "op1,5,yes,": None,
        "op1,30,yes,": "the recording ends before it",
        "op1,1,yes,": "would start before the recording",
        "op2,13,yes,": "excluded stretch from 10 to 12 s",
        "op9,5,yes,": "no procedure 'op9'",
        "op1,6,maybe,": "'maybe' is no option of safe. Write yes or no",
        "op1,0:05,no,": "other references in row 2",
        "op1,7.5,no,": "not a whole second",
    }

    refusal = send(client, "\n".join(["procedure,second,safe,colour", *rows]))

    lines = refusal.json()["detail"].splitlines()
    expected = dict(enumerate(["unknown column 'colour'", *rows.values()], 1))
    for row, cause in expected.items():
        said = [line for line in lines if f"The table, row {row}: " in line]
        assert [cause in line for line in said] == ([True] if cause else []), (row, lines)
    assert (in_use(store), ok(client.get(f"{API}/item-list"))["total"]) == ({}, 0)


def test_a_workbook_with_a_typed_time_and_booleans(store, study, client):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Our cases"],
        ["Case", "Time", "Safe", "Grade"],
        ["op1.mp4", time(0, 25), False, 2.0],
    ):
        book.active.append(row)
    book.active["B3"].number_format = "h:mm"
    book.save(file)

    ok(send(client, file.getvalue()))

    assert references(store) == {("op1", 25): {"safe": "no", "grade": "2"}}


def test_rule_11_a_stretch_holds_a_listed_item_back_until_it_is_lifted(store, study, client):
    ok(send(client, TABLE))
    before = references(store)
    ok(client.post(f"{API}/procedures/op1/stretches", json={"start_s": 8, "end_s": 9}))
    ok(send(client, TABLE))

    assert sorted(in_use(store)) == [("op1", 20), ("op2", 15)]
    assert "excluded stretch" in ok(client.get(f"{API}/item-list"))["rows"][0]["obstacle"]
    (stretch,) = ok(client.get(f"{API}/restrictions"))["rows"]
    ok(client.delete(f"{API}/restrictions/{stretch['id']}"))
    assert references(store) == before


def test_rule_11_a_withdrawn_item_is_not_listed_back_and_spares_its_neighbour(store, study, client):
    table = "procedure,second\nop1,10\nop1,11"
    ok(send(client, table))
    item = in_use(store)["op1", 10][0]
    ok(client.post(f"{API}/items/{item}/withdrawal", json={"reason": "A face"}))
    assert list(in_use(store)) == [("op1", 11)]

    ok(client.delete(f"{API}/item-list"))
    assert "redrawn or withdrawn" in send(client, table).text


def test_rule_7_the_list_of_a_shown_procedure_is_fixed(store, study, client):
    ok(send(client, TABLE))
    before = in_use(store)
    with store.write() as session:
        session.execute(update(Procedure).filter_by(name="op1").values(shown=True))

    for refusal in (
        send(client, TABLE.replace("yes", "no")),
        send(client, "procedure,second\nop1,25"),
        client.delete(f"{API}/item-list/op1/10"),
        client.delete(f"{API}/item-list"),
    ):
        assert "ive participant" in refusal.json()["detail"]
    assert ok(send(client, TABLE))["unchanged"] == 3
    assert in_use(store) == before


def test_a_list_replaces_sampling_and_takes_phases_from_the_annotation(
    store, client, videos, tmp_path
):
    study = add_study(store, sampling={"items": 1}, conditions=[{"name": "frame", "length_s": 0}])
    with pytest.raises(UserError, match="Missing option --annotations"):
        bring_in(store, study, videos)
    (phases := tmp_path / "phases.csv").write_text("video,phase,start,end\nop1,Preparation,0,30")
    assert bring_in(store, study, videos, phases).added == ["op1"]
    prepare_all(store, study)

    ok(send(client, "procedure,second\nop1,0\nop1,1"))
    assert bring_in(store, study, videos).added == ["op2", "op3"]
    ok(send(client, "procedure,second,phase\nop1,1,\nop2,3,clipping-and-cutting"))
    prepare_all(store, study)

    assert references(store) == {
        ("op1", 0): {"phase": "Preparation"},
        ("op1", 1): {},
        ("op2", 3): {"phase": "Clipping and cutting"},
    }
    by_second = [f"{name},{t},Preparation" for name in ("op1", "op2") for t in range(30)]
    for name, rows in {"second": by_second, "item": ["op1,0,Preparation"]}.items():
        table = "\n".join(["video,second,prediction", *rows])
        run = ok(send(client, table, "runs/imports", name=name))["id"]
        assert ok(client.get(f"{API}/runs/{run}"))["settings"] == {"per": name}
    ok(send(client, "procedure,second,phase\nop2,9,Preparation"))
    runs = ok(client.get(f"{API}/runs"))["rows"]
    assert [(run["item_accuracy"], run["outdated"]) for run in runs] == [(1, False), (2 / 3, False)]


def test_unannotated_parts_are_one_procedure(store, videos, tmp_path):
    for source, path in {"op1": "a/part1", "op2": "a/part2", "op3": "centre/op3"}.items():
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(videos / f"{source}.mp4", tmp_path / "in" / f"{path}.mp4")

    done = bring_in(store, add_study(store), tmp_path / "in", unannotated=True)

    assert done.added == ["a", "op3"]


def test_an_imported_model_answers_any_prompt(store, study, client):
    ok(send(client, TABLE))
    table = (
        "procedure,second,safe,safe_answer,safe_probability,grade,pred_grade\n"
        "op1,10,yes,no,0.7,3,4\nop1,0:20,no,n,80%,,cannot tell\nop2,16,yes,yes,1,5,5"
    )

    done = ok(send(client, table, "runs/imports", name="mine"))

    with store.read() as session:
        rows = session.execute(select(Item.second, Prediction).join(Prediction))
        assert {(t, p.prompt): (p.answer, p.probability) for t, p in rows} == {
            (10, "safe"): ("no", 0.7),
            (10, "grade"): ("4", None),
            (20, "safe"): ("no", 0.8),
            (20, "grade"): (None, None),
        }
    assert any("no item in use: rows 4" in line for line in done["statements"])
    assert ok(send(client, table, "runs/imports", name="mine"))["id"] == done["id"]
    ok(client.get(f"{PAGES}/runs/{done['id']}"))

    def listed():
        (run,) = ok(client.get(f"{API}/runs"))["rows"]
        return run

    edit(client, conditions=[{"name": "clip", "length_s": 3, "model": "mine"}], prompts=PROMPTS[:2])
    assert listed()["prompt_accuracy"] == {"safe": 0.5, "grade": None}
    assert (listed()["complete"], listed()["outdated"]) == (True, False)
    edit(client, prompts=[PROMPTS[0], PROMPTS[1] | {"highest": 3}])
    assert listed()["outdated_reason"] == "prompts_changed"
    assert references(store)["op2", 15] == {"safe": "yes"}


def test_references_are_never_taken_for_a_models_answers(study, client):
    ok(send(client, TABLE))
    exported = ok(client.get(f"{API}/exports/items")).content

    assert "Call it `safe_answer`" in send(client, exported, "runs/imports", name="m").text
    assert "equals the items' references" in send(client, TABLE, "runs/imports", name="m").text
    ok(send(client, "procedure,second,safe\nop1,10,no", "runs/imports", name="m"))


def test_annotations_give_a_study_without_phases_their_excluded_spans(
    store, study, client, videos, tmp_path
):
    rows = "video,phase,start,end\nop1,Preparation,0,30\nop1,out_of_body,9,12"
    (phases := tmp_path / "phases.csv").write_text(rows)

    assert bring_in(store, study, videos, phases).updated == ["op1"]
    assert bring_in(store, study, videos).updated == []

    assert "row 2: op1 at 10 s cannot be an item" in send(client, TABLE).text


def test_a_reader_gets_the_listed_items_with_an_imported_models_suggestions(store, study, client):
    assisted = [{"name": "clip", "length_s": 2, "model": "mine", "assist": "after"}]
    edit(client, conditions=assisted, design={"ask_phase": False, "procedures_per_reader": "all"})
    ok(send(client, TABLE))
    prepare_all(store, study)
    opening = {"status": "open", **CHECKED}
    assert client.put(f"{API}/status", json=opening).is_client_error
    sign_off_all(client, API)
    assert ok(client.get(API))["next_step"].startswith("Import the answers of mine")
    answers = "procedure,second,safe_answer\nop1,10,no\nop1,20,no\nop2,15,yes"
    ok(send(client, answers, "runs/imports", name="mine"))
    ok(client.put(f"{API}/status", json=opening))

    reader(store, client)

    with store.read() as session:
        asked = select(Item.second, Suggestion.value).join_from(Item, Stimulus).join(Question)
        shown = session.execute(asked.outerjoin(Suggestion)).all()
    assert sorted(shown) == [(10, "no"), (15, "yes"), (20, "no")]
    assert "live participant" in send(client, "procedure,second\nop2,20").text
