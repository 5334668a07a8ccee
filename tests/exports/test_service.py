import io
import json

import pandas as pd
import pytest
from openpyxl import load_workbook
from sqlalchemy import delete, event, update

from phasepanel.errors import UserError
from phasepanel.exports.service import FORMATS, TABLES, export
from phasepanel.items.models import Item
from phasepanel.procedures.models import Procedure
from phasepanel.survey.models import Feedback, Participant, Question, Response
from tests.exports.panels import add_readers, add_run, change, exported, records, unanswered
from tests.support.annotators import add_annotators
from tests.support.commands import run
from tests.support.studies import add_study, definition

PROMISED = {
    "items": "item_id procedure timestamp_s phase still_path snippet_path",
    "responses": "participant_id item_id procedure condition position outcome phase answer "
    "correct confidence response_ms",
    "predictions": "item_id procedure run_id model recipe fraction fold phase answer correct "
    "probability",
    "participants": "participant_id cohort status profession expertise cases",
    "feedback": "participant_id condition difficulty landmarks length_sufficient comment",
}


def filled(store, readers=4, **changes):
    study = add_study(store, procedures=4, **changes)
    add_readers(store, study, readers)
    add_run(store, study, "resnet50")
    return study


def test_tables_have_their_columns_and_join(each_store):
    study = filled(each_store)
    add_run(each_store, study, "lstm10", complete=False)
    add_annotators(each_store, study, lambda _: {"a": 0, "b": 5})
    tables = {name: records(each_store, study, name) for name in TABLES}
    for name, columns in PROMISED.items():
        assert set(columns.split()) <= set(tables[name][0])
    assert [len(tables[name]) for name in PROMISED] == [68, 136, 68, 4, 8]
    phases = {item["item_id"]: item["phase"] for item in tables["items"]}
    for row in tables["responses"] + tables["predictions"]:
        assert row["phase"] == phases[row["item_id"]]
        assert row["correct"] == str(int(row["phase"] == row["answer"]))
    described = {(row["table"], row["column"]) for row in tables.pop("codebook")}
    read = {name: pd.read_csv(io.BytesIO(exported(each_store, study, name))) for name in tables}
    assert described == {(name, column) for name, frame in read.items() for column in frame}


@pytest.mark.parametrize("readers", [0, 3])
def test_every_format_holds_the_same_values(store, readers):
    study = filled(store, readers)
    read = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    assert {*read, "json"} == set(FORMATS)
    for table in TABLES:
        expected = json.loads(exported(store, study, table, "json"))
        for format, reader in read.items():
            frame = reader(io.BytesIO(exported(store, study, table, format)))
            assert len(frame) == len(expected)
            for row, wanted in zip(frame.to_dict("records")[:20], expected, strict=False):
                values = {key: value for key, value in row.items() if not pd.isna(value)}
                stated = {key: value for key, value in wanted.items() if value not in (None, "")}
                assert {k: v for k, v in values.items() if v != ""} == pytest.approx(stated)


