"""How long runs will take, from a measurement on the machine that will train them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue
from phasepanel.ml_process import perform
from phasepanel.runs.inputs import Files
from phasepanel.runs.payloads import EstimateJob
from phasepanel.runs.plans import Plan
from phasepanel.runs.service import reusable_runs
from phasepanel.studies.models import Study
from phasepanel_spec import tasks
from phasepanel_spec.events import Speeds

# Below both, a frozen run takes a few minutes at most, and measuring would only add to that.
_FEW_EMBEDDED = 5000
_FEW_TRAINED = 1_000_000
_PROCESS_START_S = 4


def request_estimate(
    session: Session, *, study: Study, media_dir: Path, plans: Sequence[Plan]
) -> Job | None:
    """Queue a job whose log says how long the plans will take, unless there is little to do."""
    files, settings = Files(media_dir, study.id), plans[0].settings
    runs = reusable_runs(session, study=study)
    seconds = {name: source.recording.seconds for name, source in plans[0].sources.items()}

    def frames(names: Iterable[str]) -> int:
        return sum(seconds[name] for name in names)

    trained: Counter[str] = Counter()
    # Under the paper recipe each fine-tuned trunk embeds for itself, once for all its readers.
    embedded: dict[tuple[str, int], int] = {}
    folds = 0
    for plan in plans:
        run, owner, epochs = runs.get(plan.key), (plan.base or plan).key, plan.settings.epochs
        for index, split in enumerate(plan.splits):
            if run is None or run.folds[index].record is None:
                folds += 1
                share = settings.share_per_epoch(plan.model, frames(split.training))
                trained[plan.model.name] += round(epochs * share * frames(split.training))
                others = frames(split.validation) * (1 if plan.base else epochs)
                others += frames(split.training) if plan.base else 0
                embedded[owner, index] = frames(split.held_out) + others
    to_embed = sum(embedded.values())
    if settings.recipe == "frozen":
        to_embed = frames(
            name
            for name, source in plans[0].sources.items()
            if not files.frozen_features(source.recording.key, settings.trunk).exists()
        )
    small = settings.recipe == "frozen" and to_embed < _FEW_EMBEDDED
    if not folds or (small and trained.total() < _FEW_TRAINED):
        return None
    job = EstimateJob(
        settings=settings, trained=trained, embedded=to_embed, frames=frames(seconds), folds=folds
    )
    return enqueue(session, job, study_id=study.id, title="Measuring how long training will take")


def estimate(attempt: Attempt, job: EstimateJob) -> None:
    settings = job.settings.for_task(attempt.store.media_dir)
    speeds = perform(tasks.Estimate(models=list(job.trained), settings=settings), attempt.progress)
    attempt.log(_sentences(job, speeds))


def _sentences(work: EstimateJob, speeds: Speeds) -> str:
    total_s = work.folds * _PROCESS_START_S + work.embedded * speeds.embed_s
    total_s += sum(frames * speeds.train_s[model] for model, frames in work.trained.items())
    text = (
        f"Training will take about {duration_text(total_s)} with one worker on "
        f"{speeds.device}, once the video is decoded."
    )
    if work.settings.recipe == "paper" and not speeds.gpu:
        text += (
            " The paper recipe is meant for a GPU, and none was found. The frozen recipe "
            "suits a CPU: it is weaker, but its trunk reads the frames only "
            f"once, in about {duration_text(work.frames * speeds.embed_s)}."
        )
    return text


def duration_text(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_s:
            return f"{round(seconds / unit_s):,} {unit}"
    return f"{max(round(seconds), 2)} seconds"
