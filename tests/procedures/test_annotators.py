"""Annotators' own timelines outlast imports, changes to the phases and a restore."""

import tomllib

from tests.exports.panels import records
from tests.support.commands import run
from tests.support.filmed import API, write_footage
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study


def test_every_annotator_is_kept_and_follows_the_phases(store, tmp_path):
    study, footage = add_study(store), write_footage(tmp_path / "footage", names=["op1"])

    def imported(**second_phase):
        lines = ["procedure,annotator,phase,start_s,end_s"]
        for name, phase in second_phase.items():
            lines += [f"op1,{name},Preparation,0,30", f"op1,{name},{phase},30,60"]
        (footage / "phases.csv").write_text("\n".join(lines))
        files = "--videos", footage, "--annotations", footage
        done = run(store, "import", "cholec80", *files, "--annotator", "x")
        return " ".join((done.stdout + done.stderr).split())

    def second_phases():
        rows = (r for r in records(store, study, "annotators") if float(r["start_s"]) == 30)
        return {r["annotator_name"]: r["label"] for r in rows}

    clipping = "Clipping and cutting"
    assert "y uses unknown labels" in imported(x=clipping, y="clips", z=clipping)
    assert second_phases() == {"x": clipping, "z": clipping}

    client = client_of(store)
    document = tomllib.loads(ok(client.get(f"{API}/file")).text)
    phase = next(phase for phase in document["phases"] if phase["name"] == clipping)
    phase |= {"name": "Dividing", "aliases": [clipping, "clips"]}
    ok(client.put(f"{API}/definition", json=document))
    assert second_phases() == dict.fromkeys("xyz", "Dividing")

    run(store, "backup", "--out", tmp_path / "backup.zip")
    assert "loses the annotations of z" in imported(x=clipping, y="Gallbladder dissection")
    assert second_phases() == {"x": "Dividing", "y": "Gallbladder dissection"}
    store.engine.dispose()
    run(store, "restore", "--replace", tmp_path / "backup.zip")
    assert second_phases() == dict.fromkeys("xyz", "Dividing")
