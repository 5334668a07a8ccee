"""Who counts is the same on every page, in the exports and in the report."""

import re

from sqlalchemy import delete, insert, select, update

from phasepanel.items.models import Item, Stimulus
from phasepanel.survey.models import Assignment, Participant, Question, Response
from tests.exports.panels import add_readers, add_run, change, records
from tests.reports.reading import results, row
from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study

NO_FELLOWS = {"exclude": {"profile": {"profession": ["Fellow"]}}}


def unfinished(participant):
    """The statements that take away a reader's last response."""
    last = select(Question.id).where(
        Question.participant_id == participant, Question.position == 34
    )
    return (
        delete(Response).where(Response.question_id.in_(last)),
        update(Participant).where(Participant.id == participant).values(status="started"),
    )


def exclude(client, store, study, *numbers):
    people = records(store, study, "participants")
    for number in numbers:
        url = f"{API}/participants/{people[number - 1]['participant_id']}/exclusion"
        ok(client.put(url, json={"reason": "A test"}))


def test_an_exclusion_shows_everywhere_whether_or_not_the_person_finished(each_store):
    # Readers 3 and 7 are fellows, and 4 and 8 consultants.
    study = add_study(each_store, procedures=8, analysis=NO_FELLOWS)
    add_readers(each_store, study, 8)
    change(each_store, *unfinished(1), *unfinished(2), *unfinished(7))
    client = client_of(each_store)
    exclude(client, each_store, study, 1, 4)

    expected = ["excluded", "incomplete", "excluded", "excluded"]
    expected += ["analysed", "analysed", "excluded", "analysed"]
    assert [p["standing"] for p in records(each_store, study, "participants")] == expected
    listed = ok(client.get(f"{API}/participants"))["rows"][::-1]
    assert [person["standing"] for person in listed] == expected
    reasons = [person["exclusion"]["reason"] for person in listed if person["exclusion"]]
    assert reasons == ["researcher", "profile", "researcher", "profile"]

    recruitment = ok(client.get(f"{API}/recruitment"))
    overview = ok(client.get(f"{API}/overview"))
    flow = results(each_store, study)["flow_participants"]
    assert recruitment["standings"] == overview["standings"]
    assert (overview["standings"]["analysed"], overview["standings"]["excluded"]) == (3, 4)
    assert (row(flow, step="In the analysis")["n"], row(flow, step="Excluded")["n"]) == (3, 4)
    assert row(overview["accuracies"], group="Consultants", condition="frame")["readers"] == 1
    assert sum(recruitment["by_step"].values()) == 1

    page = ok(client.get(f"{PAGES}/participants")).text
    consultants = re.search(r'<th scope="row">Consultants</th>(.*?)</tr>', page)[1]
    assert re.findall(r">(\d+)<", consultants) == ["1", "0", "0", "1"]
    assert page.count("Their answer to profession is Fellow") == 2


def test_the_methods_account_for_everyone_who_is_not_analysed(store):
    study = add_study(store, procedures=6, analysis=NO_FELLOWS)
    add_readers(store, study, 6)
    lost = update(Item).where(Item.procedure_id == 5).values(status="withdrawn")
    exclude(client_of(store), store, study, 1)
    change(store, *unfinished(2), lost)
    texts = results(store, study)["texts"]
    assert "6 participants started and 2 were analysed" in " ".join(texts["methods"])
    assert (
        "Not analysed: 1 who had not answered every question; 1 excluded by a researcher; "
        "1 excluded by their profile; 1 whose procedure was withdrawn."
    ) in " ".join(texts["methods"])
    assert "All items of 1 participant were withdrawn." in texts["departures"]


def test_anchor_items_do_not_keep_in_a_reader_whose_procedure_was_withdrawn(store):
    study = add_study(store, procedures=2)
    add_readers(store, study, 1)
    anchor = select(Stimulus.id).join(Item).where(Item.procedure_id == 2).limit(1)
    change(
        store,
        update(Question)
        .where(Question.id == 1)
        .values(role="anchor", stimulus_id=anchor.scalar_subquery()),
        update(Item).where(Item.procedure_id == 1).values(status="withdrawn"),
    )
    (person,) = records(store, study, "participants")
    assert person["exclusion"] == "All their items were withdrawn"


def test_someone_found_ineligible_stays_excluded_under_a_later_plan(store):
    study = add_study(store, procedures=1)
    add_readers(store, study, 1)
    add_run(store, study, "resnet50")
    turned_away = {"status": "ineligible", "profile": {"profession": "Fellow"}, "arm": []}
    change(
        store,
        insert(Participant).values(
            study_id=study.id, cohort="live", protocol_hash="", **turned_away
        ),
    )
    person = ok(client_of(store).get(f"{API}/participants"))["rows"][0]
    assert (person["standing"], person["exclusion"]["reason"]) == ("excluded", "profile")
    assert "1 excluded by their profile" in results(store, study)["methods"]


def test_the_procedure_of_someone_who_withdrew_is_shown_nowhere(store):
    study = add_study(store, procedures=2)
    add_readers(store, study, 2)
    change(
        store,
        update(Participant).where(Participant.id == 1).values(status="withdrawn", profile={}),
        delete(Question).where(Question.participant_id == 1),
    )
    with store.read() as session:
        assert session.query(Assignment).filter_by(participant_id=1).one()
    assert [p["procedure"] for p in records(store, study, "participants")] == ["", "case001"]
    assert "case000" not in ok(client_of(store).get(f"{PAGES}/participants")).text
    assert row(results(store, study)["flow_procedures"], step="Assigned to a participant")["n"] == 1


def test_the_item_explorer_counts_only_those_who_are_analysed(each_store):
    study = add_study(each_store, procedures=3)
    add_readers(each_store, study, 3, accuracy={"Consultant": 0})
    change(each_store, *unfinished(2))
    client = client_of(each_store)
    exclude(client, each_store, study, 1)
    for filters in ({"disagreement": "readers"}, {"group": "Consultants"}):
        found = ok(client.get(f"{API}/items", params=filters))["rows"]
        assert [item["procedure"] for item in found] == ["case002"] * 17
    for procedure, mark in [
        ("case000", ["excluded"]),
        ("case001", ["incomplete"]),
        ("case002", []),
    ]:
        item = ok(client.get(f"{API}/items", params={"procedure": procedure}))["rows"][0]
        page = ok(client.get(f"{PAGES}/items/{item['id']}")).text
        assert re.findall(r"Not analysed: (\w+)", page) == mark * 2
