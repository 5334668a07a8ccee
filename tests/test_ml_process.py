import os
import subprocess
import sys

import pytest

from phasepanel.errors import UserError
from phasepanel.jobs.attempts import SupersededError
from phasepanel.ml_process import perform
from phasepanel_spec.tasks import Embed, Recording, Trunk


def embedding(tmp_path, name, file=None):
    recording = Recording(frames=tmp_path / "frames.zip", features=tmp_path / "features")
    return Embed(trunk=Trunk(name=name, file=file), recordings=[recording])


def test_a_users_mistake_comes_back_as_its_message(tmp_path):
    with pytest.raises(UserError, match="no model called 'resnet5O'"):
        perform(embedding(tmp_path, "resnet5O"), lambda *_: None)


def test_a_crash_comes_back_with_the_processes_error_output(tmp_path):
    task = embedding(tmp_path, "any").model_copy(update={"task": "no such task"})
    with pytest.raises(RuntimeError, match="status 1") as raised:
        perform(task, lambda *_: None)

    assert "no such task" in raised.value.__notes__[0]


def test_a_cancel_is_noticed_while_the_process_is_silent(tmp_path, trunk_file):
    task = embedding(tmp_path, "test_resnet", trunk_file)
    os.mkfifo(task.recordings[0].frames)  # opening it waits for ever

    def cancelled(*_):
        raise SupersededError

    with pytest.raises(SupersededError):
        perform(task, cancelled)


@pytest.mark.skipif(not hasattr(os, "SCHED_IDLE"), reason="Linux only")
def test_threads_and_programs_of_the_training_process_give_way_to_all_else():
    code = """
import concurrent.futures, os, subprocess, sys
from phasepanel_spec.priority import run_when_idle
run_when_idle()
show = "import os; print(os.nice(0), os.sched_getscheduler(0), flush=True)"
concurrent.futures.ThreadPoolExecutor().submit(exec, show).result()
subprocess.run([sys.executable, "-S", "-c", show])
"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.splitlines() == [f"19 {os.SCHED_IDLE}"] * 2
