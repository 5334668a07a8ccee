"""A stored report is offered as current only while it is."""

import io
import re
from zipfile import ZipFile

import pytest
from sqlalchemy import delete, update

from phasepanel.accounts import audit, events
from phasepanel.analysis.inputs import inputs_of
from phasepanel.analysis.scope import Scope
from phasepanel.items.models import Item, Reference
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.reports.stored import PAGE, WORD, note_inputs, report_file
from phasepanel.runs.models import Run
from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant
from tests.exports.panels import add_readers, add_run, change
from tests.reports.reading import paper_like, results
from tests.support.filmed import API, PAGES, work
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study, definition

CHANGES = {
    "file": lambda: update(Study).values(definition=definition(analysis={"alpha": 0.01})),
    "status": lambda: update(Study).values(status="closed"),
    "procedure": lambda: update(Procedure).values(attributes={"centre": "A"}),
    "timeline": lambda: update(Segment).where(Segment.id == 1).values(end_s=90),
    "item": lambda: update(Item).where(Item.id == 1).values(status="withdrawn"),
    "reference": lambda: update(Reference).filter_by(item_id=2).values(value="Preparation"),
    "run": lambda: delete(Run).where(Run.id == 1),
    "participant": lambda: delete(Participant).where(Participant.id == 1),
    "exclusion": lambda: update(Participant).values(excluded_reason="A test"),
}


def store_report(store, study, *, with_inputs=True, with_word=True):
    """Store a report with a one-line page, since drawing the figures takes seconds."""
    path = report_file(store.media_dir, study_id=study.id, cohort="live")
    path.parent.mkdir(parents=True)
    with ZipFile(path, "w") as packed:
        packed.writestr(PAGE, "<body>The report</body>")
        if with_word:
            packed.writestr(WORD, "The Word file")
    if with_inputs:
        with store.read() as session:
            note_inputs(path, inputs_of(Scope.of(session, session.get(Study, study.id))))


def offered(client):
    """The main button of the results page, whether it warns, and the download's file name."""
    page = ok(client.get(f"{PAGES}/results")).text
    card = page[page.index('id="report"') : page.index("<h2>Tables")]
    (button,) = re.findall(r'class="button[^"]*primary"[^>]*>([^<]+)', card)
    download = client.get(f"{API}/report")
    assert client.get(f"{PAGES}/report").status_code == download.status_code
    name = re.search(r'filename="(.*)"', download.headers.get("content-disposition", ""))
    word = client.get(f"{API}/report?format=docx")
    assert word.status_code == download.status_code
    assert ("format=docx" in card) == word.is_success
    if name:
        assert name[1].replace(".zip", ".docx") in word.headers["content-disposition"]
        assert word.content == ZipFile(io.BytesIO(download.content)).read(WORD)
    return button, "out of date" in card, name and name[1]


CURRENT = ("Download the report", False, "cholec80-report-live.zip")
OUTDATED = ("Update the report", True, None)


def test_a_report_is_out_of_date_once_a_run_has_finished(store):
    study = add_study(store, status="open")
    client = client_of(store)
    assert offered(client) == ("Make the report", False, None)
    ok(client.post(f"{API}/report"))
    work(store, client)
    assert offered(client) == CURRENT
    with store.write() as session:
        imported = {"model": "mine", "recipe": "external", "fraction": 1, "settings": {}}
        session.add(Run(study_id=study.id, **imported))
    assert offered(client) == CURRENT
    change(store, update(Run).values(completed_at=Run.created_at))
    assert offered(client) == OUTDATED
    assert "out of date" in client.get(f"{API}/report").json()["detail"]
    ok(client.post(f"{API}/report"))
    work(store, client)
    assert offered(client) == CURRENT


@pytest.mark.parametrize("what", CHANGES)
def test_no_change_to_the_study_needs_to_remember_the_report(store, what):
    store_report(store, paper_like(store, 2))
    client = client_of(store)
    assert offered(client) == CURRENT
    change(store, CHANGES[what]())
    assert offered(client) == OUTDATED


def test_further_answers_only_mark_it(each_store):
    study = paper_like(each_store, 2)
    store_report(each_store, study)
    client = client_of(each_store)
    add_readers(each_store, study, 1, cohort="pilot")
    add_run(each_store, study, "lstm60", complete=False)
    assert offered(client) == CURRENT
    add_readers(each_store, study, 1)
    name = "cholec80-report-live-without-latest-answers.zip"
    assert offered(client) == ("Update the report", True, name)
    assert "lacks the latest answers" in ok(client.get(f"{PAGES}/report")).text


@pytest.mark.parametrize("lacking", ["with_inputs", "with_word"])
def test_an_earlier_releases_report_is_out_of_date(store, lacking):
    store_report(store, add_study(store), **{lacking: False})
    assert offered(client_of(store)) == OUTDATED


def test_a_lifted_mask_is_a_departure(store):
    study = add_study(store)
    with store.write() as session:
        lifted = events.MaskLifted(restriction="r", what="A mask")
        audit.record(session, lifted, actor="A test", study_id=study.id)
    departures = results(store, study)["texts"]["departures"]
    assert "1 amendment lifted a mask, which earlier participants had." in departures
