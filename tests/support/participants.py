"""Scripted participants: one that speaks HTTP, and one in Chromium.

`choose(options)` picks the answer to each choice and scale but the confidence. Both return the
answers given, in order, as dicts with `question`, and `answer` (the phase) and `confidence` where
those are asked. The study's own prompts are under `values`, and a second round has `second`.
Both stop at a washout, and can `finish` again after it.
"""

import html
import json
import random
import re
import subprocess
import time

import httpx2
from playwright.sync_api import expect

EXPECT_MS = 30_000
# Where they put their one point.
POINT = [0.25, 0.75]
# Where in the window a point of the stimulus is.
ON_SCREEN = """([x, y]) => {
    const marks = document.querySelector("#picture svg"), { width, height } = marks.viewBox.baseVal;
    const point = new DOMPoint(x * width, y * height).matrixTransform(marks.getScreenCTM());
    return [point.x, point.y];
}"""
_IS_PRACTICE = """() => JSON.parse(document.getElementById("section").dataset.plan).questions.some(
    each => each.practice && each.id === document.getElementById("stage").dataset.question)"""
expect.set_options(timeout=EXPECT_MS)


def write_stimuli(store, *, seconds=1):
    """The files that `add_study`'s stimuli name: a synthetic test card."""
    folder = store.media_dir / "stimuli"
    folder.mkdir(exist_ok=True)
    card = ["-f", "lavfi", "-i", f"testsrc=size=320x180:rate=10:duration={seconds}"]
    outputs = ["-frames:v", "1", folder / "test.jpg", "-pix_fmt", "yuv420p", folder / "test.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *card, *outputs], check=True)


def _inputs(page, kind):
    pattern = rf'<input type="{kind}" name="([^"]*)" value="([^"]*)"'
    return [(name, html.unescape(value)) for name, value in re.findall(pattern, page)]


def _answer_to(page, question, choose, number):
    """An answer to each prompt in the question page's markup. `number` varies confidence."""
    given, radios = {"question": question}, _inputs(page, "radio")
    for key, kind in re.findall(r'data-prompt="(\w+)" data-kind="(\w+)"', page):
        options = [value for name, value in radios if name in (key, f"own.{key}") and value]
        if key == "phase":
            given["answer"] = choose(options)
        elif key == "confidence":
            given["confidence"] = number % 5 + 1
        else:
            value = [POINT] if kind == "points" else choose(options)
            given.setdefault("values", {})[key] = int(value) if kind == "scale" else value
    return given


def _filled(page):
    """The first option of each of the study's own questions, and some text for the others."""
    lists = re.findall(r'<select name="([^"]*)".*?<option value="([^"]+)"', page, re.S)
    texts = [(name, "scripted") for name in re.findall(r'<textarea name="([^"]*)"', page)]
    given = [*reversed(_inputs(page, "radio")), *((n, html.unescape(v)) for n, v in lists), *texts]
    return {name: value for name, value in given if name.startswith("own.")}


class HttpParticipant:
    """Does what the pages' script does. `client` is a TestClient or an `httpx2.Client` of its own.

    Like the script, it sends again after a connection error or a server error, for `patience_s`.
    `answers` holds only what the server has confirmed, and `received` every response.
    """

    def __init__(self, client, link, *, choose=random.choice, patience_s=0, think_s=0):
        self.client, self.link, self.choose = client, link, choose
        self.patience_s, self.think_s = patience_s, think_s
        self.root = link.partition("?")[0]
        self.page, self.answers, self.received = "", [], []

    def request(self, method, url, **options):
        deadline = time.monotonic() + self.patience_s
        while True:
            try:
                response = self.client.request(method, url, follow_redirects=True, **options)
                self.received += [*response.history, response]
                if response.status_code < 500 or time.monotonic() > deadline:
                    return response
            except httpx2.TransportError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.2)

    def visit(self, path="/go", method="GET", **options):
        self.page = self.request(method, self.root + path, **options).text
        return self.step

    @property
    def step(self):
        """consent, begin, section, feedback, scores, the reason for a refusal, or None."""
        ids = r'id="(consent|begin|section|feedback|scores)"|data-reason="(\w+)"'
        found = re.search(ids, self.page)
        return found and (found[1] or found[2])

    @property
    def code(self):
        return re.search(r'class="private-code"[^>]*>([^<]+)', self.page)[1]

    @property
    def plan(self):
        return json.loads(re.search(r"data-plan='([^']*)'", self.page)[1])

    @property
    def questions(self):
        return [question["id"] for question in self.plan["questions"]]

    def open(self):
        """The consent form, filled in; or None if the link shows another page."""
        self.page = self.request("GET", self.link).text
        if self.step == "consent":
            return dict(_inputs(self.page, "hidden")) | _filled(self.page) | {"consent": "yes"}
        return None

    def consent(self, **profile):
        """True if they were given a procedure. If not, `page` says why."""
        if form := self.open():
            self.visit("/start", "POST", data=form | {f"own.{k}": v for k, v in profile.items()})
        return self.step == "begin"

    def begin(self):
        return self.visit("/begin", "POST")

    def stimulus(self, question):
        return self.request("GET", f"{self.root}/stimuli/{question}")

    def suggestion(self, question):
        return self.request("GET", f"{self.root}/suggestions/{question}")

    def answer(self, question, **changes):
        """Answer one round: the first, unless `second=True`."""
        given = _answer_to(self.page, question, self.choose, len(self.answers)) | changes
        reply = self.request("POST", f"{self.root}/answers", json={"response_ms": 1500} | given)
        if reply.status_code == 200:
            self.answers.append(given)
        return reply

    def answer_section(self, *, stimuli=True):
        plan = self.plan
        for each in plan["questions"]:
            question = each["id"]
            if stimuli:
                assert self.stimulus(question).status_code == 200
            time.sleep(self.think_s)
            if not each.get("hasFirst"):
                reply = self.answer(question)
                assert reply.status_code == 200, reply.text
            if plan["assist"] == "after" and "practice" not in each:
                assert self.suggestion(question).status_code == 200
                reply = self.answer(question, second=True)
                assert reply.status_code == 200, reply.text
        return self.visit()

    def feedback(self, **changes):
        given = {
            "question": re.search(r'data-question="(\w+)"', self.page)[1],
            "difficulty": 3,
            "landmarks": "clips and the liver",
            "length_sufficient": False,
            "answers": {name[4:]: value for name, value in _filled(self.page).items()},
        }
        return self.request("POST", f"{self.root}/feedback", json=given | changes)

    def finish(self, *, stimuli=True):
        """Go on from wherever they are to the score. `stimuli=False` fetches no stimulus."""
        while self.step not in ("scores", "washout"):
            if self.step == "begin":
                self.begin()
            elif self.step == "section":
                self.answer_section(stimuli=stimuli)
            else:
                assert self.step == "feedback", self.page
                assert self.feedback().status_code == 200
                self.visit()
        return self.answers


