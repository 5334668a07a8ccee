import os
import signal

import numpy as np
import pytest

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.sections import asked
from phasepanel.runs.asking.function import _call
from phasepanel.runs.asking.replying import RefusedError
from phasepanel.runs.asking.wording import Wording
from phasepanel.studies.service import get_study
from tests.reports.reading import printed
from tests.runs.asking.site import ITEMS
from tests.support.commands import PHASEPANEL, environment, run
from tests.support.model_server import hangs
from tests.support.services import Process, wait_until

ASK = ("runs", "ask", "cholec80", "--name", "mine")
FUNCTIONS = "tests.runs.asking.functions"


def test_a_server_on_this_machine_needs_no_setting(filmed, server):
    command = (*ASK, "--url", f"{server.url}/", "--model", "tiny", "--frames", "2")
    assert "Which phase is this?" in run(filmed, *command, "--estimate").stdout
    assert server.seen == []
    done = run(filmed, *command)
    assert done.stderr.startswith("This makes 16 requests to tiny")
    assert done.stdout.count("50.0% of 8") == 2
    assert not any("Authorization" in seen.headers for seen in server.seen)
    assert "no request is made" in run(filmed, *command).stderr
    assert len(server.seen) == 2 * ITEMS

    with filmed.read() as session:
        data = StudyData(Scope.of(session, get_study(session, slug="cholec80")))
        methods, replies, prompts = asked.blocks(data)
    assert "tiny (reported by the server as scripted-1)" in printed([methods])
    assert "up to 2 evenly spaced frames" in printed([methods])
    assert [row["answered"] for row in replies.rows] == [ITEMS, ITEMS]
    assert [row["text"] for row in prompts.rows] == [server.seen[0].text, server.seen[-1].text]


def test_a_function_gets_pictures_and_may_abstain_but_its_error_is_no_answer(filmed):
    listed = run(filmed, *ASK, "--python", f"{FUNCTIONS}:first_option", "--frames", "2").stdout
    assert "50.0% of 8" in listed
    assert "0.0% of 8, 8 without an answer" in listed

    broken = (*ASK[:-1], "other", "--python", f"{FUNCTIONS}:breaks_after_three")
    assert "MemoryError: no room" in run(filmed, *broken, fails=True).stderr
    assert "stopped, 3 replies" in run(filmed, "runs", "list", "cholec80").stdout


def test_a_function_may_give_a_scales_step_as_numpy_does():
    def said(reply):
        return _call(lambda *_: reply, [], Wording("", {}, None)).text

    assert said(np.int64(3)) == said(3) == "3"
    with pytest.raises(RefusedError, match="returned a bool"):
        said(True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--url", "http://127.0.0.1:1/v1"), "Give --url with --model"),
        (("--python", "no_such_module:answer"), "Cannot import"),
        (("--python", f"{FUNCTIONS}:first_option", "--frames", "1"), "--frames"),
    ],
)
def test_wrong_options_are_explained(filmed, options, message):
    assert message in run(filmed, *ASK, *options, fails=True).stderr


@pytest.mark.acceptance
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_command_that_is_stopped_goes_on_at_once(filmed, server, tmp_path, ending):
    server.script = lambda number, _: "Preparation" if number <= 3 else hangs
    command = (*ASK, "--url", server.url, "--model", "tiny", "--condition", "frame")
    with Process([*PHASEPANEL, *command], log=tmp_path / "log", env=environment(filmed)) as first:
        wait_until(lambda: len(server.seen) == 7, what="four requests that hang")
        os.kill(first.process.pid, ending)
        first.process.wait(10)
    server.script, server.seen = lambda *_: "Preparation", []
    assert "50.0% of 8" in run(filmed, *command).stdout
    assert len(server.seen) == ITEMS - 3
