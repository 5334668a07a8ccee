"""The survey's benchmarks run in their tiny form."""

import subprocess
import sys

import pytest


@pytest.mark.acceptance
@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "last_row"),
    [
        ("waits", "Delete another study, PostgreSQL"),
        ("crowd", "20 participants while a model trains"),
        ("phone", "Phone, next snippet"),
        ("cutting", "Cut an item"),
        ("media", "Redraw an item"),
    ],
)
def test_a_benchmark_runs_to_its_last_row(name, last_row):
    command = [sys.executable, "-m", f"benchmarks.{name}", "--tiny"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith(last_row)
