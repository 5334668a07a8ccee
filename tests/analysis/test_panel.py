"""Any number of models against the readers of a condition."""

import json

import pytest
from sqlalchemy import event, update

from phasepanel.actions.change import Caller
from phasepanel.actions.choosing import ModelChoice, choose_models
from phasepanel.actions.runs import delete_run
from phasepanel.analysis.model_list import model_rows
from phasepanel.analysis.notices import plan_changes
from phasepanel.analysis.overview import overview
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.planning import plan_of
from phasepanel.analysis.scope import Scope
from phasepanel.errors import UserError
from phasepanel.runs.choice import unknown_models
from phasepanel.runs.models import Run
from phasepanel.runs.service import complete_runs
from phasepanel.studies.models import Study
from tests.exports.panels import add_readers, add_run, change, exported
from tests.operations.test_comparing import printed
from tests.reports.reading import results, row
from tests.support.researchers import client_of
from tests.support.studies import add_study, definition

ALL = "All participants"
DINO = {"dino": "resnet50@dinov2"}
PLANNED = {"trunk": "simulated"}


def on_trunk(store, study, model, trunk, **columns):
    run = add_run(store, study, model, **columns)
    settings = run.settings | {"trunk": {"name": trunk}}
    change(store, update(Run).where(Run.id == run.id).values(settings=settings))
    return run


def asked(store, study, length_s, **columns):
    run = add_run(store, study, "vlm", recipe="external", asked_length_s=length_s, **columns)
    settings = {"per": "item", "asking": {"model": "vlm"}, "wording": {}}
    change(store, update(Run).where(Run.id == run.id).values(settings=settings))
    return run


def fresh(store, study):
    with store.read() as session:
        return session.get(Study, study.id)


def parts(store, study):
    """Each model's parts under `frame` and `snippet`."""
    with store.read() as session:
        rows = model_rows(session, study=session.get(Study, study.id))
    return {each.model: " ".join(cell.part for cell in each.conditions) for each in rows}


def choose(store, study, model, name=None, **wanted):
    choose_models(Caller(store, study.id), [ModelChoice(model, wanted, name)])


def changes(store, study):
    with store.read() as session:
        return [*plan_changes(Scope.of(session, session.get(Study, study.id)))]


def test_many_models_stand_against_readers_and_every_place_agrees(store, tmp_path):
    primary = [{"group": ALL, "condition": "frame", "model": m} for m in ("resnet50", "dino")]
    plan = {"names": DINO, "primary": [*primary, {"group": ALL, "condition": "snippet"}]}
    study = add_study(store, procedures=8, training=PLANNED, analysis=plan)
    add_readers(store, study, 8)
    with store.read() as session:
        (warning,) = unknown_models(study, complete_runs(session, study=study))
    assert "Train resnet50 on dinov2" in warning
    dino = on_trunk(store, study, "resnet50", "dinov2", accuracy=0.99, seed=2)
    assert row(results(store, study)["people_models"], group=ALL, title="resnet50")["pairs"] == 0

    planned, _, tecno = (add_run(store, study, m) for m in ("resnet50", "lstm10", "tecno"))
    later = on_trunk(store, study, "resnet50", "convnext", accuracy=0.9, seed=3)
    stills = asked(store, study, 0, accuracy=0.2)
    asked(store, study, 60)
    found = results(store, study)
    judged = [each for each in found["people_models"] if each["primary"]]
    assert [each["run_id"] for each in judged[:2]] == [planned.public_id, dino.public_id]
    assert judged[1]["title"].startswith("dino [")
    assert (judged[1]["better"], judged[1]["conclusion"]) == ("model", "model better")
    assert judged[1]["differ_level"] == pytest.approx(1 - 0.05 / 3)
    assert len(judged) == plan_of(study.definition, pool=8).comparisons == 3
    others = [each for each in found["people_models_secondary"] if each["group"] == ALL]
    assert [(each["condition"], each["run_id"], each["sees_more"]) for each in others] == [
        ("frame", tecno.public_id, 1),
        ("frame", later.public_id, 0),
        ("frame", stills.public_id, 0),
        ("snippet", tecno.public_id, 1),
    ]

    (table := tmp_path / "trials.csv").write_bytes(exported(store, study, "trials"))
    keys = ("pairs", "difference", "low", "high", "p")
    compared = json.loads(printed(table, "--json"))["people_models"]
    redone = {(each["model"], each["condition"]): each for each in compared}
    assert len(redone) == len(judged + others)
    for each in judged + others:
        again = redone[each["title"], each["condition"]]
        assert [again[key] for key in keys] == pytest.approx([each[key] for key in keys])

    with store.read() as session:
        scope = Scope.of(session, session.get(Study, study.id))
        cells = overview(scope, participant_rows(scope)).accuracies
    quick = {
        (cell.group, cell.condition, each.title): (each.paired_people, each.paired_model)
        for cell in cells
        for each in (cell, *cell.others)
    }
    assert quick == {
        (r["group"], r["condition"], r["title"]): (r["people"], r["model_accuracy"])
        for r in found["people_models"] + found["people_models_secondary"]
        if r["group"] != ALL
    }


