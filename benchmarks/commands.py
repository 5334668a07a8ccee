"""Every command, on a small study and on one of ten times the paper's size.

    python -m benchmarks.commands

Both studies have simulated participants, 16 runs and no video. Commands that read video are timed
once, on four synthetic minutes with a tiny trunk. `make bench` leaves those out, and shows only the
slowest of the others. `runs replicate` needs Cholec80, and `worker` a broker: neither is timed.
"""

import argparse
import re
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import select, update

from benchmarks.measuring import PAPER_PROCEDURES, Row, parser_for, run, timed
from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.exports.service import FORMATS
from phasepanel.items.models import Item
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.runs.inputs import sources_of
from phasepanel.runs.models import Run
from phasepanel.settings import Settings
from phasepanel.studies.file import study_file_text
from tests.exports.panels import add_readers, add_run
from tests.ml.trunks import write_tiny_trunk
from tests.support.commands import PHASEPANEL, Server, environment
from tests.support.filmed import tiny_training, write_footage
from tests.support.participants import write_stimuli
from tests.support.studies import add_study, definition

# Procedures and participants.
SMALL, LARGE = (10, 8), (10 * PAPER_PROCEDURES, 1000)
SLOWEST = 6

# RUN, ITEM and JOB stand for the newest one's id.
ON_A_STUDY = [
    "study list",
    *(f"study {command} rapn" for command in ("show", "protocol", "languages", "new-link")),
    "annotations spans.csv",
    "score --truth spans.csv --predictions spans.csv",
    "procedures list rapn",
    "procedures attributes rapn centres.csv",
    "items pool rapn",
    "items review rapn",
    "items list rapn",
    "screen rapn",
    "restrictions list rapn",
    "items timeline rapn case000 --out timeline.svg",
    "runs list rapn",
    "runs show RUN",
    "runs choose rapn",
    "runs choose rapn tecno --off frame",
    "runs ask rapn --name asked --python tests.runs.asking.functions:first_option --estimate",
    "runs features rapn features --trunk own",
    "runs delete-features rapn --trunk own --yes",
    "runs import rapn spans.csv --name own",
    "runs delete RUN --yes",
    *(f"export rapn responses --format {name} --out table.{name}" for name in FORMATS),
    "export rapn predictions",
    "export rapn trials --out trials.csv",
    "compare trials.csv",
    "recruitment rapn",
    "invite rapn --count 1000",
    "links list rapn",
    "links sheet rapn --out links.html",
    "archive rapn --out archive.zip",
    "archive rapn --public --out public.zip",
    "report rapn --out report",
    "power rapn",
    "simulate rapn --participants 20",
    "qr rapn --out link.png",
    "jobs list rapn",
    "sign-in",
    "token",
    "backup --out backup.zip",
    "restore backup.zip --replace",
    *(f"study {command} rapn" for command in ("pause", "open", "close")),
    "study update study.toml",
    "study delete rapn --yes",
]
ON_VIDEO = [
    "study template cholec80",
    "study create study.toml",
    "import cholec80 --videos footage --annotations footage/phases.csv",
    "procedures picture cholec80 op1 --out picture.jpg",
    "procedures crop cholec80 op1 none",
    "procedures masks cholec80 op1 none",
    "procedures remove cholec80 op4",
    "prepare cholec80",
    "screen cholec80 --accept-all",
    "items redraw cholec80 ITEM",
    "items leave-out cholec80 op1 0 1",
    "train cholec80 --model resnet50",
    "runs export-features cholec80 features",
    "predict RUN footage/op4.mp4",
    *(f"jobs {command} JOB" for command in ("log", "cancel", "retry")),
    "screen cholec80 --accept-all",
    "study pilot cholec80 --confirm",
    "doctor",
    "demo --no-serve",
]
# They are timed although they end in a message: the job is finished, and no backup has been made.
MAY_REFUSE = ("jobs cancel JOB", "jobs retry JOB", "doctor")


