"""A served study and browser windows on it."""

import threading
from contextlib import contextmanager

import pytest
import uvicorn
from sqlalchemy import select

from phasepanel.studies.links import survey_path
from phasepanel.survey.models import Answer, Question, Response
from phasepanel.web.app import create_app
from phasepanel.web.server import listen
from tests.support.participants import BrowserParticipant, write_stimuli
from tests.support.services import wait_until
from tests.support.studies import add_study

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True},
    "laptop": {"viewport": {"width": 1440, "height": 720}},
}
on_a_phone = pytest.mark.parametrize("ward", ["phone"], indirect=True)
on_a_laptop = pytest.mark.parametrize("ward", ["laptop"], indirect=True)


@contextmanager
def serving(store):
    """The web application in a thread, which starts much sooner than the command."""
    listener = listen(host="127.0.0.1", port=0)
    server = uvicorn.Server(uvicorn.Config(create_app(store), log_level="error", ws="none"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


class Ward:
    def __init__(self, store, browser, url, screen):
        self.store, self.browser, self.url, self.screen = store, browser, url, screen
        self.devices, self.errors = [], []
        write_stimuli(store)

    def open_study(self, *, items=4, procedures=3, **changes):
        changes = {"preset": "rapn", "status": "open", "sampling": {"items": items}} | changes
        self.study = add_study(self.store, procedures=procedures, **changes)

    def visitor(self, device=None):
        if device is None:
            device = self.browser.new_context(**SCREENS[self.screen])
            device.on("weberror", lambda problem: self.errors.append(problem.error))
            device.on("console", self._note_violation)
            self.devices.append(device)
        return BrowserParticipant(device.new_page(), self.url + survey_path(self.study))

    def reader(self, *, script=None, **changes):
        """Someone at the first question of a new study. `script` runs before each page's own."""
        self.open_study(**changes)
        reader = self.visitor()
        if script:
            reader.page.add_init_script(script)
        reader.consent()
        reader.begin()
        return reader

    def _note_violation(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def responses(self, count):
        """The stored responses by question, once there are at least so many."""

        def stored():
            with self.store.read() as session:
                found = dict(
                    session.execute(select(Question.public_id, Response).join(Response)).all()
                )
            return len(found) >= count and found

        return wait_until(stored, what=f"{count} responses", seconds=30)

    def assert_stored(self, answers):
        stored = self.responses(len(answers))
        assert len({each["question"] for each in answers}) == len(answers)
        assert {question: self.answers_to(question) for question in stored} == {
            each["question"]: {"phase": each["answer"], "confidence": str(each["confidence"])}
            for each in answers
        }

    def answers_to(self, question):
        given = select(Answer.prompt, Answer.value).join(
            Question, Question.id == Answer.question_id
        )
        with self.store.read() as session:
            return dict(session.execute(given.where(Question.public_id == question)).all())
