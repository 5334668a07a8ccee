"""What all commands share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from phasepanel.accounts.events import Event
    from phasepanel.actions.change import Caller
    from phasepanel.db.store import Store
    from phasepanel.studies.models import Study

Slug = Annotated[str, typer.Argument(help="The study's short name, from its study file.")]


def say(text: str) -> None:
    """Progress and warnings go to standard error, so that results can be piped."""
    typer.echo(text, err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    console.print(table)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float, str], None]]:
    """Show a bar for work that is no job. Yields a function to call with its share and a name."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share, name: bar.update(
            task, completed=share, description=f"{doing} {escape(name)}"
        )


@cache
def store() -> "Store":
    """The installation that is here. A command that may begin one calls `begin_here` first."""
    from phasepanel.db import inbox
    from phasepanel.db.schema import open_store
    from phasepanel.db.tables import all_tables
    from phasepanel.settings import Settings

    all_tables()  # A command's own imports may lack a table that its rows refer to.
    opened = open_store(Settings(), create=False)
    try:
        waiting = inbox.entries(opened)
    except inbox.DamagedInboxError as error:
        say(f"Warning: {error}")
        return opened
    if waiting:  # The server has not got to them, or was killed first.
        from phasepanel.survey.inbox import try_to_take_in

        if not try_to_take_in(opened):
            say("Warning: the latest answers are safe, but the database cannot take them in yet.")
    return opened


def begin_here() -> None:
    """Begin an installation if there is none, and say so: the folder may be the wrong one."""
    from phasepanel.db.schema import NoInstallationError, open_store
    from phasepanel.settings import Settings

    try:
        store()
    except NoInstallationError:
        new = open_store(Settings())
        new.engine.dispose()
        say(f"Began a new, empty installation, with its files in {new.media_dir}.")


@contextmanager
def reading(slug: str) -> "Iterator[tuple[Session, Study]]":
    from phasepanel.studies.service import get_study

    with store().read() as session:
        yield session, get_study(session, slug=slug)


def caller(slug: str) -> "Caller":
    """The command line, as the caller of an action on this study."""
    from phasepanel.actions.change import Caller

    with reading(slug) as (_, study):
        return Caller(store(), study.id)


def record(event: "Event", *, slug: str | None = None) -> None:
    """Audit a download or a backup, in this study's log or else the installation's.

    A full disk is when data most needs to be taken out, so it only brings a warning here.
    """
    from sqlalchemy.exc import OperationalError

    from phasepanel.accounts import audit
    from phasepanel.disk import disk_advice

    study_id = caller(slug).study_id if slug else None
    try:
        with store().write() as session:
            audit.record(session, event, actor=audit.COMMAND_LINE, study_id=study_id)
    except OperationalError:
        if not (advice := disk_advice(store().media_dir)):
            raise
        say(f"Warning: this could not be put in the audit log.{advice}")