def seconds_for(store: Store, line: str) -> float:
    words = line.split()
    with store.read() as session:
        for word, table in (("RUN", Run), ("ITEM", Item), ("JOB", Job)):
            if word in words:
                newest = select(table.public_id).order_by(table.id.desc())
                words[words.index(word)] = session.scalar(newest)
    store.engine.dispose()  # A restore needs the database to itself.

    def command() -> None:
        # `runs ask` is given a function of the tests.
        env = environment(store) | {"PYTHONPATH": str(Path(__file__).parents[1])}
        options = {"cwd": store.media_dir.parent, "env": env, "capture_output": True}
        done = subprocess.run([*PHASEPANEL, *words], **options)
        assert done.returncode == 0 or line in MAY_REFUSE, (line, done.stderr)

    return timed(command)


def new_store(folder: Path) -> Store:
    embedded = {"database_url": None, "broker_url": None}
    # Only printed, never opened: `qr` refuses a link to this machine.
    return open_store(
        Settings(media_dir=folder / "media", public_url="https://example.org", **embedded)
    )


def installation(folder: Path, procedures: int, participants: int) -> Store:
    store = new_store(folder)
    design = {"further_readers": True}
    study = add_study(store, procedures=procedures, preset="rapn", status="open", design=design)
    write_stimuli(store)
    add_readers(store, study, participants)
    for model in ("resnet50", "lstm10", "lstm60", "tecno"):
        for fraction in (0.25, 0.5, 0.75, 1.0):
            add_run(store, study, model, fraction=fraction)
    with store.write() as session:
        session.execute(
            update(Item).values(sharpness=Item.id % 97 + 1, brightness=0.4, flatness=0.1)
        )
        columns = select(Procedure.name, Segment.label, Segment.start_s, Segment.end_s)
        spans = ['{},"{}",{},{}'.format(*row) for row in session.execute(columns.join(Segment))]
        centres = [f"{name},{name[-1]}" for name in session.scalars(select(Procedure.name))]
        (folder / "features").mkdir()
        for name, source in sources_of(session, study=study).items():
            np.save(
                folder / "features" / name,
                np.random.default_rng(source.procedure_id).random(
                    (source.recording.seconds, 16), np.float32
                ),
            )
    (folder / "spans.csv").write_text("\n".join(["procedure,phase,start_s,end_s", *spans]))
    (folder / "centres.csv").write_text("\n".join(["procedure,centre", *centres]))
    (folder / "study.toml").write_text(study_file_text(study.definition))
    return store


def on_both_studies(options: argparse.Namespace, folder: Path) -> Iterator[tuple[float, Row]]:
    """With the seconds taken on the large study."""
    small = installation(folder / "small", *SMALL)
    large = installation(folder / "large", *(SMALL if options.tiny else LARGE))
    for line in ON_A_STUDY:
        small_s, large_s = seconds_for(small, line), seconds_for(large, line)
        note = f"at ten times the paper's size; {small_s:.1f} s on a small study"
        yield large_s, Row(_short(line), f"{large_s:.1f} s", note=note)


def help_row() -> Row:
    command = [*PHASEPANEL, "--help"]
    runs = [timed(subprocess.run, command, check=True, capture_output=True) for _ in range(5)]
    return Row("phasepanel --help", f"{statistics.median(runs):.2f} s", note="median of 5")


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    yield help_row()
    found = sorted(on_both_studies(options, folder), reverse=True)
    yield from (row for _, row in found[:SLOWEST])
    yield Row(f"The other {len(found) - SLOWEST} commands, at most", found[SLOWEST][1].ours)


def measure_each(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    yield help_row()
    yield from (row for _, row in on_both_studies(options, folder))
    store = new_store(folder)
    write_footage(folder / "footage")
    training = tiny_training(write_tiny_trunk(folder)) | {"folds": 2}
    filmed = definition(sampling={"items": 2, "spacing_s": 5}, training=training)
    (folder / "study.toml").write_text(study_file_text(filmed))
    for line in ON_VIDEO:
        yield Row(_short(line), f"{seconds_for(store, line):.1f} s")
    server = Server(store)
    listening_s = timed(server.start)
    server.kill()
    yield Row("phasepanel serve", f"{listening_s:.1f} s", note="until it listens")


def _short(line: str) -> str:
    """Without the study and the files."""
    return "phasepanel " + re.sub(
        r" (rapn|cholec80|(--\w+ )?\S*(\.\w+|footage)|--out \w+)", "", line
    )


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure_each)
