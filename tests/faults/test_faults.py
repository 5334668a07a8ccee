"""50 participants answer, and jobs cut synthetic video, while one thing after another breaks."""

import csv
import io
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import av
import pytest
from sqlalchemy import Integer, cast, select

from phasepanel.backup.restore import restore
from phasepanel.items.folders import stimulus_paths
from phasepanel.items.models import Item, Stimulus
from phasepanel.jobs.models import UNFINISHED, JobStatus, Queue
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.studies.links import survey_path
from phasepanel.survey.models import Answer, Assignment, Participant, Question, Response
from phasepanel.worker.embedded import LANES
from tests.db.sample import exports
from tests.faults.crowd import Crowd
from tests.faults.installation import Installation, installation
from tests.items.prepared import request
from tests.support.participants import write_stimuli
from tests.support.services import wait_until
from tests.support.studies import add_study
from tests.video.clips import numbered

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds child processes in /proc")

QUESTIONS, ITEMS = 34, 6
# Whether it has PostgreSQL, Redis and Celery; the readers; and the answers between two faults.
RUNS = [
    pytest.param((False, 12, 50), id="short"),
    pytest.param((True, 50, 200), id="deployed", marks=pytest.mark.acceptance),
    pytest.param((False, 50, 200), id="embedded", marks=pytest.mark.acceptance),
]


class Cutting:
    """A second study, which keeps the workers busy."""

    def __init__(self, store):
        self.store, self.count = store, 0
        self.study = add_study(store, slug="cutting", sampling={"items": ITEMS})
        self.video = numbered(store.media_dir.parent / "synthetic.mp4", frames=3000, fps=5)
        self.folder = store.media_dir / f"studies/{self.study.id}/stimuli"
        self.folder.mkdir(parents=True)

    def add(self, procedures):
        """The ids of the jobs that are now unfinished."""
        with self.store.write() as session:
            for _ in range(procedures):
                self.count += 1
                name, phase = f"synthetic{self.count}", self.study.definition.phase_names[0]
                part = RecordingPart(position=0, path=str(self.video), hash=name, duration_s=600)
                span = Segment(label=phase, start_s=0, end_s=600)
                session.add(
                    Procedure(study_id=self.study.id, name=name, parts=[part], segments=[span])
                )
        return [job.id for job in request(self.store, self.study)]


class Outcome(NamedTuple):
    site: Installation
    readers: int
    cutting: Cutting
    confirmed: dict
    confirmed_before_backup: dict
    refusal: str
    doctor: str


@pytest.fixture(scope="module", params=RUNS)
def outcome(request):
    deployed, readers, answers_per_fault = request.param
    with installation(deployed=deployed) as site:
        study, cutting = (
            add_study(site.store, procedures=readers, status="open"),
            Cutting(site.store),
        )
        write_stimuli(site.store)
        site.start()
        faults = [site.kill_web, site.kill_worker]
        if site.deployed:
            faults = [site.kill_web, site.kill_postgres, site.kill_redis, site.kill_worker]
            faults.append(site.flush_redis)
        with Crowd(site.url, survey_path(study)) as crowd:
            crowd.admit(readers - 4 * len(faults))
            # First, or it would also fail the jobs that the other faults cut short.
            crowd.allow(answers_per_fault)
            refusal, doctor = _refuse_writing(site, cutting)
            crowd.catch_up()

            for fault in faults:
                _begin_jobs(site, cutting)
                crowd.admit(4)
                crowd.allow(answers_per_fault)
                if fault in (site.kill_worker, site.flush_redis):
                    _begin_jobs(site, cutting)  # The earlier ones may be done by now.
                fault()
                crowd.catch_up()

            _begin_jobs(site, cutting)
            before_backup = crowd.confirmed()
            _back_up_under_load(site, crowd, answers_per_fault)
            crowd.finish()
        wait_until(lambda: not site.jobs(*UNFINISHED), what="all jobs", seconds=240)
        yield Outcome(site, readers, cutting, crowd.confirmed(), before_backup, refusal, doctor)


def _begin_jobs(site, cutting):
    """Return when one of them runs, and others wait."""
    count = LANES[Queue.MEDIA] + 2
    newest = cutting.add(count)[-count:]
    wait_until(lambda: any(j.started_at for j in site.jobs() if j.id in newest), what="a job")


