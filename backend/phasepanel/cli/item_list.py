"""The commands for a study's own list of items."""

from pathlib import Path
from typing import Annotated

import typer

from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.cli.annotations import report
from phasepanel.cli.common import Slug, caller, print_table, reading, say
from phasepanel.cli.read_options import Encoding

app = typer.Typer()


@app.command()
def add(
    slug: Slug,
    table: Annotated[
        Path, typer.Argument(help="procedure, second, and a reference column for any prompt.")
    ],
    encoding: Encoding = None,
) -> None:
    """List your own items in place of sampled ones, or correct their references."""
    from phasepanel.actions.item_list import add_items

    findings = Findings()
    done = add_items(caller(slug), table, findings=findings, options=ReadOptions(encoding=encoding))
    report(findings)
    typer.echo(done.summary())
    if done.added:
        say(f"Only listed items are shown, and none is sampled. Next: phasepanel prepare {slug}")


@app.command("list")
def list_(slug: Slug) -> None:
    """Print the listed items with their references."""
    from phasepanel.items.cells import Values
    from phasepanel.items.listed import list_entries

    with reading(slug) as (session, study):
        entries, keys = list_entries(session, study=study), list(Values(study.definition).prompts)
    if not entries:
        say(f"No item is listed. `phasepanel items add {slug} TABLE` lists your own.")
        return
    print_table(
        ["Procedure", "Second", *keys, "Note"],
        ([e.procedure, e.second, *map(e.references.get, keys), e.note] for e in entries),
    )


@app.command()
def remove(
    slug: Slug,
    procedure: Annotated[str, typer.Argument(help="The procedure's name.")],
    seconds: Annotated[list[str], typer.Argument(help="Each as 750 or 12:30.")],
) -> None:
    """Take items off the list. Nothing is sampled in their place."""
    from phasepanel.actions.item_list import remove_items
    from phasepanel.items.cells import whole_second

    remove_items(caller(slug), procedure, [whole_second(text) for text in seconds])
    say(f"Taken off the list: {procedure} at {', '.join(seconds)}.")


@app.command()
def clear(
    slug: Slug, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Drop the whole list, so that the study samples its items or takes another list."""
    from phasepanel.actions.item_list import clear_list

    by = caller(slug)
    if not yes:
        typer.confirm(f"Drop the list of {slug} with its references?", abort=True, err=True)
    clear_list(by)
    say("The list is dropped.")