def test_only_other_primary_models_make_a_live_study_exploratory(store):
    study = add_study(store, procedures=1, training=PLANNED)
    planned = add_run(store, study, "resnet50")
    change(store, update(Study).values(frozen_definition=study.definition))
    on_trunk(store, study, "resnet50", "dinov2")
    change(store, update(Study).values(definition=definition(training={"trunk": "dinov2"})))
    asked(store, study, 0)
    asked(store, study, 10)
    before = fresh(store, study)
    assert parts(store, study) == {
        "resnet50": "primary off",
        "lstm10": "off primary",
        "resnet50@dinov2": "secondary off",
        "vlm": "secondary secondary",
    }
    with store.read() as session:
        assert model_rows(session, study=before)[0].conditions[0].run_id == planned.public_id

    choose(store, study, "resnet50@dinov2", name="dino", snippet="secondary")
    choose(store, study, "vlm", frame="off")
    assert changes(store, study) == []
    choose(store, study, "dino", frame="primary")
    choose(store, study, "resnet50", frame="secondary")
    assert changes(store, study) == ["primary"]
    assert parts(store, study) == {
        "resnet50": "secondary off",
        "lstm10": "off primary",
        "dino": "primary secondary",
        "vlm": "off secondary",
    }
    assert len(fresh(store, study).definition.primary_comparisons) == 6

    choose(store, study, "resnet50", frame="primary")
    choose(store, study, "resnet50@dinov2", frame="off")
    assert (changes(store, study), parts(store, study)["dino"]) == ([], "off secondary")
    assert fresh(store, study).protocol_hash == before.protocol_hash


def test_giving_a_primary_name_another_meaning_changes_the_plan():
    def plan(meaning):
        primary = [{"group": ALL, "condition": "frame", "model": "mine"}]
        found = definition(analysis={"primary": primary, "names": {"mine": meaning}})
        return found.analysis.plan(found.conditions)

    assert plan("resnet50@a") != plan("resnet50@b")
    with pytest.raises(UserError, match="already stands for a model"):
        definition(analysis={"names": {"tecno": "resnet50@a"}})


def test_a_choice_that_cannot_hold_is_refused_and_changes_nothing(store):
    study = add_study(store)
    client, url = client_of(store), f"/api/v1/studies/{study.slug}/models"

    def patch(*models, **params):
        return client.patch(url, json={"models": models}, params=params)

    demoted = [
        {"model": "resnet50", "conditions": {"frame": "secondary"}},
        {"model": "lstm10", "conditions": {"snippet": "secondary"}},
    ]
    for reply, words in [
        (patch(*demoted), "At least one comparison must be primary"),
        (patch({"model": "resnet50", "conditions": {"frame": "off"}}), "always compared"),
        (patch({"model": "x", "conditions": {"still": "primary"}}), "no condition 'still'"),
        (patch({"model": "x", "name": "lstm10"}), "called lstm10 already"),
        (patch(demoted[0], based_on="older"), "changed the study meanwhile"),
    ]:
        assert reply.is_client_error
        assert words in reply.text
    assert fresh(store, study).definition == study.definition

    assert patch({"model": "<b>", "conditions": {"frame": "secondary"}}).status_code == 204
    assert row(client.get(url).json(), model="<b>")["conditions"][0]["part"] == "secondary"
    assert "<h3>&lt;b&gt;</h3>" in client.get(f"/admin/studies/{study.slug}/runs").text


@pytest.mark.parametrize("name", [None, "own"])
def test_a_run_that_is_primary_by_its_id_cannot_be_deleted(store, name):
    study = add_study(store, procedures=2)
    older, _ = (add_run(store, study, "tecno").public_id for _ in range(2))
    choose(store, study, older, name, frame="primary")

    with pytest.raises(UserError, match="rests on this very run"):
        delete_run(Caller(store, study.id), older)
    choose(store, study, name or older, frame="off", snippet="off")
    delete_run(Caller(store, study.id), older)


def test_saving_the_choice_reads_the_runs_once_however_many_models_there_are(store):
    study = add_study(store, procedures=2)
    models = [add_run(store, study, f"lstm{n}").model for n in range(1, 5)]
    statements = []
    event.listen(store.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))

    def queries(names):
        statements.clear()
        choices = [ModelChoice(name, {"snippet": "off"}) for name in names]
        choose_models(Caller(store, study.id), choices)
        return sum("FROM runs" in statement for statement in statements)

    assert queries(models[:1]) == queries(models[1:])
