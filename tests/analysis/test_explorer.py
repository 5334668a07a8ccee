import pytest
from sqlalchemy import event, select

from phasepanel.actions.simulating import simulate
from phasepanel.items.models import Item
from phasepanel.runs.models import Prediction, Run
from tests.support.filmed import API, PAGES, reader
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study


def test_filters_find_the_disagreements(each_store):
    study = add_study(each_store, procedures=1, status="open", sampling={"items": 4})
    first, second, third, fourth = study.definition.phase_names[:4]
    client = client_of(each_store)
    participant = reader(each_store, client)
    participant.choose = lambda _: first
    participant.finish(stimuli=False)
    with each_store.write() as session:
        run = Run(study_id=study.id, model="own", recipe="external", fraction=1, settings={})
        session.add(run)
        items = session.scalars(select(Item).order_by(Item.second)).all()
        for item, answer in zip(items, (first, first, third, second), strict=True):
            session.add(Prediction(run_id=run.id, item_id=item.id, answer=answer))

    def found(**filters):
        return [row["phase"] for row in ok(client.get(f"{API}/items", params=filters))["rows"]]

    assert found(disagreement="readers") == [second, third, fourth]
    assert found(disagreement="models") == [second, fourth]
    assert found(disagreement="between") == [third, fourth]
    assert found(disagreement="both") == [second]
    assert found(phase=third, group="Medical Students") == [third]
    assert found(group="Consultants") == found(disagreement="readers", cohort="pilot") == []
    assert found(limit=2, offset=1) == [second, third]


def test_recruitment_shows_where_people_stop(each_store):
    add_study(each_store, procedures=5, status="open", sampling={"items": 2})
    client = client_of(each_store)
    _, answering, at_feedback, done = (reader(each_store, client) for _ in range(4))
    answering.begin()
    nothing = dict.fromkeys(("answer", "confidence", "response_ms"))
    ok(answering.answer(answering.questions[0], outcome="failed", **nothing))
    at_feedback.begin()
    at_feedback.answer_section(stimuli=False)
    done.finish(stimuli=False)
    seen = ok(client.get(f"{API}/recruitment"))
    assert list(seen["by_step"].values()) == [1, 1, 1, 0, 0]
    assert seen["by_group"]["Medical Students"] == {
        "started": 3,
        "finished": 1,
        "abandoned": 0,
        "ineligible": 0,
        "withdrawn": 0,
    }
    assert (seen["pool"], seen["free_seats"], seen["failures"]) == (5, 1, 1)
    listed = ok(client.get(f"{API}/participants"))["rows"]
    assert [(row["answered"], row["failures"]) for row in listed] == [
        (4, 0),
        (2, 0),
        (1, 1),
        (0, 0),
    ]


@pytest.mark.parametrize(
    "page", ["", "/procedures", "/items", "/review", "/participants", "/runs", "/jobs"]
)
def test_the_number_of_queries_does_not_grow(store, page):
    client, statements, counts = client_of(store), [], []
    for slug, size in (("cholec80", 2), ("large", 12)):
        study = add_study(store, procedures=size, slug=slug, sampling={"items": 2})
        simulate(store, study_id=study.id, participants=size, dropout=0.3)
    event.listen(store.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    ok(client.get(PAGES))  # The installation's health is examined once, for all pages.
    for slug in ("cholec80", "large"):
        statements.clear()
        ok(client.get(f"/admin/studies/{slug}{page}?cohort=simulated"))
        counts.append(len(statements))
    assert counts[0] == counts[1] > 0
