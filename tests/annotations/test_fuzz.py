"""Whatever the bytes, a reader gives sound spans or a message."""

import contextlib
import json
import random
from pathlib import Path

import pytest

from phasepanel.errors import UserError
from tests.annotations.reading import CASES, resolved, write
from tests.annotations.test_forms import ANVIL, BYPASS, ELAN, RESULT
from tests.annotations.test_table import CLEAN

SEEDS = [
    ("a.csv", CLEAN),
    ("a.csv", "rater;phase;start;duration\nx;A;0:10;5\ny;B;1:00:00;1,5\n"),
    ("a.txt", "Frame\tPhase\n0\tA\n25\tA\n50\tB\n75\tB\n"),
    ("a.txt", "v1,0,A\nv1,70,B\nv2,3,A\n"),
    ("a.json", BYPASS),
    ("a.json", json.dumps([{"data": {"v": "a.mp4"}, "annotations": [{"result": RESULT}]}])),
    ("a.eaf", ELAN.format('TIME_ORIGIN="5"')),
    ("a.anvil", ANVIL.format("")),
    ("a.txt", "".join(f"{frame:03} A b\n" for frame in range(300))),
    *(
        (f"a{Path(name).suffix}", (CASES / name).read_text())
        for name in (
            "boris-current-export/events.csv",
            "boris-several-media/events.csv",
            "via-export/via.csv",
            "cholect50-json/VID07.json",
            "label-studio-seconds/export.json",
            "timestamp-duration/op3.json",
        )
    ),
]
PIECES = [*"\"',;:\t\n\r .-019[]{}<>\0²٣é", "", "1e308", "null", "[]", "9" * 5000, "nan", "total"]
OPTIONS = [{}, {"fps": 25}, {"fps": 25, "majority": True}, {"tier": "phase"}, {"start_column": "2"}]


@pytest.mark.parametrize("rounds", [1500, pytest.param(20_000, marks=pytest.mark.acceptance)])
def test_mutated_files_give_a_timeline_or_a_message(tmp_path, rounds):
    stream = random.Random(rounds)
    read = 0
    for _ in range(rounds):
        name, text = stream.choice(SEEDS)
        for _ in range(stream.randint(1, 4)):
            at, other = stream.randrange(len(text) + 1), stream.randrange(len(text) + 1)
            piece = stream.choice([stream.choice(PIECES), text[other : other + 9]])
            text = text[:at] + piece + text[at + stream.choice([0, 1, 1, 6]) :]
        with contextlib.suppress(UserError):
            for found in resolved(write(tmp_path, text, name), **stream.choice(OPTIONS)).values():
                assert all(span.label and 0 <= span.start_s < span.end_s for span in found.written)
                read += 1
    assert read > rounds / 20
