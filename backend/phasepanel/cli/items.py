"""Sampling items, cutting their stimuli and reviewing them."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from phasepanel.cli import item_list
from phasepanel.cli.common import Slug, caller, print_table, reading, say, store
from phasepanel.cli.screening import Reason, finish_preparing, finish_screening, say_what_waits
from phasepanel.errors import UserError

app = typer.Typer()
group = typer.Typer(help="List your own items, and review the items.", no_args_is_help=True)
group.add_typer(item_list.app)
app.add_typer(group, name="items")

_MOST_LISTED = 20


@app.command()
def prepare(
    slug: Slug,
    allow_exclusions: Annotated[
        bool,
        typer.Option(
            "--allow-exclusions", help="Go on although over 10% of procedures stay out of the pool."
        ),
    ] = False,
    cut_only: Annotated[
        bool, typer.Option("--cut-only", help="Leave the screening for later.")
    ] = False,
) -> None:
    """Sample items unless they are listed, then cut and screen those that are not up to date."""
    from phasepanel.actions import preparing
    from phasepanel.cli.progress import wait
    from phasepanel.video.ffmpeg import find_ffmpeg

    if store().settings.broker_url is None:
        find_ffmpeg()  # Said once, and not once for each procedure.
    jobs = preparing.prepare(caller(slug), allow_exclusions=allow_exclusions, cut_only=True)
    steps = [partial(wait, [job.id for job in jobs]), partial(finish_screening, slug)]
    failures = []
    # One recording that cannot be cut must not keep the others from being screened.
    for step in steps[:1] if cut_only else steps:
        try:
            step()
        except UserError as error:
            failures.append(str(error))
    _summarise(slug)
    say_what_waits(slug)
    if failures:
        raise UserError("\n".join(failures))


def _summarise(slug: str) -> None:
    from phasepanel.items.listed import list_entries
    from phasepanel.items.review import blank_items, standings

    with reading(slug) as (session, study):
        rows, entries = standings(session, study=study), list_entries(session, study=study)
        blank = blank_items(session, study=study) if entries else []
    amiss = [f"{one.procedure} at {one.second} s. {one.note}" for one in entries if one.note]
    amiss += [f"{name} at {second} s is flat or black. It stays listed." for name, second in blank]
    for note in amiss[:_MOST_LISTED]:
        say(note)
    if len(amiss) > _MOST_LISTED:
        say(f"`phasepanel items list {slug}` and `items review` show the others.")
    notes = [f"{row.procedure} is not in the pool: {row.reason}." for row in rows if row.reason]
    notes += [
        f"{row.procedure} has no item in {', '.join(row.phases_without_item)}."
        for row in rows
        if row.phases_without_item and not row.reason
    ]
    for note in notes[:_MOST_LISTED]:
        say(note)
    if len(notes) > _MOST_LISTED:
        say(f"`phasepanel items pool {slug}` shows {len(notes) - _MOST_LISTED} more.")
    if unusable := sum(row.unusable for row in rows):
        say(f"Redrawn for a flat or black picture: {unusable}.")
    pool = [row for row in rows if row.reason is None]
    items = sum(row.items for row in pool)
    typer.echo(f"In the pool: {len(pool)} of {len(rows)} procedures, with {items} items.")


@group.command()
def pool(slug: Slug) -> None:
    """List each procedure's items and redraws, and why it is not in the pool."""
    from phasepanel.items.review import standings

    with reading(slug) as (session, study):
        rows = standings(session, study=study)
    print_table(
        ("Procedure", "Items", "Redrawn", "Flat or black", "Phases without an item", "In the pool"),
        (
            (
                row.procedure,
                row.items,
                row.redrawn,
                row.unusable,
                ", ".join(row.phases_without_item),
                f"no: {row.reason}" if row.reason else "yes",
            )
            for row in rows
        ),
    )
    say_what_waits(slug)


@group.command()
def review(
    slug: Slug,
    procedure: Annotated[str | None, typer.Option(help="Only this procedure's items.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many to list; 0 lists all.")] = 20,
) -> None:
    """List the stills that are most blurred, dark or flat, the worst first."""
    from phasepanel.db.paging import Window
    from phasepanel.items.review import worst_first
    from phasepanel.procedures.service import get_procedure

    with reading(slug) as (session, study):
        if procedure is not None:
            get_procedure(session, study=study, name=procedure)
        window = Window(limit or sys.maxsize)
        ratings = worst_first(session, study=study, window=window, procedure=procedure).rows
    if not ratings:
        say(f"There are no stills yet. `phasepanel prepare {slug}` cuts them.")
        return
    measures = ("Sharpness", "Brightness", "Flatness")
    print_table(
        ("Item", "Procedure", "Second", "Phase", "Score", "Weakest", *measures, "File"),
        (
            (
                *(r.item_id, r.procedure, r.second, r.phase, f"{r.score:.2f}", r.flaw),
                *(f"{r.sharpness:.1f}", f"{r.brightness:.2f}", f"{r.flatness:.2f}"),
                r.path and store().media_dir / r.path,
            )
            for r in ratings
        ),
    )


@group.command()
def redraw(
    slug: Slug,
    items: Annotated[list[str], typer.Argument(help="Item ids, from `items review`.")],
) -> None:
    """Replace items by other seconds of their phases. The report counts every redraw."""
    from phasepanel.actions.items import redraw_items

    for old, new, _ in redraw_items(caller(slug), items):
        typer.echo(f"{old.public_id} at {old.second} s is now {new.public_id} at {new.second} s.")
    finish_preparing(slug)


@group.command()
def leave_out(
    slug: Slug,
    procedure: Annotated[str, typer.Argument(help="The procedure's name.")],
    start_s: Annotated[float, typer.Argument(help="Where the stretch starts, in seconds.")],
    end_s: Annotated[float, typer.Argument(help="Where it ends.")],
    reason: Reason = None,
) -> None:
    """Leave a stretch of a procedure out, and replace the items that show it."""
    from phasepanel.actions import stretches

    stretches.leave_out(caller(slug), procedure, start_s=start_s, end_s=end_s, reason=reason)
    say(f"{procedure} is left out from {start_s:g} to {end_s:g} s.")
    finish_preparing(slug)


@group.command()
def timeline(
    slug: Slug,
    procedure: Annotated[str, typer.Argument(help="The procedure's name.")],
    out: Annotated[Path | None, typer.Option(help="The SVG file, or else standard output.")] = None,
) -> None:
    """Draw a procedure's phases over time, with its items marked."""
    from phasepanel.items.chart import timeline_svg
    from phasepanel.procedures.service import get_procedure

    with reading(slug) as (session, study):
        found = get_procedure(session, study=study, name=procedure)
        svg = timeline_svg(session, study=study, procedure=found).encode()
    if out is None:
        typer.echo(svg, nl=False)
    else:
        out.write_bytes(svg)
