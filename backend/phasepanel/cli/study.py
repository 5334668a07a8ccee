"""Creating a study and moving it through its life cycle."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.cli.annotations import report
from phasepanel.cli.common import Slug, begin_here, caller, print_table, reading, say, store
from phasepanel.cli.languages import languages, say_what_is_untranslated
from phasepanel.cli.read_options import Encoding
from phasepanel.cli.screening import say_what_waits
from phasepanel.errors import Code, UserError

if TYPE_CHECKING:
    from phasepanel.studies.definition.document import Definition

app = typer.Typer(help="Create a study, and move it through its life cycle.", no_args_is_help=True)

Confirm = Annotated[
    bool,
    typer.Option(
        "--confirm",
        help="Confirm that the consent text is the approved one, and that the stills and snippets "
        "identify nobody. Without it, a terminal is asked.",
    ),
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
StudyFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A study file.")]


def _read(file: Path, encoding: str | None) -> "Definition":
    from phasepanel.studies.file import read_study_file

    findings = Findings()
    try:
        return read_study_file(file, findings, encoding=ReadOptions(encoding=encoding).encoding)
    finally:
        report(findings)


@app.command()
def template(
    preset: Annotated[
        str,
        typer.Argument(
            help="rapn, cholec80 or blank; assisted (with a model); cvs (an expert panel)."
        ),
    ],
) -> None:
    """Print a commented study file."""
    from phasepanel.studies.file import preset_text

    typer.echo(preset_text(preset), nl=False)


@app.command()
def create(file: StudyFile, encoding: Encoding = None) -> None:
    """Create a draft study from a study file."""
    from phasepanel.actions.studies import create_study

    definition = _read(file, encoding)
    begin_here()
    create_study(store(), definition)
    say(f"Created {definition.slug}.")
    say_what_is_untranslated(definition.slug)
    annotations = " --annotations PATH" * definition.design.ask_phase
    say(f"Next: phasepanel import {definition.slug} --videos DIR{annotations}")


@app.command()
def update(file: StudyFile, encoding: Encoding = None) -> None:
    """Replace a study's file. It keeps its masks, and once live its protocol."""
    from phasepanel.actions.studies import update_study
    from phasepanel.analysis.next_step import next_step

    definition = _read(file, encoding)
    slug = definition.slug
    kept = update_study(caller(slug), definition)
    for what, count in (
        ("masks that this file lacks", kept.masks),
        ("excluded stretches whose label this file no longer excludes", kept.excluded_stretches),
    ):
        if count:
            say(
                f"The study keeps {what} ({count}). `phasepanel restrictions list {slug}` shows "
                "them, and `restrictions lift` ends them."
            )
    say_what_is_untranslated(slug)
    with reading(slug) as (session, study):
        step, quotas = next_step(session, study=study), study.definition.access.quotas
    if quotas:
        listed = ", ".join(f"{group} {count}" for group, count in quotas.items())
        say(f"The quotas are: {listed}. To have none, write `quotas = {{}}` under [access].")
    # Without a running server, nothing cuts the stimuli that this edit has made stale.
    is_cutting = step.stage == 1 and step.key == "wait"
    say(f"Updated {slug}. " + (f"Next: phasepanel prepare {slug}" if is_cutting else step.text))


@app.command(name="list")
def list_() -> None:
    """List the studies."""
    from phasepanel.studies.service import list_studies

    with store().read() as session:
        rows = [(s.slug, s.status, s.definition.title) for s in list_studies(session)]
    print_table(("slug", "status", "title"), rows)


@app.command()
def show(slug: Slug) -> None:
    """Print a study's current file."""
    from phasepanel.studies.file import study_file_text

    with reading(slug) as (_, study):
        typer.echo(study_file_text(study.definition), nl=False)


@app.command()
def protocol(slug: Slug) -> None:
    """Print the protocol and analysis plan, for an ethics committee or a registry."""
    from phasepanel.items.listed import has_list
    from phasepanel.studies.protocol import protocol_text

    with reading(slug) as (session, study):
        typer.echo(protocol_text(study, is_listed=has_list(session, study=study)), nl=False)


