"""The paper's benchmark on Cholec80 (its Table S7)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.runs.models import Run
from phasepanel.runs.plans import Plan, plan_training
from phasepanel.runs.scores import scores_by_run, summary_of
from phasepanel.stats.summary import Summary, summarise
from phasepanel.studies.models import Study
from phasepanel_spec.models import TECNO, lstm


@dataclass(frozen=True, slots=True)
class Benchmark:
    model: str
    split: str
    seeds: tuple[int, ...]
    # As the paper reports them: mean and SD, in percent.
    accuracy: tuple[float, float]
    f1: tuple[float, float]


BENCHMARKS = (
    Benchmark(lstm(10).name, "40/40", (1,), accuracy=(82.4, 8.1), f1=(80.2, 7.6)),
    Benchmark(TECNO.name, "40/8/32", (1, 2, 3), accuracy=(84.9, 0.4), f1=(81.0, 0.7)),
)


def plan_replication(
    session: Session, *, study: Study, media_dir: Path, recipe: str | None
) -> list[Plan]:
    return [
        plan
        for one in BENCHMARKS
        for plan in plan_training(
            session,
            study=study,
            media_dir=media_dir,
            models=[one.model],
            recipe=recipe,
            split=one.split,
            seeds=one.seeds,
        )
    ]


def replicated(
    session: Session, *, benchmark: Benchmark, runs: Sequence[Run]
) -> list[Summary | None]:
    """Accuracy and weighted F1 per video. The SD is over videos for one run, else over runs."""
    own = [
        run for run in runs if (run.model, run.fixed_split) == (benchmark.model, benchmark.split)
    ]
    scored = scores_by_run(session, runs=own).values()
    results = []
    for metric in ("accuracy", "f1_weighted"):
        by_run = [summary_of(one.by_procedure.values(), metric) for one in scored]
        over_runs = summarise([one.mean for one in by_run if one])
        results.append(over_runs if isinstance(over_runs, Summary) and by_run[1:] else by_run[0])
    return results
