"""A whole survey in Firefox and in WebKitGTK, which is Safari's engine, on snippets that we cut."""

import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.services import Process, wait_until

pytestmark = pytest.mark.acceptance


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is missing. `make acceptance` installs it, geckodriver with micromamba."
    return path


@contextmanager
def firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    service = webdriver.FirefoxService(program("geckodriver"), log_output=str(folder / "gecko.log"))
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkitgtk(folder):
    """It has no headless mode, so it gets a display of its own."""
    log = folder / "display.log"
    with Process([program("Xvfb"), "-displayfd", 1, "-screen", 0, "1440x900x24"], log=log):
        [display] = wait_until(
            lambda: [*filter(str.isdigit, log.read_text().split("\n"))], what="X"
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DISPLAY", f":{display}")
            service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver


class Reader:
    """Clicks through the pages by WebDriver. `answers` is what they gave, in order."""

    def __init__(self, driver):
        self.driver, self.answers = driver, []

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        ignored = [StaleElementReferenceException]
        return WebDriverWait(self.driver, 90, 0.1, ignored).until(lambda _: condition())

    def visible(self, selector):
        return self.until(lambda: next((e for e in self.all(selector) if e.is_displayed()), None))

    def press(self, selector):
        self.visible(selector).click()

    def fill_form(self):
        for group in self.all("form fieldset"):
            group.find_element(By.CSS_SELECTOR, "label").click()
        for option in self.all("form option:nth-child(2)"):
            option.click()
        for text in self.all("form textarea"):
            text.send_keys("clips and the liver")

    def answer(self):
        question = self.visible("[data-state=shown]").get_attribute("data-question")
        size = "const e = arguments[0]; return e.naturalWidth ?? e.videoWidth"
        assert self.driver.execute_script(size, self.visible("#picture > *")) > 0
        number = len(self.answers)
        phase = self.all("#options label")[-1 - number]
        self.answers.append((phase.find_element(By.TAG_NAME, "span").text, str(number % 5 + 1)))
        phase.click()
        self.all("#confidence label")[number % 5].click()
        self.press("#next[aria-disabled=false]")
        self.until(lambda: not self.all(f'#quiz:not([hidden]) [data-question="{question}"]'))


@pytest.mark.parametrize("width", [500, 1400])
@pytest.mark.parametrize("start", [firefox, webkitgtk])
def test_a_whole_survey(cards_owner, start, width, tmp_path):
    cards_owner.open_study()
    with start(tmp_path) as driver:
        reader = Reader(driver)
        driver.set_window_size(width, 850)
        driver.get(cards_owner.get("/link")["link"])
        reader.fill_form()
        reader.press("[name=consent]")
        reader.press("#consent button")
        reader.press("#begin button")
        for _ in ("stills", "snippets"):
            reader.press("#start")
            reader.answer()
            driver.refresh()
            for _ in range(2):
                reader.answer()
            reader.visible("#feedback")
            reader.fill_form()
            reader.press("#feedback > button")
        assert reader.visible("#scores").text.count("of 3") == 2
        reader.press(".exits button")
        reader.visible("#consent, #refused")

    stored = sorted(cards_owner.export("responses"), key=lambda row: int(row["position"]))
    assert [(row["answer"], row["confidence"]) for row in stored] == reader.answers
    # A snippet of 2 s has played to its end before its answer.
    assert all(int(row["response_ms"]) > 1500 for row in stored[3:])
    assert [row["status"] for row in cards_owner.rows("/participants")] == ["finished"]
