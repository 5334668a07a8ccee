"""Commands that train models and use them."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.cli import features as feature_commands
from phasepanel.cli.annotations import report
from phasepanel.cli.choosing import choose
from phasepanel.cli.common import (
    Slug,
    caller,
    print_table,
    progress_bar,
    reading,
    say,
    store,
)
from phasepanel.cli.read_options import with_read_options

if TYPE_CHECKING:
    from phasepanel.actions.runs import Planner
    from phasepanel.runs.models import Run

app = typer.Typer()
runs = typer.Typer(help="List, inspect, import and delete runs.", no_args_is_help=True)
app.add_typer(runs, name="runs")
runs.add_typer(feature_commands.app)
runs.command()(choose)

RunId = Annotated[str, typer.Argument(metavar="RUN", help="An id from `phasepanel runs list`.")]
Recipe = Annotated[
    str | None, typer.Option(metavar="paper|frozen", help="Default: the study file's.")
]


@app.command()
def train(
    slug: Slug,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="resnet50, lstm10, lstm60 (or any lstmN), tecno or longcontext. Repeat for more. "
            "Default: those that the study's conditions name."
        ),
    ] = None,
    recipe: Recipe = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train on these features from `runs features`."),
    ] = None,
    fraction: Annotated[
        list[float] | None,
        typer.Option(help="Share of each fold's training procedures. Repeat for more. Default: 1."),
    ] = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="The paper's four models at its four fractions.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(help="Instead of folds, so many procedures by name: 40/40 or 40/8/32."),
    ] = None,
    seed: Annotated[
        list[int] | None, typer.Option(help="Train the same folds from another seed. Repeatable.")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say how long it would take.")
    ] = False,
) -> None:
    """Train models, and answer on each procedure with a fold that never saw it.

    Run it again to resume: nothing that is finished is repeated.
    """
    from phasepanel.runs.plans import PAPER_FRACTIONS, plan_training
    from phasepanel_spec.models import MODELS, PAPER_MODELS

    if not (model or grid):
        with reading(slug) as (_, study):
            named = {each.model for each in study.definition.conditions if each.model}
        for name in sorted(named - MODELS.keys()):
            say(f"A condition names {name}, which is no built-in model and is not trained here.")
    plan = partial(
        plan_training,
        models=model or (PAPER_MODELS if grid else None),
        recipe=recipe,
        features=features,
        fractions=fraction or (PAPER_FRACTIONS if grid else None),
        split=split,
        seeds=seed,
    )
    if estimate:
        typer.echo(_estimate(slug, plan) or "There is little or nothing to train: minutes at most.")
    else:
        print_runs(slug, only={run.id for run in _trained(slug, plan)})


def _estimate(slug: str, plan: "Planner") -> str | None:
    from phasepanel.actions.runs import estimate_training
    from phasepanel.cli.progress import wait
    from phasepanel.jobs.models import Job

    job = estimate_training(caller(slug), plan)
    if job is None:
        return None
    wait([job.id])
    with store().read() as session:
        return session.get_one(Job, job.id).log.strip()


def _trained(slug: str, plan: "Planner") -> "list[Run]":
    from phasepanel.actions import runs as actions
    from phasepanel.cli.progress import wait

    if estimate := _estimate(slug, plan):
        say(f"{estimate} Ctrl-C stops it, and the same command resumes it.")
    asked, jobs = actions.train(caller(slug), plan)
    if jobs:
        wait([job.id for job in jobs])
    else:
        say("These runs are trained already.")
    return asked


@app.command()
def predict(
    run: RunId,
    video: Annotated[list[Path], typer.Argument(help="A recording, or its parts in order.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path(),
) -> None:
    """Write a run's timeline for a new recording, with its picture and its probabilities."""
    from phasepanel.exports.recognition import write_recognition
    from phasepanel.runs.recognition import recognise

    out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Predicting:") as progress:
        found = recognise(store(), run_id=run, parts=video, progress=progress)
    if found.outdated:
        say(f"The run is outdated. {found.outdated.sentence}")
    for path in write_recognition(found, name=video[0].stem, folder=out):
        typer.echo(path)


