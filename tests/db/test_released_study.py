"""A live study that an earlier release stored goes on under this one. See `pin_study.py`."""

import json
import re
import shutil
import sqlite3
import tarfile
import tomllib
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from tests.db import pin_study
from tests.db.pin_study import COHORTS, FORMATS, UNSEEN
from tests.support.installations import API, CONFIRMED, Installation

RELEASED = sorted(path.name.partition("-")[0] for path in FORMATS.glob("*-study.tar.xz"))

LABEL = "linear head on test_resnet from tiny-trunk.safetensors (frozen)"
# Where the release's texts differ because a fault was mended: a pattern, and what stands there now.
MENDED_TEXTS = [
    # The release called a run "resnet50" whatever its trunk, in labels, verdicts and notes.
    (r"resnet50 \(frozen\)", LABEL),
    (r"(?:, frozen recipe)?(: [\w ]+ (?:against|than|and)) resnet50\b", rf"\1 {LABEL}"),
    (r"\(resnet50: (run \w+), frozen\)", rf"({LABEL}: \1)"),
    # Its reasons called participants "readers".
    (r"Every reader and", "Every participant and"),
    (r"(least two|that several|on which|which earlier) readers", r"\1 participants"),
    (r"for people and models alike", "for participants and models alike"),
    (r"clustered by reader", "clustered by participant"),
    (r"rest on 10 answers or more", "rest on enough answers"),
    # Its departures from the plan were counts after a colon, and no sentences.
    (r"Participants excluded by a researcher: 1\.", "A researcher excluded 1 participant."),
    (r"Items withdrawn(, for [\w ]+): 1\.", r"1 item was withdrawn\1."),
    (r"Amendments that (added a mask, [\w ]+): 2\.", r"2 amendments \1."),
    (r"Labels corrected(, in [\w ]+): 1\.", r"1 label was corrected\1."),
]
# The methods have been rewritten. These words of the release's must still be among them.
FACTS = [
    "synthetic video",
    "7 phases",
    "central 90% of a phase segment",
    "3 items each",
    "one procedure at random",
    "2 s snippets",
    "condition and order are confounded",
    "frozen test_resnet trunk",
    "3 epochs",
    "t tests clustered by participant and by procedure (Bonferroni-corrected)",
    "out-of-fold prediction",
    "over 6 primary comparisons",
]
# Its verdicts stood beside an interval that could seem to contradict them. The findings are held.
REWORDED_VERDICTS = re.compile(
    r"texts/verdicts/|people_models/(rows/\d+/verdict|note|caption)$|tableS7_models_per_video/note"
    # Its tables' titles and notes had several names for one thing. Their rows are held.
    r"|/tables/\w+/(title|note)$"
    # Its columns `group_1` and so on now have their groups' names.
    r"|profiles/rows/\d+/group_\d$"
    # Its correlations' p values did not allow for shared procedures.
    r"|simulated/tables/tests_spearman/rows/\d+/p$"
)
# Its figures were redrawn, so their titles and captions say other things.
REDRAWN = re.compile(r"/figures/\w+/(title|caption)$")


def copy_to_postgresql(source, url, revision):
    """Into that release's schema, so that the upgrade runs on PostgreSQL too."""
    old = sa.create_engine(f"sqlite:///{source}", poolclass=sa.NullPool)
    new = sa.create_engine(url.replace("://", "+psycopg://", 1), poolclass=sa.NullPool)
    with old.connect() as reading, new.begin() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", "phasepanel_migrations:.")
        command.upgrade(config, revision)
        writing.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        (schema := sa.MetaData()).reflect(writing)
        for table in schema.sorted_tables:
            stored = sa.Table(table.name, sa.MetaData(), autoload_with=reading)
            for column in table.columns:
                if isinstance(column.type, sa.JSON):
                    column.type = sa.JSON(none_as_null=True)
            rows = reading.execute(sa.select(stored).order_by(*stored.primary_key)).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(sa.insert(table), [dict(row) for row in rows])
                if (key := table.autoincrement_column) is not None:
                    sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
                    writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))))


