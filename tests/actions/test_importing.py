import shutil
from fractions import Fraction

import numpy as np
import pytest
from sqlalchemy import select

from phasepanel.actions.change import Caller
from phasepanel.actions.importing import apply_import, import_recordings, plan_import, preview
from phasepanel.actions.pictures import add_masks, lift_own_masks, set_crop
from phasepanel.actions.procedures import remove_procedure
from phasepanel.annotations.options import ReadOptions
from phasepanel.cli.advice import with_advice
from phasepanel.errors import UserError
from phasepanel.items.models import Item
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures, parse_rect, recording_of, timeline_of
from phasepanel.survey.models import Assignment, Participant
from phasepanel.timeline import Span
from tests.support.commands import run
from tests.support.studies import add_study, definition
from tests.video.clips import from_pictures, numbered

HEADER = "video,phase,start,end\n"
SAMPLING = {"items": 2, "spacing_s": 2}


def labels(name, change=20, end=40):
    return f"{name},preparation,0,{change}\n{name},ClippingCutting,{change},{end}\n"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for number in range(3):
        numbered(folder / f"{number}.mp4", frames=80, fps="2", first=100 * number)
    return folder


class Site:
    """A study, and a folder with the videos a and b and their annotations."""

    def __init__(self, store, folder, clips):
        self.store, self.study = store, add_study(store, sampling=SAMPLING)
        self.videos, self.table, self.clips = folder / "videos", folder / "labels.csv", clips
        self.add("a.mp4", 0)
        self.add("b.mp4", 1)
        self.annotate(labels("a") + labels("b"))

    def add(self, name, clip):
        (self.videos / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.clips / f"{clip}.mp4", self.videos / name)

    def annotate(self, rows):
        self.table.write_text(HEADER + rows)

    def plan(self, **more):
        where = {"videos": self.videos, "annotations": self.table}
        return plan_import(self.store, study_id=self.study.id, **where, **more)

    def apply(self, plan=None, **more):
        return apply_import(self.store, study_id=self.study.id, plan=plan or self.plan(**more))

    def stored(self):
        with self.store.read() as session:
            return {p.name: p for p in list_procedures(session, study=self.study)}

    def show(self, name):
        procedure_id = self.stored()[name].id
        with self.store.write() as session:
            session.get_one(Procedure, procedure_id).shown = True


@pytest.fixture
def site(store, tmp_path, clips):
    return Site(store, tmp_path, clips)


def test_import_can_be_repeated(each_store, tmp_path, clips):
    site = Site(each_store, tmp_path, clips)
    assert site.apply().added == ["a", "b"]
    assert site.apply().unchanged == ["a", "b"]

    site.annotate(labels("a", change=25, end=41.5) + labels("b") + "b,Out of body,1,2")
    assert site.apply().updated == ["a", "b"]
    assert timeline_of(site.stored()["a"]).segments == (
        Span("Preparation", 0, 25),
        Span("Clipping and cutting", 25, 40),
    )
    assert timeline_of(site.stored()["b"]).excluded == (Span("out of body", 1, 2),)

    before = {name: procedure.parts[0].hash for name, procedure in site.stored().items()}
    site.videos = site.videos.rename(tmp_path / "moved")
    site.add("b.mp4", 2)
    assert [p.changes for p in site.plan().procedures] == [("location",), ("recording",)]
    site.apply()
    a, b = (procedure.parts[0] for procedure in site.stored().values())
    assert (a.path, a.hash) == (str(site.videos / "a.mp4"), before["a"])
    assert b.hash != before["b"]


def test_unchanged_files_are_not_hashed_again(site, monkeypatch):
    site.apply()
    monkeypatch.delattr("phasepanel.procedures.sources.file_hash")
    assert site.apply().unchanged == ["a", "b"]


def test_a_folder_of_parts_is_one_procedure(site):
    shutil.rmtree(site.videos)
    for name, clip in (("take10", 0), ("take9", 1)):
        site.add(f"north/op 7/{name}.mp4", clip)
    site.add("north/other.mp4", 2)
    site.annotate(labels("OP07", end=80) + labels("absent"))
    plan = site.plan()
    assert plan.findings.warnings == [
        "Annotations without a video: absent.",
        "Videos without annotations: other.",
    ]
    site.apply(plan)
    recording = recording_of(site.stored()["op 7"], site.study.definition)
    assert [part.path.stem for part in recording.parts] == ["take9", "take10"]
    assert recording.duration_s == 80


