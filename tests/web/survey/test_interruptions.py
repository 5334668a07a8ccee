"""Rule 4 in a browser, on a phone and on a laptop."""

from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.db import inbox
from phasepanel.db.store import Store
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey.models import Feedback, Question, Response
from tests.support.commands import Server
from tests.survey.readers import change, rows
from tests.web.survey.browsing import on_a_phone

LOCK_SCREEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_rule_4_a_lost_connection(ward):
    reader = ward.reader(items=2)
    page = reader.page
    reader.answer()
    reader.shown()
    page.context.set_offline(True)
    reader.answer()
    expect(page.get_by_text("Saving your answers")).to_be_visible()
    expect(page.get_by_text("kept on this device")).to_be_visible()
    page.context.set_offline(False)

    page.get_by_label("landmarks").fill("the ureter")
    page.reload()
    expect(page.get_by_label("landmarks")).to_have_value("the ureter")
    page.context.set_offline(True)
    page.get_by_label("1, Difficult").check()
    reader.click("Continue")
    expect(page.get_by_text("kept on this device")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Part 2 of 2")).to_be_visible()
    ward.assert_stored(reader.answers)
    assert rows(ward.store, select(Feedback.landmarks)) == ["the ureter"]


def test_rule_4_reload_and_back_while_no_receipt_arrives(ward):
    reader = ward.reader()
    page = reader.page

    def lose_the_receipt(route):
        route.fetch()
        route.abort()

    page.route("**/answers*", lose_the_receipt)
    reader.answer()
    ward.responses(1)
    # A Wi-Fi sign-in page takes the next one, and says 200.
    page.route("**/answers*", lambda route: route.fulfill(body="<h1>Guest Wi-Fi</h1>"))
    reader.answer()
    third = reader.shown()
    expect(page.get_by_text("Offline, answers kept")).to_be_visible()
    page.reload()
    assert reader.shown() == third
    while "code=" not in page.url:
        page.go_back()
    reader.click("Continue")
    assert reader.shown() == third
    assert len(ward.responses(1)) == 1
    page.unroute_all()
    reader.answer()
    ward.assert_stored(reader.answers)


def test_rule_4_double_taps(ward):
    ward.open_study()
    reader = ward.visitor()
    page = reader.page
    page.goto(reader.link)
    reader.fill_form()
    page.get_by_role("checkbox").check()
    page.get_by_role("button").dblclick()
    page.click("#begin button")
    page.dblclick("#start")
    reader.shown()
    expect(page.locator("input:checked")).to_have_count(0)
    reader.pick()
    page.dblclick("#next")
    reader.shown()
    expect(page.locator("#place")).to_have_text("Question 2 of 4")
    ward.assert_stored(reader.answers)
    assert len(rows(ward.store, select(Question))) == 8


@on_a_phone
def test_a_double_tap_on_ios_chooses_no_phase_on_the_next_screen(ward):
    # All are made before the first is sent, so that a busy machine cannot part their times.
    uncounted_taps = """selectors => selectors.flatMap(selector => [
        [selector, new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" })],
        [selector, new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 })],
    ]).forEach(([selector, event]) => document.querySelector(selector).dispatchEvent(event))"""
    reader = ward.reader()
    page = reader.page
    page.reload()
    page.wait_for_selector("#start")
    page.evaluate(uncounted_taps, ["#start", "#phases .choice"])
    reader.shown()
    expect(page.locator("input:checked")).to_have_count(0)
    page.wait_for_timeout(600)
    page.locator("#phases .choice").first.tap()
    expect(page.locator("input:checked")).to_have_count(1)


def test_rule_4_two_tabs_and_a_second_device(ward):
    first = ward.reader()
    second = ward.visitor(first.page.context)
    second.page.goto(first.link)
    second.click("Continue")
    second.page.click("#start")
    assert second.shown() == first.shown()
    second.answer()
    expect(first.page.locator("#place")).to_have_text("Question 2 of 4")
    ward.responses(1)

    first.click("Pause")
    code = first.page.inner_text(".private-code")
    elsewhere = ward.visitor()
    elsewhere.page.goto(first.page.inner_text(".address"))
    elsewhere.page.get_by_label("Private code").fill(code)
    elsewhere.click("Continue")
    elsewhere.answer()
    elsewhere.answer()
    ward.responses(3)

    # The first device still shows question 2. Its answer does not count, and it catches up.
    first.click("Continue")
    first.answer()
    expect(first.page.locator("#place")).to_have_text("Question 4 of 4")
    ward.assert_stored(second.answers + elsewhere.answers)


@on_a_phone
def test_rule_4_a_locked_phone_stops_the_clock_and_a_reload_or_a_new_tab_keeps_it(ward):
    reader = ward.reader()
    page = reader.page
    page.clock.install()
    page.reload()
    page.click("#start")
    reader.shown()
    page.clock.fast_forward("02:00")
    page.evaluate(LOCK_SCREEN, True)
    page.clock.fast_forward("10:00")
    page.evaluate(LOCK_SCREEN, False)
    page.reload()
    page.click("#start")
    reader.shown()
    page.close()
    reader = ward.visitor(page.context)
    reader.page.goto(f"{reader.root}/go")
    reader.page.click("#start")
    reader.answer()
    [response] = ward.responses(1).values()
    assert 2 <= response.response_ms / 60_000 < 10


@on_a_phone
def test_rule_4_a_server_killed_during_a_long_action(ward):
    with Server(ward.store) as server:
        ward.url = server.url
        reader = ward.reader(items=4)
        reader.answer()
        ward.assert_stored(reader.answers)
        with Store(ward.store.settings).write() as session:
            session.connection()
            for _ in range(2):
                with reader.page.expect_response("**/answers*") as reply:
                    reader.answer()
                assert reply.value.json()["stored"]
            reader.shown()
            server.kill()
        assert len(inbox.entries(ward.store, containing="response_ms")) == 2
        server.start()
        ward.assert_stored(reader.finish())


@on_a_phone
def test_rule_4_a_killed_server(ward):
    with Server(ward.store) as server:
        ward.url = server.url
        reader = ward.reader(items=2)
        reader.answer()
        reader.shown()
        server.kill()
        reader.answer()
        expect(reader.page.get_by_text("kept on this device")).to_be_visible()
        server.start()
        ward.assert_stored(reader.finish())
    assert len(reader.answers) == 4


def test_rule_4_a_queued_answer_stays_its_owners_on_a_shared_computer(ward):
    first = ward.reader()
    page, code = first.page, first.page.text_content(".private-code")
    page.context.route("**/answers*", lambda route: route.abort())
    first.answer()
    second = ward.visitor(page.context)
    second.page.goto(first.link)
    second.click("I am someone else")
    expect(second.page.locator("input:checked")).to_have_count(0)
    expect(page.locator("#consent")).to_be_visible()  # The tab that was left open lets go too.
    page.close()
    assert code not in str(page.context.storage_state())
    second.consent()
    second.begin()
    second.answer()
    page.context.unroute_all()
    second.page.reload()
    ward.assert_stored(first.answers + second.answers)
    assert len(set(rows(ward.store, select(Question.participant_id).join(Response)))) == 2


def test_fifteen_idle_minutes_ask_who_is_there(ward):
    reader = ward.reader()
    page, question = reader.page, reader.shown()
    asks = page.get_by_role("dialog", name="Is this still you?")
    page.clock.install()
    page.reload()
    page.click("#start")
    page.clock.fast_forward("14:00")
    expect(asks).to_be_hidden()
    page.clock.fast_forward("01:10")
    expect(asks).to_be_visible()
    page.reload()
    asks.get_by_role("button", name="Continue").click()
    page.click("#start")
    assert reader.shown() == question
    page.clock.fast_forward("16:00")
    reader.click("I am someone else")
    expect(page.locator("#consent")).to_be_visible()


def test_a_stimulus_that_will_not_load_is_retried_then_a_technical_failure(ward):
    reader = ward.reader(items=2)
    page = reader.page
    (ward.store.media_dir / "stimuli/test.mp4").write_bytes(b"not a video")
    page.route("**/stimuli/*", lambda route: route.abort())
    page.reload()
    page.click("#start")
    expect(page.locator("#retry")).to_be_visible()
    expect(page.locator("#skip")).to_be_hidden()
    page.unroute_all()
    reader.answer()  # It comes back by itself.
    reader.answer()
    reader.feedback()
    page.click("#start")
    for _ in range(2):
        reader.click("Try again")
        reader.click("Skip it")
    reader.finish()
    outcomes = sorted(response.outcome for response in ward.responses(4).values())
    assert outcomes == ["answered", "answered", "failed", "failed"]
    expect(page.get_by_text("2 did not load")).to_be_visible()


@on_a_phone
def test_a_snippet_that_never_starts_is_no_dead_end(ward):
    ward.open_study(conditions=[{"name": "snippet", "length_s": 10}])
    reader = ward.visitor()
    page = reader.page
    page.add_init_script("""HTMLMediaElement.prototype.play = function () {
        this.dataset.asked = (Number(this.dataset.asked) || 0) + 1;
        return new Promise(() => {});
    };""")
    page.clock.install()
    reader.consent()
    page.click("#begin button")
    for button, asked in (("#start", 1), ("#play", 2), ("#retry", 1), ("#play", 2)):
        page.click(button)
        expect(page.locator("video")).to_have_attribute("data-asked", str(asked))
        page.clock.fast_forward("00:11")
    reader.click("Skip it")
    assert [response.outcome for response in ward.responses(1).values()] == ["failed"]


@on_a_phone
def test_a_snippet_is_answered_only_after_its_end_and_one_that_sticks_is_no_dead_end(ward):
    stick = "addEventListener('play', ({ target }) => (target.playbackRate = 0), true)"
    ward.open_study(conditions=[{"name": "snippet", "length_s": 10}])
    reader = ward.visitor()
    page = reader.page
    page.clock.install()
    reader.consent()
    page.click("#begin button")
    page.wait_for_selector("#start")
    page.evaluate(stick)
    page.click("#start")
    first = reader.shown()
    page.keyboard.type("a1\n")
    expect(page.locator("#message")).to_have_text("Watch the video to its end first.")
    page.clock.run_for("00:11")
    expect(page.locator("#retry")).to_be_visible()
    assert rows(ward.store, select(Response)) == []

    page.reload()
    page.click("#start")
    expect(page.locator("#next")).to_be_enabled()
    page.reload()  # It need not be watched twice.
    page.wait_for_selector("#start")
    page.evaluate(stick)
    page.click("#start")
    reader.shown()
    page.keyboard.type("a1\n")
    assert list(ward.responses(1)) == [first]


def test_a_pause_of_the_study_keeps_the_answer_and_the_place(ward):
    reader = ward.reader()
    reader.pick()
    reader.page.route("**/versions", lambda route: route.abort())  # The receipt alone must tell.
    reader.page.wait_for_load_state("networkidle")
    change(ward.store, Study, status=StudyStatus.PAUSED)
    reader.page.click("#next")
    expect(reader.page.get_by_text("The study is paused")).to_be_visible()
    change(ward.store, Study, status=StudyStatus.OPEN)
    reader.page.reload()
    expect(reader.page.locator("#place")).to_have_text("Question 2 of 4")
    ward.assert_stored(reader.answers)


@on_a_phone
def test_blocked_storage_still_lets_people_finish(ward):
    block = """for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get() { throw new Error("blocked"); } });"""
    ward.assert_stored(ward.reader(items=1, script=block).finish())
