"""`python -m tests.db.pin_study` stores a live study as this release keeps it, for later releases.

The video is synthetic and the participants are scripted. The study is made in /srv/phasepanel, or
in the folder given, whose path stays in the database. A released study's file never changes.

    media/, recordings/   the installation, on SQLite
    backup/               a backup from before a reader withdrew, and the record of withdrawals
    unseen.mkv            a recording for `predict`
    outputs.json          what this release gave for the study, and its readers' private codes
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from tests.ml.trunks import TINY_TRUNK, write_tiny_trunk
from tests.support.installations import (
    SLUG,
    Installation,
    table,
    write_annotations,
    write_card,
)

FORMATS = Path(__file__).with_name("formats")
UNSEEN = "unseen.mkv"
COHORTS = ("live", "simulated")
TABLES = (
    *("items", "responses", "predictions", "participants", "feedback"),
    *("procedures", "segments", "runs", "confusions", "codebook"),
)
TIMELINE = [
    ("Preparation", 0, 20),
    ("Clipping and cutting", 20, 40),
    ("Gallbladder packaging", 40, 60),
]
OUT_OF_BODY = [*TIMELINE[:2], ("out of body", 40, 45), ("Gallbladder packaging", 45, 60)]


def exports(owner):
    return {cohort: {name: owner.export(name, cohort) for name in TABLES} for cohort in COHORTS}


def results(installation, cohort):
    folder = installation.folder / f"report-{cohort}"
    installation.run("report", SLUG, "--cohort", cohort, "--out", folder)
    return json.loads((folder / "results.json").read_text())


def prediction(installation, run_id, recording):
    """The tables that `predict` writes, by file name."""
    folder = installation.folder / "predicted"
    installation.run("predict", run_id, recording, "--out", folder)
    return {path.name: table(path.read_text()) for path in sorted(folder.glob("*.csv"))}


def protocol_hash(owner):
    """The hash that a new participant's consent form carries."""
    return owner.visitor().open()["protocol"]


def _write_trunk(folder):
    """Each random tensor keeps only its signs and its scale, so that the file compresses well."""
    from safetensors.torch import load, save_file

    path = write_tiny_trunk(folder)
    tensors = load(path.read_bytes())
    save_file({k: v.sign() * v.std() if v.dim() > 1 else v for k, v in tensors.items()}, path)
    return path.name


def _write_unseen(folder):
    """Lossless RGB at the model's size, since FFmpeg's versions scale and convert differently."""
    card = "testsrc2=size=160x90:rate=1:duration=12,hue=h=t*30,scale=32:32,setsar=1"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", card, "-c:v", "libx264rgb", "-qp", "0"]
    subprocess.run([*command, folder / UNSEEN], check=True)
    return folder / UNSEEN


def _add_recordings(installation, owner, *, count):
    spans = {f"op{n}": OUT_OF_BODY if n == 2 else TIMELINE for n in range(1, count + 1)}
    for number, name in enumerate(spans):
        if not (path := installation.recordings / f"{name}.mp4").exists():
            write_card(path, hue=number * 50, size="96x54", rate=2)
    write_annotations(installation.recordings / "phases.csv", spans)
    owner.import_recordings()


def _create(installation):
    document = installation.template()
    installation.media.mkdir(exist_ok=True)
    document["sampling"] |= {"items": 3, "spacing_s": 5}
    document["conditions"][1] |= {"length_s": 2, "model": "resnet50"}
    document["design"] |= {"readers_per_procedure": 2, "further_readers": True}
    document["training"] |= {
        "recipe": "frozen",
        "trunk": TINY_TRUNK,
        "trunk_file": _write_trunk(installation.media),
        "image_size": 32,
        "folds": 2,
        "epochs": 3,
    }
    installation.run("study", "create", installation.study_file(document))


def _recruit(owner):
    """Return the private codes of the readers, by what becomes of them."""
    professions = ["Consultant", "Medical Student", "Resident"]
    codes = {}
    for number, name in enumerate(["excluded", "withdrawn", *(f"finished{n}" for n in range(6))]):
        reader = owner.reader(profession=professions[number % 3])
        codes[name] = reader.code
        reader.finish()
    reader = owner.reader(profession="Fellow")
    codes["half_way"] = reader.code
    reader.begin()
    for question in reader.questions[:2]:
        reader.stimulus(question).raise_for_status()
        reader.answer(question).raise_for_status()
    return codes