def _refuse_writing(site, cutting):
    cutting.folder.chmod(0o555)
    job_id = cutting.add(1)[-1]
    (job,) = wait_until(
        lambda: [job for job in site.jobs(JobStatus.FAILED) if job.id == job_id], what="a failure"
    )
    doctor = site.run("doctor").stdout
    cutting.folder.chmod(0o755)
    return job.message, doctor


def _back_up_under_load(site, crowd, answers_per_fault):
    with ThreadPoolExecutor(1) as thread:
        backup = thread.submit(site.run, "backup", "--out", site.folder / "backup.zip")
        for _ in range(answers_per_fault * 9 // 20):
            if not backup.done():
                crowd.allow(5)
                crowd.catch_up()
    assert backup.result().returncode == 0, backup.result().stderr


def answer_to(prompt):
    own = select(Answer.value).where(Answer.question_id == Question.id, Answer.prompt == prompt)
    return own.scalar_subquery()


def stored_answers(store):
    given = answer_to("phase"), cast(answer_to("confidence"), Integer)
    stored = select(Question.public_id, *given).join_from(Question, Response)
    with store.read() as session:
        rows = session.execute(stored).all()
    assert len(rows) == len({row.public_id for row in rows})
    return {question: (answer, confidence) for question, answer, confidence in rows}


def test_every_confirmed_answer_is_stored_once(outcome):
    assert len(outcome.confirmed) == outcome.readers * QUESTIONS
    assert stored_answers(outcome.site.store) == outcome.confirmed


def test_no_procedure_has_two_readers_and_nobody_started_twice(outcome):
    with outcome.site.store.read() as session:
        assert Counter(session.scalars(select(Participant.status))) == {"finished": outcome.readers}
        held = session.scalars(select(Assignment.procedure_id)).all()
    assert len(held) == len(set(held)) == outcome.readers


def test_every_job_ends_once_or_fails_with_its_cause(outcome):
    site, cutting = outcome.site, outcome.cutting
    entries = [json.loads(line) for line in site.logs().splitlines() if line.startswith("{")]
    ends = Counter(e["job"] for e in entries if e["message"] in ("A job is done.", "A job failed."))
    assert set(ends.values()) == {1}
    assert any(job.silences for job in site.jobs(JobStatus.DONE)), "no job was cut short"
    assert [job.message for job in site.jobs(JobStatus.FAILED)] == [outcome.refusal]
    # Celery rightly reports the killed broker, if it tries to reconnect before that is back.
    errors = [entry for entry in entries if entry["level"] == "error"]
    assert [e for e in errors if not e["message"].startswith("consumer: Cannot connect")] == []

    assert site.run("prepare", "cutting", "--cut-only").returncode == 0
    with site.store.read() as session:
        ours = select(Item.procedure_id).join(Procedure).filter_by(study_id=cutting.study.id)
        assert list(Counter(session.scalars(ours)).values()) == [ITEMS] * cutting.count
        named = session.scalars(select(Stimulus.path).where(Stimulus.path.startswith("studies")))
        assert {site.store.media_dir / path for path in named} == set(cutting.folder.glob("*/*"))


def test_a_write_really_failed_and_the_doctor_saw_why(outcome):
    assert "Permission denied" in outcome.refusal
    assert f"Cannot write in {outcome.cutting.folder}" in outcome.doctor


def test_the_backup_under_load_restores_whole(outcome, each_store):
    done = restore(each_store.settings, backup=outcome.site.folder / "backup.zip")
    assert done.missing_stimuli == 0
    answers = stored_answers(each_store)
    assert outcome.confirmed_before_backup.items() < answers.items() < outcome.confirmed.items()

    tables = {n: list(csv.DictReader(io.StringIO(t))) for n, t in exports(each_store).items()}
    assert len(tables["responses"]) == len(answers)
    assert {row["item_id"] for row in tables["responses"]} <= {
        r["item_id"] for r in tables["items"]
    }
    given = Counter(row["participant_id"] for row in tables["responses"])
    statuses = {row["participant_id"]: row["status"] for row in tables["participants"]}
    assert given.keys() <= statuses.keys()
    assert all(given[who] == QUESTIONS for who in statuses if statuses[who] == "finished")
    assert all(given[row["participant_id"]] >= QUESTIONS / 2 for row in tables["feedback"])

    with each_store.read() as session:
        paths = stimulus_paths(session)
    assert len(paths) > 2 * ITEMS
    for path in paths:
        with av.open(each_store.media_dir / path) as stimulus:
            assert sum(1 for _ in stimulus.decode(video=0)) >= (10 if path.endswith("mp4") else 1)
