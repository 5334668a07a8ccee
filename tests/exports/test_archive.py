import io
from zipfile import ZipFile

import pandas as pd
import pytest
from sqlalchemy import update

from phasepanel.exports.archive import write_archive
from phasepanel.exports.service import TABLES
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort
from phasepanel.survey.models import Participant
from tests.exports.panels import add_readers, add_run
from tests.support.commands import run
from tests.support.studies import add_study, definition


def archived(store, study, *, public):
    out = io.BytesIO()
    with store.read() as session:
        write_archive(session, study=study, cohort=Cohort.LIVE, public=public, out=out)
    with ZipFile(out) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def frame(files, table):
    return pd.read_csv(io.StringIO(files[f"{table}.csv"]))


def filled(store, readers):
    own = {"key": "hospital", "label": "Hospital"}
    profile = [*(q.model_dump() for q in definition().profile), own]
    study = add_study(store, procedures=12, profile=profile, texts={"contact": "Ward 9"})
    add_readers(store, study, readers)
    add_run(store, study, "resnet50")
    return study


def test_the_public_form_holds_nothing_that_identifies(store):
    study = filled(store, 8)
    with store.write() as session:
        session.execute(update(Procedure).values(attributes={"surgeon": "Surgeon A"}))
        session.execute(update(Participant).values(excluded_reason="Knows the patient"))
    full, public = (archived(store, study, public=public) for public in (False, True))
    secrets = ["case0", "Surgeon A", "Knows the", "smoke plume", "+00:00", "stimuli/", "Ward 9"]
    secrets += [",Text", *frame(full, "participants").participant_id]
    for secret in secrets:
        assert secret in "".join(full.values())
        assert secret not in "".join(public.values())
    # Both are worked out from procedures' names, and would confirm a guess at one.
    assert "timestamp_s" not in frame(public, "items")
    assert "protocol_hash" not in frame(public, "participants")
    assert set(public) == {"README.txt", "study.json", *(f"{table}.csv" for table in TABLES)}
    assert frame(public, "participants").participant_id.is_monotonic_increasing


def test_the_public_form_gives_the_same_comparison(store):
    study = filled(store, 40)

    def lead_by_group(files):
        keys = ["item_id", "procedure"]
        pairs = frame(files, "responses").merge(frame(files, "predictions"), on=keys)
        pairs = pairs.query("analysed == 1 and condition == 'frame'")
        assert len(pairs) == 40 * 17
        return (pairs.correct_x - pairs.correct_y).groupby(pairs.group).mean().to_dict()

    full, public = (lead_by_group(archived(store, study, public=p)) for p in (False, True))
    assert public == pytest.approx(full)


@pytest.mark.parametrize("readers", [6, 11, 60])
def test_no_public_profile_is_shared_by_fewer_than_five(store, readers):
    files = archived(store, filled(store, readers), public=True)
    people = frame(files, "participants")
    assert people.groupby(["group", "profession", "expertise", "cases"]).size().min() >= 5
    assert set(frame(files, "responses").group) == set(people.group)
    trials = frame(files, "trials").query("kind == 'person' and condition == 'frame'")
    assert set(trials.group) == set(people.group)
    assert trials.reader.is_monotonic_increasing


def test_the_command(store, tmp_path):
    result = run(store, "archive", add_study(store).slug, "--out", tmp_path / "data.zip")
    assert "not fit to publish" in result.stderr
    assert "codebook.csv" in ZipFile(tmp_path / "data.zip").namelist()