def test_frames_use_the_videos_rate_and_the_last_change_runs_to_its_end(site):
    site.add("case_269.mp4", 2)
    site.table.write_text("VideoID;FrameNo;Phase\n269;4;Preparation\n269;76;ClippingCutting")
    assert "--video-pattern" in site.plan().findings.problems[0]
    site.apply(options=ReadOptions(video_pattern="case_{id}"))
    spans = timeline_of(site.stored()["case_269"]).segments
    assert [(span.start_s, span.end_s) for span in spans] == [(2, 38), (38, 40)]


def test_all_problems_stop_the_import_together(site):
    site.annotate(labels("a", end=80) + labels("b") + "b,Preperation,1,2\nb,x,y,z")
    with pytest.raises(UserError) as caught:
        site.apply()
    for words in ("row 3: the labels of a reach 80.0 s", "row 6: unknown label", "row 7: 'y'"):
        assert words in str(caught.value)
    assert [(u.label, u.nearest) for u in site.plan().unknown_labels] == [
        ("Preperation", "Preparation")
    ]
    assert site.stored() == {}


def test_two_videos_of_one_name_stop_the_import(site):
    site.add("old/a.mp4", 2)
    assert "are both called a" in site.plan().findings.problems[0]


def test_a_corrupt_video_costs_its_own_procedure(site):
    (site.videos / "a.mp4").write_bytes(b"not a video")
    with pytest.raises(UserError, match=r"- a: .*a\.mp4"):
        import_recordings(
            site.store, study_id=site.study.id, videos=site.videos, annotations=site.table
        )
    assert list(site.stored()) == ["b"]


@pytest.mark.parametrize("when", ["together", "later", "meanwhile"])
def test_rule_5_a_recording_under_a_second_name_is_refused(site, when):
    if when == "later":
        site.apply()
    site.add("c.mp4", 0)
    site.annotate(labels("a") + labels("c") if when == "together" else labels("c"))
    plan = site.plan()
    assert ("c" in plan.failures) == (when != "meanwhile")
    if when == "meanwhile":
        site.annotate(labels("a"))
        site.apply()
    assert "same bytes as a file of a" in site.apply(plan).failures["c"]
    assert "c" not in site.stored()


def test_rule_7_a_shown_procedure_does_not_change(site):
    site.apply()
    before = timeline_of(site.stored()["a"])
    site.annotate(labels("a", change=25) + labels("b", change=25))
    plan = site.plan()
    site.show("a")
    outcome = site.apply(plan)
    assert "labels cannot change" in outcome.failures["a"]
    assert outcome.updated == ["b"]
    assert timeline_of(site.stored()["a"]) == before

    site.annotate(labels("a"))
    site.add("a.mp4", 2)
    assert "recording cannot change" in site.plan().failures["a"]
    for change, value in (
        (set_crop, {"crop": None}),
        (add_masks, {"masks": [parse_rect("0,0,1,0.1")]}),
        (lift_own_masks, {}),
        (remove_procedure, {}),
    ):
        with pytest.raises(UserError, match="live participant"):
            change(Caller(site.store, site.study.id), "a", **value)


def test_the_crop_is_found_once_and_a_correction_is_kept(site):
    pictures = np.zeros((40, 64, 128, 3))
    pictures[:, :, 32:96] = np.random.default_rng(1).integers(80, 255, (40, 64, 64, 3))
    from_pictures(site.videos / "a.mp4", list(pictures))
    site.apply()
    assert site.stored()["a"].crop == pytest.approx([0.25, 0, 0.5, 1], abs=0.07)
    assert recording_of(site.stored()["a"], definition(picture={"eye": "left"})).crop is None
    set_crop(Caller(site.store, site.study.id), "a", parse_rect("0,0,0.5,0.5"))
    site.annotate(labels("a", change=25))
    site.apply()
    assert site.stored()["a"].crop == [0, 0, 0.5, 0.5]


def test_attributes(site, tmp_path):
    table = tmp_path / "attributes.csv"
    table.write_text("Our cases\nCase;Surgeon ID;Centre\nA.mp4;Dr X;1\nb;dr x;\nz;Y;2\n")
    plan = site.plan(attributes=table)
    assert "'z' (row 5)" in plan.findings.warnings[0]
    site.apply(plan)
    assert [procedure.attributes for procedure in site.stored().values()] == [
        {"surgeon_id": "Dr X", "centre": "1"},
        {"surgeon_id": "Dr X"},
    ]
    table.write_text("case,centre\na,1\na,2\n")
    assert "row 3" in site.plan(attributes=table).findings.problems[0]


def test_too_many_procedures_or_hours_are_refused(site, monkeypatch):
    monkeypatch.setattr("phasepanel.procedures.sources.MAX_HOURS", 0.01)
    assert "beyond the limit" in site.plan().failures["a"]
    monkeypatch.setattr("phasepanel.procedures.plan.MAX_PROCEDURES", 1)
    with pytest.raises(UserError, match="the limit is 1"):
        site.plan()


