"""The review page in Chromium, and the timeline on which a stretch is left out."""

from playwright.sync_api import expect

from phasepanel.db.store import Store
from tests.items.screening.scripted import CORNER, SCENE, text
from tests.support.installations import SLUG
from tests.web.admin.test_pages import faults_of, signed_in

PAGES = f"/admin/studies/{SLUG}"


def press(page, *keys, counts):
    """Once the flag has been on the screen long enough to be judged."""
    page.locator("#flag:not([aria-busy])").wait_for()
    page.wait_for_timeout(500)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#counts")).to_have_text(counts)


def drag(page, element, start, end):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    for (x, y), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        then()


def test_flags_are_decided_by_keyboard_and_a_stale_page_accepts_nothing(browser, site, redis):
    flags = site.screen(op1=[text()], op2=[text()], op3=[SCENE])
    # With a broker and no worker, the server starts no detectors.
    store = Store(site.store.settings.model_copy(update={"broker_url": redis.url}))
    with signed_in(browser, store) as page:
        assert faults_of(page, f"{PAGES}/screening") == []
        expect(page.locator("#what")).to_have_text("Text in the same place, 2 times")
        expect(page.locator("#crops canvas")).to_have_count(2)
        press(page, "f", "f", counts="2 decided, 4 open")
        press(page, "u", counts="0 decided, 6 open")

        assert site.decide("mask", flags[:1])
        press(page, "f", counts="2 decided, 4 open")
        expect(page.get_by_role("alert")).to_contain_text("has been masked meanwhile")
        expect(page.locator("#where")).to_have_text("op2")

        press(page, "m", counts="2 decided, 4 open")
        expect(page.get_by_label("width")).to_have_value(str(flags[2]["rectangle"]["width"]))
        drag(page, page.locator("#frame svg"), (0, CORNER["y"] - 0.1), (0.5, 0.6))
        press(page, "a", counts="4 decided, 2 open")
        (mask,) = site.get("/definition")["picture"]["masks"]
        assert (mask["x"], round(mask["width"], 1)) == (0, 0.5)

        expect(page.locator("#what")).to_have_text("An unusual scene")
        press(page, "p", counts="4 decided, 2 open")
        expect(page.locator("#large")).to_be_visible()
        press(page, "ArrowRight", counts="4 decided, 2 open")
        press(page, "l", "Enter", counts="5 decided, 0 open")
        (stretch,) = site.rows("/restrictions", kind="excluded_stretch")
        assert "from {:g} to {:g} s".format(*flags[5]["leave_out_s"]) in stretch["description"]


ON_SCREEN = """crops => crops.flatMap((crop, index) => {
    const { top, bottom } = crop.getBoundingClientRect();
    return top > -1 && bottom < innerHeight + 1 ? [index] : [];
})"""


def test_fine_waits_until_each_text_of_a_long_group_has_been_on_the_screen(browser, site, redis):
    site.screen(op1=[text({"x": 0, "y": 0.3, "width": 0.9, "height": 0.15})] * 10)
    store = Store(site.store.settings.model_copy(update={"broker_url": redis.url}))
    with signed_in(browser, store) as page:
        page.set_viewport_size({"width": 1440, "height": 500})
        page.goto(f"{PAGES}/screening")
        seen = set()
        for _ in range(10):
            page.locator("#flag:not([aria-busy])").wait_for(state="attached")
            page.wait_for_timeout(600)
            if not site.rows("/flags"):
                break
            seen.update(page.locator("#crops button").evaluate_all(ON_SCREEN))
            page.keyboard.press("f")
        expect(page.locator("#counts")).to_have_text("20 decided, 0 open")
        assert seen == set(range(20))


def test_undoing_fine_lifts_no_mask_that_another_reviewer_made_since(browser, site, redis):
    flags = site.screen(op1=[text()], op2=[SCENE])
    store = Store(site.store.settings.model_copy(update={"broker_url": redis.url}))
    with signed_in(browser, store) as page:
        page.set_viewport_size({"width": 1440, "height": 900})
        page.goto(f"{PAGES}/screening")
        press(page, "f", counts="2 decided, 2 open")
        assert site.decide("mask", flags[:1])
        press(page, "u", counts="2 decided, 2 open")
        expect(page.get_by_role("alert")).to_contain_text("has been masked meanwhile")
    assert len(site.rows("/restrictions", kind="mask")) == 1


def test_a_stretch_is_dragged_on_the_timeline_and_a_procedure_signed_off(browser, site):
    with signed_in(browser, site.store) as page:
        assert faults_of(page, f"{PAGES}/procedures/op1/sign-off") == []
        page.get_by_label("I have looked at all of these").check()
        page.get_by_role("button", name="Sign off").click()
        expect(page.get_by_role("heading", name="Sign off op2 by eye")).to_be_visible()

        page.goto(f"{PAGES}/procedures/op1")
        drag(page, page.locator(".axis"), (0.21, 0.5), (0.34, 0.5))
        page.get_by_role("button", name="Leave this stretch out").click()
        expect(page.get_by_text("Excluded from 8 to 14 s").first).to_be_visible()
        with page.expect_navigation():
            page.get_by_role("button", name="Lift").click()
    assert site.rows("/restrictions") == []
