"""A study's runs as lines of text, for a terminal."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.analysis.run_list import ItemScore, item_scores, prompt_scores
from phasepanel.analysis.scope import Scope
from phasepanel.jobs.models import UNFINISHED, Job
from phasepanel.runs.asking.replies import verdicts
from phasepanel.runs.labels import run_labels
from phasepanel.runs.models import Fold, Origin, Run
from phasepanel.runs.outdated import Outdated, outdated_runs
from phasepanel.runs.scores import scores_by_run, summary_of
from phasepanel.runs.service import list_runs
from phasepanel.stats.summary import Summary
from phasepanel.studies.models import Study

LEGEND = (
    "Per fold: accuracy on all labelled held-out seconds, pooled within each fold; mean ± standard "
    "error. Per video: the same for each procedure; mean ± SD. Items: on the study's items."
)


@dataclass(frozen=True, slots=True)
class RunLine:
    run: Run
    label: str
    status: str
    outdated: Outdated | None
    per_fold: str
    per_video: str
    items: str


def run_lines(session: Session, *, study: Study) -> list[RunLine]:
    runs = list_runs(session, study=study)
    scored = scores_by_run(session, runs=runs)
    on_items = item_scores(Scope.of(session, study), [run.public_id for run in runs])
    on_prompts = prompt_scores(Scope.of(session, study), runs)
    labels, outdated = run_labels(session, study_id=study.id), outdated_runs(session, study=study)
    working = set(
        session.scalars(
            select(Fold.run_id)
            .join(Job)
            .where(Job.study_id == study.id, Job.status.in_(UNFINISHED))
        )
    )
    asking = select(Run.id).join(Job, Job.id == Run.job_id).where(Job.status.in_(UNFINISHED))
    working |= set(session.scalars(asking.where(Run.study_id == study.id)))
    lines = []
    for run in runs:
        own = (
            f"{key} {_on_items(s) or 'answered'}" for key, s in on_prompts[run.public_id].items()
        )
        lines.append(
            RunLine(
                run=run,
                label=labels[run.id],
                status="complete" if run.completed_at else _status(session, run, run.id in working),
                outdated=outdated.get(run.id),
                per_fold=percent(summary_of(scored[run.id].by_fold.values()), spread="se"),
                per_video=percent(summary_of(scored[run.id].by_procedure.values())),
                items="; ".join(filter(None, [_on_items(on_items.get(run.public_id)), *own])),
            )
        )
    return lines


def _on_items(score: ItemScore | None) -> str:
    if score is None:
        return ""
    abstained = f", {score.abstentions} without an answer" if score.abstentions else ""
    return f"{score.accuracy:.1%} of {score.items}{abstained}"


def _status(session: Session, run: Run, working: bool) -> str:
    if run.origin == Origin.ASKED:
        return f"{'asking' if working else 'stopped'}, {verdicts(session, run=run).total()} replies"
    folds = run.folds
    done = sum(fold.record is not None for fold in folds)
    return f"{'training' if working else 'stopped'}, {done} of {len(folds)} folds"


def percent(summary: Summary | None, *, spread: str = "sd") -> str:
    if summary is None:
        return ""
    width = getattr(summary, spread)
    return f"{summary.mean:.1%}" + ("" if width is None else f" ± {width:.1%}")
