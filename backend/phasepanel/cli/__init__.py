"""The `phasepanel` command. Commands import what they need when run, so that help is quick."""

import platform
import sys

import typer

from phasepanel.cli import (
    accounts,
    annotations,
    asking,
    comparing,
    demo,
    items,
    jobs,
    operations,
    personal_links,
    procedures,
    restrictions,
    results,
    runs,
    screening,
    serve,
    study,
    survey,
)
from phasepanel.cli.advice import explained
from phasepanel.cli.common import say

app = typer.Typer(
    help="Reader studies on surgical video: people and models on the same items.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
runs.runs.command()(asking.ask)
app.add_typer(study.app, name="study")
for module in (
    demo,
    serve,
    annotations,
    procedures,
    items,
    screening,
    runs,
    survey,
    results,
    comparing,
):
    app.add_typer(module.app)
app.add_typer(personal_links.inviting)
app.add_typer(personal_links.app, name="links")
app.add_typer(restrictions.app, name="restrictions")
app.add_typer(accounts.app)
app.add_typer(operations.app)
app.add_typer(jobs.app, name="jobs")


def main() -> None:
    if platform.system() == "Windows":
        sys.exit(
            "PhasePanel does not run on Windows itself. Install it in WSL (`wsl --install`), as on "
            "Linux, or run it with Docker Desktop (`docker compose up -d`). Participants and "
            "researchers can use any browser on Windows."
        )
    try:
        app(prog_name="phasepanel")
    except Exception as error:
        if (message := explained(error)) is None:
            raise
        say(f"Error: {message}")
        sys.exit(1)