def take_survey(client, link, *, stimuli=True, **options):
    participant = HttpParticipant(client, link, **options)
    assert participant.consent(), participant.page
    return participant.finish(stimuli=stimuli)


class BrowserParticipant:
    """Clicks through the pages. `page` is a Playwright page, and `link` a whole address."""

    def __init__(self, page, link, *, choose=random.choice):
        self.page, self.link, self.choose = page, link, choose
        self.root = link.partition("?")[0]
        self.answers = []

    def click(self, name):
        control = self.page.get_by_role("button", name=name, exact=True)
        control.or_(self.page.get_by_role("link", name=name, exact=True)).first.click()

    def fill_form(self):
        for group in self.page.locator("form fieldset").all():
            group.get_by_role("radio").first.check()
        for choice in self.page.locator("form select").all():
            choice.select_option(index=1)
        for text in self.page.locator("form textarea").all():
            text.fill("clips and the liver")

    def consent(self):
        self.page.goto(self.link)
        self.fill_form()
        self.page.get_by_role("checkbox").check()
        self.click("Agree and start")
        self.page.wait_for_selector("#begin")

    def begin(self):
        """From the phases to the first question."""
        self.page.click("#begin button")
        self.page.click("#start")
        return self.shown()

    def shown(self):
        """The id of the question, once its stimulus is on the screen."""
        stage = self.page.wait_for_selector("#quiz:not([hidden]) [data-state=shown]")
        return stage.get_attribute("data-question")

    def pick(self):
        """Fill in the round that is on the screen."""
        page, question = self.page, self.shown()
        given = _answer_to(page.inner_html("#answer"), question, self.choose, len(self.answers))
        named = {"phase": given.get("answer"), "confidence": given.get("confidence")}
        for key, value in (named | given.get("values", {})).items():
            box = page.locator(f"[data-prompt={key}]")
            if isinstance(value, list):
                self.place(box, POINT)
            elif value is not None:
                self.check(box.locator(f"[value={json.dumps(str(value), ensure_ascii=False)}]"))
        if page.get_attribute("#stage", "data-round") == "1":
            self.answers.append(given)
        elif not page.evaluate(_IS_PRACTICE):  # Whose second round is not sent.
            self.answers.append(given | {"second": True})

    def check(self, option):
        """The page ignores a touch just after it has scrolled by itself, so this may take two."""
        for _ in range(20):
            option.click()
            if option.is_checked():
                return
            self.page.wait_for_timeout(100)
        raise AssertionError("The option cannot be chosen.")

    def place(self, box, point):
        """Give the prompt in `box` this point, unless it has one from the first round."""
        self.hurry()
        self.page.wait_for_selector("#picture svg")
        if not box.locator("input").input_value():
            box.locator("legend").click()
            self.page.mouse.click(*self.page.evaluate(ON_SCREEN, point))

    def hurry(self):
        """A snippet must play to its end, which at its own pace would make tests long."""
        self.page.locator("video").evaluate_all("all => all.forEach(v => (v.playbackRate = 16))")

    def answer(self):
        """Answer the round that is on the screen."""
        self.pick()
        self.hurry()
        is_practice = self.page.inner_text("#next") == "Check"
        self.page.click("#next")
        if is_practice:
            self.page.click("#next")

    def feedback(self):
        self.page.wait_for_selector("#feedback")
        self.fill_form()
        self.page.click("#feedback > button")

    def finish(self):
        """Go on from wherever they are to the score."""
        due = "#begin, #start, #go-on, [data-state=shown], #feedback, #scores, #washout"
        while True:
            match self.page.locator(due).filter(visible=True).get_attribute("id"):
                case "begin":
                    self.begin()
                case "start" | "go-on" as button:
                    self.page.click(f"#{button}")
                case "stage":
                    self.answer()
                case "feedback":
                    self.feedback()
                case "scores" | "washout":
                    return self.answers


def take_survey_in_browser(page, link, **options):
    participant = BrowserParticipant(page, link, **options)
    participant.consent()
    return participant.finish()