@pytest.mark.parametrize(
    ("text", "in_csv"),
    [
        *((text, "'" + text) for text in ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1"]),
        ("\t=1", "'\t'=1"),
        ("fat;=1+1;\n@A1", "fat;'=1+1;'\n'@A1"),
        ("#N/A; a-b", "#N/A; a-b"),
    ],
)
def test_text_never_becomes_a_formula(store, text, in_csv):
    study = filled(store, 1)
    change(store, update(Feedback).values(landmarks=text, comment='é "a",\nb\x07'))
    row = records(store, study, "feedback")[0]
    assert row["landmarks"] == in_csv
    assert row["comment"] == 'é "a",\nb\x07'
    assert json.loads(exported(store, study, "feedback", "json"))[0]["landmarks"] == text
    sheet = load_workbook(io.BytesIO(exported(store, study, "feedback", "xlsx"))).active
    assert (sheet["D2"].data_type, sheet["D2"].value.strip()) == ("s", text.strip())


def test_rule_8_exports_keep_cohorts_apart(each_store):
    study = filled(each_store, 2)
    add_readers(each_store, study, 3, cohort="simulated")
    other = add_study(each_store, procedures=1, slug="other")
    add_readers(each_store, other, 1)
    for table, each in [("participants", 1), ("responses", 34), ("feedback", 2)]:
        for cohort, readers in [("live", 2), ("simulated", 3), ("pilot", 0)]:
            rows = records(each_store, study, table, cohort)
            assert [row["cohort"] for row in rows] == [cohort] * readers * each


def test_who_is_analysed(each_store):
    rules = {"profile": {"profession": ["Fellow"]}, "median_response_under_ms": 1000}
    study = filled(each_store, 8, analysis={"exclude": rules})
    change(
        each_store,
        delete(Response).where(Response.question_id == 1),
        update(Participant).where(Participant.id == 2).values(status="abandoned"),
        update(Participant).where(Participant.id == 4).values(excluded_reason="A test"),
        update(Participant).where(Participant.id == 5).values(status="started"),
        update(Response).where(Response.question_id.between(171, 204)).values(response_ms=300),
        update(Participant).where(Participant.id == 7).values(status="withdrawn", profile={}),
        delete(Question).where(Question.participant_id == 7),
    )
    people = records(each_store, study, "participants")
    assert [(person["standing"], person["exclusion"]) for person in people] == [
        ("incomplete", ""),
        ("abandoned", ""),
        ("excluded", "Their answer to profession is Fellow"),
        ("excluded", "By a researcher: A test"),
        ("analysed", ""),
        ("excluded", "Median response time under 1000 ms"),
        ("withdrawn", ""),
        ("analysed", ""),
    ]
    assert sum(int(row["analysed"]) for row in records(each_store, study, "responses")) == 68


def test_a_late_answer_completes_nobody(store):
    study = filled(store, 1)
    change(store, update(Response).where(Response.question_id == 34).values(late=True))
    assert records(store, study, "participants")[0]["standing"] == "incomplete"


def test_failures_withdrawn_items_and_anchors_are_not_analysed(store):
    study = filled(store, 1)
    change(
        store,
        *unanswered("failed", Question.id == 1),
        *unanswered("cannot_tell", Question.id == 2),
        update(Item).where(Item.id == 3).values(status="withdrawn"),
        delete(Response).where(Response.question_id == 20),
        update(Question).where(Question.id.in_([4, 21])).values(role="anchor"),
    )
    rows = records(store, study, "responses")
    assert [row["correct"] for row in rows[:2]] == ["", "0"]
    assert [int(row["position"]) for row in rows if row["analysed"] == "0"] == [1, 3, 4, 18, 21]
    assert len(records(store, study, "predictions")) == 67


def test_a_question_named_like_a_column_gets_its_own(store):
    own = {"key": "status", "label": "Status", "options": ["Retired"]}
    profile = [*(q.model_dump() for q in definition().profile), own]
    (person,) = records(store, filled(store, 1, profile=profile), "participants")
    assert (person["status"], person["status_"]) == ("finished", "Retired")


def test_queries_do_not_grow_with_participants(store):
    study, queries = filled(store, 1), []
    event.listen(store.engine, "before_cursor_execute", lambda *_: queries.append(1))

    def count():
        queries.clear()
        for table in TABLES:
            exported(store, study, table)
        return len(queries)

    before = count()
    add_readers(store, study, 6)
    assert count() == before


def test_a_wrong_name_is_refused_before_the_first_chunk(store):
    study = add_study(store)
    with store.read() as session:
        with pytest.raises(UserError, match="Choose from items"):
            export(session, study=study, table="answers")
        with pytest.raises(UserError, match="Choose from csv"):
            export(session, study=study, table="items", format="sav")


def test_the_command_takes_the_format_from_the_file(store, tmp_path):
    study = filled(store)
    assert len(run(store, "export", study.slug, "participants").stdout.splitlines()) == 5
    run(store, "export", study.slug, "responses", "--out", tmp_path / "responses.xlsx")
    assert len(pd.read_excel(tmp_path / "responses.xlsx")) == 136


def test_procedure_names_and_attribute_keys_never_become_formulas(store):
    study = filled(store, 1)
    change(
        store, update(Procedure).values(name="=" + Procedure.name, attributes={"=key": "@value"})
    )
    for table in ("procedures", "responses", "items"):
        cells = [
            cell for row in records(store, study, table) for pair in row.items() for cell in pair
        ]
        assert any("=case" in cell for cell in cells)
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
