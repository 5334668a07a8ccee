"""Scripted participants: one that speaks HTTP, and one in Chromium.

`choose(phases)` picks each answer. Both return the answers given, in order, as dicts with
`question`, `answer` and `confidence`.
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
    def questions(self):
        plan = json.loads(re.search(r"data-plan='([^']*)'", self.page)[1])
        return [question["id"] for question in plan["questions"]]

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

    def answer(self, question, **changes):
        phases = [value for name, value in _inputs(self.page, "radio") if name == "phase" and value]
        confidence = len(self.answers) % 5 + 1
        given = {"question": question, "answer": self.choose(phases), "confidence": confidence}
        given |= changes
        reply = self.request("POST", f"{self.root}/answers", json={"response_ms": 1500} | given)
        if reply.status_code == 200:
            self.answers.append(given)
        return reply

    def answer_section(self, *, stimuli=True):
        for question in self.questions:
            if stimuli:
                assert self.stimulus(question).status_code == 200
            time.sleep(self.think_s)
            reply = self.answer(question)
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
        while self.step != "scores":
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
        question = self.shown()
        options = self.page.locator('[name=phase]:not([value=""])')
        phases = options.evaluate_all("inputs => inputs.map(input => input.value)")
        answer, confidence = self.choose(phases), len(self.answers) % 5 + 1
        options.nth(phases.index(answer)).check()
        self.page.check(f'[name=confidence][value="{confidence}"]')
        self.answers.append({"question": question, "answer": answer, "confidence": confidence})

    def answer(self):
        self.pick()
        # A snippet must play to its end, which at its own pace would make tests long.
        self.page.locator("video").evaluate_all("all => all.forEach(v => (v.playbackRate = 16))")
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
        due = "#begin, #start, #go-on, [data-state=shown], #feedback, #scores"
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
                case "scores":
                    return self.answers


def take_survey_in_browser(page, link, **options):
    participant = BrowserParticipant(page, link, **options)
    participant.consent()
    return participant.finish()