@pytest.fixture(scope="module", params=RELEASED)
def revision(request):
    return request.param


@pytest.fixture(scope="module")
def unpacked(revision, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FORMATS / f"{revision}-study.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def then(unpacked):
    outputs = (unpacked / "outputs.json").read_text()
    for pattern, mended in MENDED_TEXTS:
        outputs = re.sub(pattern, mended, outputs)
    return json.loads(outputs)


@pytest.fixture(params=["sqlite", "postgresql"])
def empty(request, then, tmp_path):
    """An installation that has never been opened, on each database in turn."""
    url = "" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    installation = Installation(tmp_path, database_url=url)
    installation.token = then["token"]
    return installation


@pytest.fixture
def released(empty, revision, unpacked, then):
    """The study as it was stored, but for the folder that its recordings lie in."""
    for folder in (empty.media, empty.recordings):
        shutil.copytree(unpacked / folder.name, folder)
    file = empty.media / "phasepanel.sqlite3"
    with closing(sqlite3.connect(file)) as database, database:
        moved = (then["folder"], str(empty.folder))
        database.execute("UPDATE recording_parts SET path = replace(path, ?, ?)", moved)
    if url := empty.environment["PHASEPANEL_DATABASE_URL"]:
        copy_to_postgresql(file, url, revision)
        file.unlink()
    return empty


def assert_same_exports(owner, then):
    """Later releases may add columns, and reword the codebook."""
    for cohort, tables in pin_study.exports(owner).items():
        for name, rows in tables.items():
            old = then["exports"][cohort][name]
            assert old, (cohort, name)
            if name == "codebook":
                was, now = ({(r["table"], r["column"], r["type"]) for r in t} for t in (old, rows))
                assert was <= now
            else:
                assert [{key: row[key] for key in old[0]} for row in rows] == old, (cohort, name)


def leaves(value, path=""):
    """Each value in a JSON document, by its path."""
    if not (value and isinstance(value, dict | list)):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        inner: leaf
        for key, child in children
        for inner, leaf in leaves(child, f"{path}/{key}".lstrip("/")).items()
    }


def roughly(value, **tolerance):
    return pytest.approx(value, **tolerance) if isinstance(value, float) else value


def assert_same_methods(old, results):
    """The release's facts are in the new text, and each of its numbers is among the new values."""
    new = " ".join(results["texts"]["methods"])
    counts = re.search(r"(\d+ [\w ]+ started and \d+ were analysed) \((.*?)\)", old).groups()
    assert [fact for fact in [*FACTS, *counts] if fact not in old or fact not in new] == []
    numbers = re.findall(r"(?<= )\d+(?:\.\d+)?(?=[% ,)]|\. )", old)
    values = results["values"]["methods"]
    known = {value["value"] * scale for value in values for scale in (1, value["format"]["scale"])}
    assert {*map(float, numbers)} <= known
    # What that release did not store is left to the authors, and what its folds noted is told.
    assert "[Authors: the recordings' resolution and frame rate; " in new
    assert "679 trained parameters" in new
    assert "PyTorch 2.14.1" in new
    assert "watched to its end" not in new


def assert_same_results(installation, then):
    """Later releases may add tables, columns and rows."""
    versions = [f"{cohort}/phasepanel" for cohort in COHORTS]
    was = leaves(then["results"])
    results = {cohort: pin_study.results(installation, cohort) for cohort in COHORTS}
    for cohort, found in results.items():
        assert_same_methods(then["results"][cohort]["texts"]["methods"][0], found)
    now = leaves(results)
    differences = {
        path: (value, now.get(path, "(missing)"))
        for path, value in was.items()
        if not REWORDED_VERDICTS.search(path) and "/texts/methods/" not in path
        if not REDRAWN.search(path)
        if now.get(path, ...) != roughly(value, rel=1e-6, abs=1e-9) and path not in versions
    }
    assert differences == {}