@runs.command("list")
def list_(slug: Slug) -> None:
    """List a study's runs with their accuracy."""
    print_runs(slug)


def print_runs(slug: str, *, only: Collection[int] | None = None) -> None:
    from phasepanel.analysis.run_lines import LEGEND, run_lines

    with reading(slug) as (session, study):
        lines = [one for one in run_lines(session, study=study) if not only or one.run.id in only]
    if not lines:
        say(f"There are no runs yet. Start with `phasepanel train {slug}`, or `runs import`.")
        return
    print_table(
        ["Run", "Model", "Status", "Per fold", "Per video", "Items"],
        [
            [
                one.run.public_id,
                one.label,
                one.status + (", outdated" if one.outdated else ""),
                *(one.per_fold, one.per_video, one.items),
            ]
            for one in lines
        ],
    )
    say(LEGEND)
    for one in lines:
        if one.outdated:
            say(f"{one.run.public_id} is outdated. {one.outdated.sentence}")
    if any(one.outdated for one in lines):
        say("Train, import or ask again for a current run.")


@runs.command()
def show(run: RunId) -> None:
    """Print all that is known of a run as JSON: settings, folds, losses, versions, scores."""
    import json

    from phasepanel.runs.record import run_record
    from phasepanel.runs.service import get_run

    with store().read() as session:
        record = run_record(
            session, run=get_run(session, public_id=run), media_dir=store().media_dir
        )
    typer.echo(json.dumps(record, indent=2, default=str))


@runs.command("import")
@with_read_options
def import_(
    slug: Slug,
    path: Annotated[Path, typer.Argument(help="A table per item or per second, or a folder.")],
    *,
    name: Annotated[str, typer.Option(help="What results call this model.")],
    trunk: Annotated[
        str | None, typer.Option(metavar="NAME", help="The network that it is built on.")
    ] = None,
    pretrained_on: feature_commands.PretrainedOn = None,
    options: ReadOptions,
) -> None:
    """Import the predictions of your own model, to be compared like any other."""
    from phasepanel.actions.runs import import_run

    findings = Findings()
    run = import_run(
        caller(slug),
        path,
        name=name,
        options=options,
        findings=findings,
        trunk=trunk,
        pretrained_on=pretrained_on,
    )
    report(findings)
    assert run
    print_runs(slug, only={run.id})


@runs.command()
def delete(
    run: RunId, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete a run with its weights and predictions."""
    from phasepanel.actions.runs import delete_run
    from phasepanel.runs.labels import run_label
    from phasepanel.runs.service import get_run
    from phasepanel.studies.models import Study

    with store().read() as session:
        found = get_run(session, public_id=run)
        slug = session.get_one(Study, found.study_id).slug
        label = run_label(session, run=found)
    if not yes:
        typer.confirm(f"Delete {label} of {slug} for good?", abort=True, err=True)
    delete_run(caller(slug), run)
    say(f"Deleted {label}.")


@runs.command()
def replicate(slug: Slug, recipe: Recipe = None) -> None:
    """Repeat the paper's benchmark on a study that holds the 80 videos of Cholec80."""
    from phasepanel.analysis.run_lines import percent
    from phasepanel.runs.replication import BENCHMARKS, plan_replication, replicated

    trained = _trained(slug, partial(plan_replication, recipe=recipe))
    with store().read() as session:
        rows = [
            [
                f"{one.model} ({trained[0].recipe})",
                one.split,
                *map(percent, replicated(session, benchmark=one, runs=trained)),
                *(f"{mean}% ± {sd}%" for mean, sd in (one.accuracy, one.f1)),
            ]
            for one in BENCHMARKS
        ]
    print_table(
        ["Model", "Split", "Accuracy", "Weighted F1", "Paper's accuracy", "Paper's F1"], rows
    )
    say("Mean per video ± SD: over videos for 40/40, and over three runs for 40/8/32.")