app.command()(languages)


@app.command()
def pilot(slug: Slug, confirm: Confirm = False) -> None:
    """Let pilot participants in, and print their link. They use up no procedure."""
    _change_status(slug, "pilot", confirm=confirm)


@app.command(name="open")
def open_(slug: Slug, confirm: Confirm = False) -> None:
    """Open or reopen a study, and print the participants' link."""
    from phasepanel.analysis.precision import expected_precision

    _change_status(slug, "open", confirm=confirm)
    with reading(slug) as (session, study):
        say(expected_precision(session, study=study))


@app.command()
def pause(slug: Slug) -> None:
    """Stop the survey for a while. Participants keep their place."""
    _change_status(slug, "paused")


@app.command()
def close(slug: Slug, yes: Yes = False) -> None:
    """End a study for good. A terminal is asked first."""
    from phasepanel.analysis.recruitment import count_part_way

    if sys.stdin.isatty() and not yes:
        with reading(slug) as (session, study):
            count = count_part_way(session, study=study)
        warning = f" Participants who are part-way, and could not finish: {count}." * bool(count)
        typer.confirm(f"Closing is final.{warning} Close {slug}?", abort=True, err=True)
    _change_status(slug, "closed")


@app.command()
def new_link(slug: Slug) -> None:
    """Replace the link's code, and print the new link. Those who have started go on."""
    from phasepanel.actions.life_cycle import replace_links

    replace_links(caller(slug))
    _print_link(slug)


@app.command()
def delete(slug: Slug, yes: Yes = False) -> None:
    """Delete a study with its answers, derived files and uploads."""
    from phasepanel.actions.studies import delete_study

    if not yes:
        typer.confirm(f"Delete {slug} with all its answers, for good?", abort=True, err=True)
    delete_study(caller(slug))
    say(f"Deleted {slug}.")


def _change_status(slug: str, status: str, *, confirm: bool = False) -> None:
    from phasepanel.actions.life_cycle import set_status
    from phasepanel.studies.models import StudyStatus

    try:
        set_status(
            caller(slug), StudyStatus(status), consent_checked=confirm, de_identified=confirm
        )
    except UserError as error:
        if error.code != Code.NOT_CONFIRMED or not sys.stdin.isatty():
            raise
        for question in (
            "Do the stills and snippets show nothing that identifies anyone?",
            "Is the consent text the one that your ethics approval covers?",
        ):
            typer.confirm(question, abort=True, err=True)
        return _change_status(slug, status, confirm=True)
    say(f"The status of {slug} is now: {status}.")
    if status in ("pilot", "open"):
        say_what_waits(slug)
        _say_what_is_given(slug)
        _print_link(slug)
    return None


def _say_what_is_given(slug: str) -> None:
    """Name the runs that readers are shown, unknown models, and procedures without readers."""
    from phasepanel.analysis.assistance_check import shown_runs
    from phasepanel.runs.choice import unknown_models
    from phasepanel.runs.service import complete_runs
    from phasepanel.survey.pool import load_pool

    with reading(slug) as (session, study):
        for run in shown_runs(session, study=study):
            say(f"Under {run.condition}, readers see the answers of {run.label}, run {run.id}.")
            if run.outdated:
                say(f"That run is out of date. {run.outdated}")
        for warning in unknown_models(study, complete_runs(session, study=study)):
            say(warning)
        for name, reason in load_pool(session, study=study).left_out.items():
            say(f"{name} gets no readers. {reason}")


def _print_link(slug: str) -> None:
    from phasepanel.studies.links import has_shared_link, survey_link

    with reading(slug) as (session, study):
        if has_shared_link(study):
            typer.echo(survey_link(session, study=study, settings=store().settings))
        else:
            say(f"Only personal links admit people. Next: phasepanel invite {slug} --count N")
