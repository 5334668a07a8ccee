"""A participant can wait out an outage, or leave during one, and loses nothing."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant, Response
from tests.survey.readers import change, rows
from tests.web.survey.browsing import on_a_phone

pytestmark = on_a_phone


def test_no_question_can_be_skipped_while_the_server_is_out_of_reach(ward):
    reader = ward.reader()
    page = reader.page
    page.route("**/stimuli/*", lambda route: route.abort())
    page.reload()
    page.click("#start")
    reader.click("Try again")
    expect(page.locator("#skip")).to_be_visible()
    # The browser still has its network, so only asking the server can tell.
    page.route("**/versions", lambda route: route.abort())
    page.evaluate("document.getElementById('skip').click()")
    for _ in range(2):
        expect(page.get_by_text("This will appear by itself")).to_be_visible()
        expect(page.locator("#skip")).to_be_hidden()
        reader.click("Try again")
    page.unroute_all()
    reader.answer()
    ward.assert_stored(reader.answers)


def test_signing_out_offline_locks_the_survey_and_ends_when_the_connection_returns(ward):
    reader = ward.reader()
    page = reader.page
    page.context.set_offline(True)
    reader.click("Pause")
    reader.click("Withdraw and delete my answers")
    expect(page.get_by_role("dialog").get_by_text("No connection")).to_be_in_viewport()
    reader.click("Sign out of this device")
    expect(page.get_by_text("Its pages stay locked")).to_be_visible()
    expect(page.locator(".private-code")).to_be_hidden()
    page.close()
    page.context.set_offline(False)
    following = ward.visitor(page.context).page
    following.goto(f"{reader.root}/go", wait_until="commit")
    expect(following.locator("#consent")).to_be_visible()


@pytest.mark.parametrize(
    ("table", "column"), [(Study, "slug"), (Participant, "public_id")], ids=["study", "participant"]
)
def test_answers_outlast_a_server_that_does_not_know_the(ward, table, column):
    """It was started on the wrong folder, which may even hold a study of the same name."""
    reader = ward.reader(items=1)
    page, [right] = reader.page, rows(ward.store, select(getattr(table, column)))
    page.route("**/versions", lambda route: route.abort())  # Or a poll could end the question.
    reader.pick()
    change(ward.store, table, **{column: "another"})
    if table is Participant:
        change(ward.store, Participant, status="withdrawn")
    with page.expect_response("**/answers*") as reply:
        page.click("#next")
    assert not reply.value.ok
    expect(page.locator("#offline" if table is Study else "#refused")).to_be_visible()
    assert rows(ward.store, select(Response)) == []
    change(ward.store, table, **{column: right})
    change(ward.store, Participant, status="started")
    page.reload()
    ward.assert_stored(reader.answers)
