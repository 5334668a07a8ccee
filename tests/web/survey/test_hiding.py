"""A page that is online learns of a mask or a withdrawal before it shows the next picture."""

import base64

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.survey.models import Participant, Question
from tests.support.cards import REASON, is_black
from tests.support.participants import BrowserParticipant
from tests.survey.readers import being_cut, change, rows
from tests.web.survey.browsing import on_a_laptop
from tests.web.survey.site import Site

NAME_BOX = {"x": 0.5, "y": 0.1, "width": 0.3, "height": 0.4}
# Counts downloads, and copies every still at the moment at which it is put on the page.
WATCH = """
    const create = URL.createObjectURL;
    let count = 0;
    URL.createObjectURL = (blob) => ((document.body.dataset.blobs = ++count), create(blob));
    window.seen = [];
    new MutationObserver((changes) => {
        for (const node of changes.flatMap((change) => [...change.addedNodes])) {
            if (!node.src?.startsWith("blob:") || node.play) continue;
            const canvas = document.createElement("canvas");
            Object.assign(canvas, { width: node.naturalWidth, height: node.naturalHeight });
            canvas.getContext("2d").drawImage(node, 0, 0);
            seen.push(canvas.toDataURL().split(",")[1]);
        }
    }).observe(document, { childList: true, subtree: true });
"""
# A page that takes itself for hidden does not poll, which leaves the check before each picture.
NO_POLLING = "Object.defineProperty(document, 'hidden', { value: true })"


def masked(page):
    """For each still that the page has shown, whether it had the mask."""
    return [is_black(base64.b64decode(still), NAME_BOX) for still in page.evaluate("seen")]


def wait_for_downloads(page, count):
    expect(page.locator("body")).to_have_attribute("data-blobs", str(count))


def withdraw_item_of(store, question):
    asked = select(Stimulus.item_id).join(Question).where(Question.public_id == question)
    change(store, Item, Item.id.in_(asked), status=ItemStatus.WITHDRAWN)


@pytest.mark.parametrize("moment", ["on the Start screen", "just before Next"])
def test_no_picture_is_shown_without_a_mask_that_was_added(cards_owner, browser, moment):
    owner = cards_owner
    owner.open_study()
    with browser.new_context() as device:
        page = device.new_page()
        page.add_init_script(f"{WATCH};{NO_POLLING}")
        reader = BrowserParticipant(page, owner.get("/link")["link"])
        reader.consent()
        page.click("#begin button")
        wait_for_downloads(page, 3)
        is_begun = moment == "just before Next"
        if is_begun:
            page.click("#start")
            reader.pick()
        owner.work("/procedures/op1/masks", {"masks": [NAME_BOX], "all_procedures": True} | REASON)
        page.click("#next" if is_begun else "#start")
        for _ in range(2 - is_begun):
            reader.answer()
        reader.shown()
        assert masked(page) == [not is_begun, True, True]


@on_a_laptop
def test_a_withdrawal_is_heard_of_on_the_start_screen_and_before_each_picture(ward):
    ward.open_study()
    reader = ward.visitor()
    page = reader.page
    page.add_init_script(f"{WATCH};{NO_POLLING}")
    reader.consent()
    page.click("#begin button")
    wait_for_downloads(page, 4)
    questions = rows(ward.store, select(Question.public_id).order_by(Question.position))
    withdraw_item_of(ward.store, questions[0])
    page.click("#start")
    reader.pick()
    withdraw_item_of(ward.store, questions[2])
    page.click("#next")
    assert [reader.answers[0]["question"], reader.shown()] == [questions[1], questions[3]]
    assert len(page.evaluate("seen")) == 2


@on_a_laptop
def test_the_picture_on_the_screen_goes_and_comes_back_with_the_clock_stopped(ward):
    reader = ward.reader()
    page = reader.page
    page.clock.install()
    page.reload()
    page.click("#start")
    reader.pick()
    with being_cut(ward.store, 1, 2, 3):
        expect(page.get_by_text("being prepared again")).to_be_visible()
        expect(page.locator("#picture img")).to_have_count(0)
        expect(page.locator("#skip")).to_be_hidden()
        page.clock.fast_forward("10:00")
    reader.shown()
    page.click("#next")
    ward.assert_stored(reader.answers)
    [response] = ward.responses(1).values()
    assert response.response_ms < 5 * 60_000


@on_a_laptop
def test_a_server_that_does_not_reply_is_waited_for_briefly_with_the_clock_stopped(ward):
    reader = ward.reader(script=WATCH)
    page, unanswered = reader.page, []
    wait_for_downloads(page, 4)
    page.route("**/versions", lambda route: unanswered.append(route))
    reader.answer()
    second = reader.shown()
    page.keyboard.type("a1\n")
    assert unanswered
    assert ward.responses(2)[second].response_ms < 4000


@on_a_laptop
def test_the_review_lets_go_of_what_is_masked_or_withdrawn(ward):
    reader = ward.reader(
        items=2, design={"review": True}, conditions=[{"name": "a", "length_s": 0}]
    )
    page, stills = reader.page, reader.page.locator(".thumbnail img")
    answers = reader.finish()
    reader.click("Review your answers")
    expect(stills).to_have_count(2)
    with being_cut(ward.store, 1, 2, 3):
        withdraw_item_of(ward.store, answers[0]["question"])
        expect(page.locator(".thumbnail")).to_have_text(["Being prepared again"])
    expect(stills).to_have_count(1)
    change(ward.store, Participant, excluded_reason="A test")
    expect(page.get_by_text("Your part in the study has ended")).to_be_visible()


def test_rule_2_versions_cannot_be_compared_and_asking_is_no_activity(each_store):
    site = Site(each_store, procedures=1, design={"readers_per_procedure": 2})
    readers = [site.reader(), site.reader()]
    active = [each.active_at for each in site.participants]

    def versions(who):
        return who.request("GET", f"{who.root}/versions").json()["versions"]

    before = [versions(reader) for reader in readers]
    assert [list(each) for each in before] == [reader.questions for reader in readers]
    assert versions(readers[0]) == before[0]
    with being_cut(each_store, 1):
        assert list(versions(readers[0]).values()) == [None] * 3
    # All these stills are one file.
    assert len({v for each in (*before, *map(versions, readers)) for v in each.values()}) == 12
    assert [each.active_at for each in site.participants] == active
    assert versions(site.visitor()) == {}
