"""Commands that give a study's data and results."""

import sys
from dataclasses import replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Literal

import typer

from phasepanel.cli.common import Slug, reading, record, say, store
from phasepanel.errors import UserError
from phasepanel.files import written_aside

app = typer.Typer()


class CohortName(StrEnum):
    """A copy of `studies.models.Cohort`, so that `--help` need not load the database layer."""

    LIVE = auto()
    PILOT = auto()
    SIMULATED = auto()


CohortOption = Annotated[CohortName, typer.Option(help="Cohorts never mix.")]

TABLE_HELP = (
    "trials, items, responses, predictions, participants, feedback, procedures, segments, runs, "
    "confusions, references, consensus, annotators or codebook."
)
FORMAT_HELP = "csv, json, xlsx or parquet. By default the ending of --out, or else csv."


@app.command()
def export(
    slug: Slug,
    table: Annotated[str, typer.Argument(help=TABLE_HELP)],
    format: Annotated[str | None, typer.Option(help=FORMAT_HELP)] = None,
    cohort: CohortOption = CohortName.LIVE,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="A file to write.")] = None,
) -> None:
    """Write one table to standard output, or to a file."""
    from phasepanel.exports import service
    from phasepanel.studies.models import Cohort

    ending = out.suffix.lower().removeprefix(".") if out else ""
    format = (format or (ending if ending in service.FORMATS else "csv")).lower()
    if format in ("xlsx", "parquet") and out is None and sys.stdout.isatty():
        raise UserError(f"A terminal cannot show {format}. Add --out {table}.{format}.")
    with reading(slug) as (session, study):
        chunks = service.export(
            session, study=study, table=table, format=format, cohort=Cohort(cohort)
        )
        _record(slug, f"{table}-{cohort}.{format}")
        if out is None:
            sys.stdout.buffer.writelines(chunks)
            return
        with written_aside(out) as aside, aside.open("wb") as file:
            file.writelines(chunks)


@app.command()
def archive(
    slug: Slug,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The ZIP file to write.")],
    public: Annotated[
        bool, typer.Option("--public", help="Recode and pool it, fit to deposit.")
    ] = False,
    cohort: CohortOption = CohortName.LIVE,
) -> None:
    """Write all that is needed to redo the analysis, without video."""
    from phasepanel.exports.archive import write_archive
    from phasepanel.studies.models import Cohort

    with reading(slug) as (session, study), written_aside(out) as aside, aside.open("wb") as file:
        _record(slug, f"{'public-' if public else ''}archive-{cohort}.zip")
        write_archive(session, study=study, cohort=Cohort(cohort), public=public, out=file)
    say(f"Wrote {out}." + ("" if public else " It is not fit to publish: use --public for that."))


@app.command()
def report(
    slug: Slug,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write.")],
    cohort: CohortOption = CohortName.LIVE,
    original_plan: Annotated[
        bool, typer.Option("--original-plan", help="Use the plan of the first live response.")
    ] = False,
    draw_maps: Annotated[
        bool,
        typer.Option("--draw-maps", help="First draw the activation maps that points need."),
    ] = False,
    stills: Annotated[
        bool,
        typer.Option("--stills", help="Add the clearest and hardest stills: patients' pictures."),
    ] = False,
) -> None:
    """Write the results as a page, a Word file and LaTeX, and each figure and table as files."""
    from phasepanel.reports.content import Plot
    from phasepanel.reports.service import write_report
    from phasepanel.reports.stored import LATEX, PAGE, STILLS, WORD
    from phasepanel.studies.models import Cohort

    if draw_maps:
        _draw_maps(slug, cohort)
    with reading(slug) as (session, study):
        _record(slug, f"report-{cohort}" + "-with-stills" * stills)
        results = write_report(
            session,
            study=study,
            cohort=Cohort(cohort),
            out=out,
            original_plan=original_plan,
            stills=stills,
        )
    if isinstance(results.blocks.get(STILLS), Plot):
        say("The report has patients' pictures. A later mask or withdrawal will not reach it.")
    for notice in results.notices:
        say(notice)
    say(f"For a manuscript: {out / WORD} and {out / LATEX}.")
    typer.echo(out / PAGE)


@app.command()
def power(
    slug: Annotated[
        str | None, typer.Argument(help="A study to take the design and analysis plan from.")
    ] = None,
    difference: Annotated[float, typer.Option(help="People minus model, in points.")] = 10,
    margin: Annotated[
        float | None, typer.Option(help="Of equivalence, in points: the study's, or else 5.")
    ] = None,
    accuracy: Annotated[float, typer.Option(help="The model's accuracy, in percent.")] = 55,
    power: Annotated[float, typer.Option(min=0.5, max=0.99, help="The chance to aim for.")] = 0.8,
    procedures: Annotated[
        int | None, typer.Option(min=2, help="Let readers share this many procedures.")
    ] = None,
    items: Annotated[
        int | None, typer.Option(min=1, max=200, help="Per procedure: the study's, or else 17.")
    ] = None,
    per_reader: Annotated[
        str | None, typer.Option(metavar="N|all", help="How many procedures each reader gets.")
    ] = None,
    assist: Annotated[
        Literal["after", "with"] | None,
        typer.Option(help="Plan for assisted reading of this form, in place of the study's."),
    ] = None,
    gain: Annotated[float, typer.Option(help="Assisted minus alone, in points.")] = 5,
    participants: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Say what this many can show instead.")
    ] = None,
) -> None:
    """Simulate how many participants it takes to show a difference, equivalence or a gain."""
    from phasepanel.analysis import expectations, planning

    plan = planning.Plan()
    if slug:
        with reading(slug) as (session, study):
            plan = planning.plan_for(session, study=study)
    plan = replace(
        plan,
        margin_points=plan.margin_points if margin is None else margin,
        procedures=procedures or plan.procedures,
        accuracy_percent=accuracy,
        difference_points=difference,
        gain_points=gain,
        items=items or plan.items,
    )
    plan = planning.with_design(plan, per_reader=per_reader, assist=assist)
    if participants:
        typer.echo(expectations.what_to_expect(plan, participants=participants))
    else:
        typer.echo("\n".join(expectations.participants_needed(plan, power=power)))


def _draw_maps(slug: str, cohort: CohortName) -> None:
    from phasepanel.actions.mapping import request_maps
    from phasepanel.cli.progress import wait
    from phasepanel.studies.models import Cohort
    from phasepanel.studies.service import get_study

    with store().write() as session:
        jobs = request_maps(session, study=get_study(session, slug=slug), cohort=Cohort(cohort))
    if jobs:
        wait([job.id for job in jobs])


def _record(slug: str, name: str) -> None:
    from phasepanel.accounts.events import Downloaded

    record(Downloaded(name=name), slug=slug)