def assert_same_prediction(installation, then, recording):
    """Another processor rounds differently, so probabilities may differ a little."""

    def read(tables):
        return {path: number_or_text(cell) for path, cell in leaves(tables).items()}

    installation.environment["ATEN_CPU_CAPABILITY"] = "avx2"  # The release had no bfloat16.
    now = pin_study.prediction(installation, then["run"], recording)
    was = read(then["prediction"])
    assert read(now) == {path: roughly(cell, abs=2e-3) for path, cell in was.items()}


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def stimuli(owner):
    """The bytes of each stimulus that is in use."""
    return {
        path: owner.send("GET", path).content
        for item in owner.rows("/items")
        for path in (f"/items/{item['id']}/stimuli/{name}" for name in item["conditions"])
    }


def assert_half_way_reader_finishes(owner, then):
    (half_way,) = (p for p in then["exports"]["live"]["participants"] if p["status"] == "started")

    def own(rows):
        return [row for row in rows if row["participant_id"] == half_way["participant_id"]]

    earlier = [row["answer"] for row in own(then["exports"]["live"]["responses"])]
    later = [given["answer"] for given in owner.resume(then["codes"]["half_way"]).finish()]
    assert (len(earlier), len(later)) == (2, 4)
    assert [row["answer"] for row in own(owner.export("responses"))] == earlier + later
    (finished,) = own(owner.export("participants"))
    assert (finished["standing"], finished["protocol_hash"]) == ("analysed", then["protocol_hash"])


def assert_half_way_reader_is_served(owner, then):
    reader = owner.resume(then["codes"]["half_way"])
    assert {reader.stimulus(question).status_code for question in reader.questions} == {200}


def assert_flags_hold_back_only_new_readers(owner, then):
    """The server has screened the study unasked, and found the clock on its test cards."""
    waiting = owner.get("/screening")["waiting"]
    assert waiting
    assert all(one["flags"] and not one["unscreened"] for one in waiting)
    assert not owner.visitor().consent()
    assert_half_way_reader_is_served(owner, then)


def test_it_opens_with_the_same_exports_and_results(released, then):
    with released.serving(does_jobs=False) as owner:
        assert_same_exports(owner, then)
        assert pin_study.protocol_hash(owner) == then["protocol_hash"]
        assert not owner.get(f"/runs/{then['run']}")["outdated"]
        assert owner.sign_in("Test editor").client.get(API).status_code == 200
        assert owner.sign_in("Removed editor").client.get(API).status_code == 404
        assert_same_results(released, then)


def test_it_goes_on_and_nothing_is_made_again(released, unpacked, then):
    with released.serving(does_jobs=False) as owner:
        cut = stimuli(owner)
        assert len(cut) == 28
        assert owner.visitor().open(), "It goes on recruiting"
        assert_half_way_reader_is_served(owner, then)
    with released.serving() as owner:
        owner.wait_for_jobs()
        assert_flags_hold_back_only_new_readers(owner, then)
        assert {owner.get(f"/jobs/{job}")["status"] for job in then["queued"]} == {"done"}
        assert len(owner.rows("/items", procedure="op6")) == 3

        released.run("study", "update", released.study_file(tomllib.loads(then["study_file"])))
        assert owner.prepare() == []
        assert cut.items() <= stimuli(owner).items()
        assert not owner.get(f"/runs/{then['run']}")["outdated"]
        assert_half_way_reader_finishes(owner, then)
        owner.send("POST", "/flags/acceptance/all")
        assert pin_study.protocol_hash(owner) == then["protocol_hash"]
    assert_same_prediction(released, then, unpacked / UNSEEN)


def test_its_backup_restores_without_the_reader_who_withdrew_since(empty, unpacked, then):
    shutil.copytree(unpacked / "backup", empty.folder / "carried")
    empty.run("restore", empty.folder / "carried/backup.zip")
    with empty.serving(does_jobs=False) as owner:
        assert_same_exports(owner, then)
        assert len(stimuli(owner)) == 28
        # Its readers need not wait for the screening.
        owner.send("PUT", "/status", {"status": "open", **CONFIRMED})
        assert pin_study.protocol_hash(owner) == then["protocol_hash"]
        assert_half_way_reader_finishes(owner, then)