def _amend(owner):
    reason = {"reason": "Synthetic amendment"}
    first, *_, half_way = owner.export("participants")
    owner.send("PUT", f"/participants/{first['participant_id']}/exclusion", reason)
    shown = {row["procedure"] for row in owner.export("responses")} - {half_way["procedure"]}
    corrected, withdrawn = (owner.rows("/items", procedure=name)[0] for name in sorted(shown)[:2])
    owner.send(
        "PUT", f"/items/{corrected['id']}/label", {"phase": "Gallbladder dissection"} | reason
    )
    owner.send("POST", f"/items/{withdrawn['id']}/withdrawal", reason)
    corner = {"x": 0.0, "y": 0.0, "width": 0.25, "height": 0.25}
    bar = {"x": 0.0, "y": 0.9, "width": 1.0, "height": 0.1}
    path = f"/procedures/{half_way['procedure']}/masks"
    owner.work(path, {"masks": [corner]} | reason)
    owner.work(path, {"masks": [bar], "all_procedures": True} | reason)


def _run_study(installation):
    """Return the readers' private codes and the id of the trained run."""
    with installation.serving() as owner:
        _add_recordings(installation, owner, count=5)
        owner.prepare()
        owner.work(f"/items/{owner.rows('/items')[0]['id']}/redraw")
        owner.open_study()
        codes = _recruit(owner)
        _amend(owner)
        preview = owner.invite("Test editor", "editor").preview()
        preview.stimulus(preview.questions[0]).raise_for_status()
        codes["preview"] = preview.client.cookies["participant"]
        owner.invite("Removed editor", "editor")
        owner.send("DELETE", owner.member_path("Removed editor"))
        _add_recordings(installation, owner, count=6)  # op6 is left for a queued job to cut.
        owner.work("/runs", {"models": ["resnet50"]})
        (run,) = owner.rows("/runs")
        installation.run("simulate", SLUG, "--participants", 12, "--dropout", 0.2, "--seed", 7)
    return codes, run["id"]


def _leave_work_undone(installation, owner, codes):
    """Queue jobs, take the backup, and then let a reader withdraw."""
    owner.send(
        "POST", "/imports", {"videos_folder": ".", "annotations_folder": ".", "dry_run": True}
    )
    owner.send("POST", "/preparation", {"cut_only": True})
    owner.send("POST", "/runs", {"models": ["resnet50"], "fractions": [0.5]})
    owner.send("POST", "/report")
    (folder := installation.folder / "backup").mkdir()
    installation.run("backup", "--out", folder / "backup.zip")
    owner.visitor().visit("/withdraw", "POST", data={"private_code": codes["withdrawn"]})
    shutil.copy(installation.media / "withdrawals.txt", folder)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def pin(folder):
    installation = Installation(folder)
    _create(installation)
    codes, run_id = _run_study(installation)
    with installation.serving(does_jobs=False) as owner:
        _leave_work_undone(installation, owner, codes)
        outputs = {
            "folder": str(folder),
            "codes": codes,
            "token": installation.token,
            "run": run_id,
            "queued": [job["id"] for job in owner.rows("/jobs", status="queued")],
            "study_file": owner.send("GET", "/file").text,
            "protocol_hash": protocol_hash(owner),
            "exports": exports(owner),
            "results": {cohort: results(installation, cohort) for cohort in COHORTS},
            "prediction": prediction(installation, run_id, _write_unseen(folder)),
        }
    (folder / "outputs.json").write_text(json.dumps(outputs, indent=1))
    # Closing the last connection folds the write-ahead log into the file.
    with closing(sqlite3.connect(installation.media / "phasepanel.sqlite3")) as database:
        (revision,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
    with tarfile.open(FORMATS / f"{revision}-study.tar.xz", "x:xz") as archive:
        for name in ("media", "recordings", "backup", UNSEEN, "outputs.json"):
            archive.add(folder / name, name, filter=_anonymous)


if __name__ == "__main__":
    scratch = Path(sys.argv[1] if sys.argv[1:] else "/srv/phasepanel").resolve()
    scratch.mkdir()
    try:
        pin(scratch)
    finally:
        shutil.rmtree(scratch)