def test_the_preview_counts_items(site):
    site.annotate(labels("a") + "b,Preparation,30,35")
    rows = preview(site.plan(options=ReadOptions(fps=Fraction(1))))
    assert [(row.name, row.items, bool(row.shortfall)) for row in rows] == [
        ("a", 2, False),
        ("b", 0, True),
    ]


def test_commands(site, tmp_path):
    command = ("import", "cholec80", "--videos", site.videos, "--annotations", site.table)
    assert "a.mp4" in run(site.store, *command, "--dry-run").stdout
    assert site.stored() == {}
    assert run(site.store, *command).stdout.startswith("2 added")
    run(site.store, "procedures", "masks", "cholec80", "a", "0,0.9,1,0.1")
    run(site.store, "procedures", "picture", "cholec80", "a", "--out", tmp_path / "a.jpg")
    assert (tmp_path / "a.jpg").read_bytes().startswith(b"\xff\xd8")
    assert (
        "no rectangle"
        in run(site.store, "procedures", "crop", "cholec80", "a", "0,0,640,480", fails=True).stderr
    )
    run(site.store, "procedures", "remove", "cholec80", "b")
    listed = run(site.store, "procedures", "list", "cholec80").stdout
    assert "0,0.9,1,0.1" in listed
    assert ["Preparation", "0.33", "1"] in [line.split() for line in listed.splitlines()]
    assert (site.videos / "b.mp4").exists()


@pytest.mark.real_data
def test_real_recordings(store, real_data):
    folder = real_data / "cholecystectomy"
    study = add_study(store)
    where = {"videos": folder / "videos", "annotations": folder / "annotations.csv"}
    plan = plan_import(store, study_id=study.id, **where)
    assert [row.items for row in preview(plan)] == [17] * 5
    assert len(apply_import(store, study_id=study.id, plan=plan).added) == 5


def test_rule_10_corrected_labels_retire_the_items(site):
    site.apply()
    run(site.store, "prepare", "cholec80", "--cut-only")
    site.annotate(labels("a", change=25) + labels("b"))
    site.apply()
    with site.store.read() as session:
        statuses = session.execute(select(Procedure.name, Item.status).join(Item)).all()
    assert set(statuses) == {("a", "outdated"), ("b", "active")}
    assert len(list(site.store.media_dir.rglob("*.jpg"))) == 2


def test_removal_spares_pilot_answers_unless_told(each_store):
    study = add_study(each_store, procedures=2)
    with each_store.write() as session:
        procedures = list_procedures(session, study=study)
        for procedure, cohort in zip(procedures, ("simulated", "pilot"), strict=True):
            reader = Participant(
                study_id=study.id, cohort=cohort, protocol_hash="", profile={}, arm=[]
            )
            session.add(reader)
            session.flush()
            session.add(Assignment(participant_id=reader.id, procedure_id=procedure.id))
    caller = Caller(each_store, study.id)
    assert remove_procedure(caller, "case000") == 1
    with pytest.raises(UserError, match="Pilot participants") as refusal:
        remove_procedure(caller, "case001")
    assert "--with-pilot" in with_advice(refusal.value)
    assert remove_procedure(caller, "case001", with_pilot=True) == 1
    with each_store.read() as session:
        assert session.scalars(select(Item)).all() == []


@pytest.mark.real_data
@pytest.mark.acceptance
def test_cholec80s_phase_durations(store, real_data, tmp_path):
    folder = real_data / "annotations/cholec80_1fps"
    for file in folder.iterdir():
        seconds = len(file.read_text().splitlines())
        video = tmp_path / f"{file.name[:7]}.mp4"
        numbered(video, frames=seconds, fps="1", first=int(file.name[5:7]), size=(32, 32))
    phases = add_study(store).definition.phase_names
    names = tmp_path / "names.csv"
    names.write_text("".join(f"{number},{phase}\n" for number, phase in enumerate(phases)))
    command = ("import", "cholec80", "--videos", tmp_path, "--annotations", folder)
    wrong = run(store, *command, "--label-names", names, "--fps", 30, fails=True)
    assert "--fps 25" in wrong.stderr
    run(store, *command, "--label-names", names, "--fps", 25)
    table = run(store, "procedures", "list", "cholec80").stdout.splitlines()[-7:]
    figures = [float(figure) for line in table for figure in line.split()[-3:-1]]
    known = [2.01, 1.54, 15.81, 9.06, 2.81, 2.54, 14.3, 9.13, 1.63, 0.88, 2.96, 2.78, 1.42, 0.95]
    assert figures == known
