"""Screening the stimuli, and deciding on the flags."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from phasepanel.cli.common import Slug, caller, print_table, reading, say, store

app = typer.Typer()

Reason = Annotated[
    str | None, typer.Option(help="Why, where live participants have seen the procedure.")
]


@app.command()
def screen(
    slug: Slug,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FLAG]...", help="Flag ids; with --sign-off, procedures' names."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="List the open flags as JSON.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="These flags are fine.")] = False,
    accept_all: Annotated[
        bool, typer.Option("--accept-all", help="Every open flag is fine. The report says so.")
    ] = False,
    mask: Annotated[bool, typer.Option("--mask", help="Mask these flags' text.")] = False,
    all_procedures: Annotated[
        bool, typer.Option("--all-procedures", help="With --mask: on every procedure.")
    ] = False,
    leave_out: Annotated[
        bool, typer.Option("--leave-out", help="Leave these flags' stretches out.")
    ] = False,
    reopen: Annotated[
        bool, typer.Option("--reopen", help="Take back the decisions on these flags.")
    ] = False,
    sign_off: Annotated[
        bool,
        typer.Option(
            "--sign-off",
            help="In place of the detectors: you have looked at all stills and snippets of these "
            "procedures, and they identify nobody.",
        ),
    ] = False,
    reason: Reason = None,
) -> None:
    """Look for faces, rooms and names in the stimuli that are left, and list the open flags."""
    from phasepanel.actions import flags, screening

    named, who = names or [], caller(slug)
    deciding = accept + mask + leave_out + reopen + sign_off
    if deciding + accept_all > 1 or bool(named) != bool(deciding):
        raise typer.BadParameter(
            "give one of --accept, --mask, --leave-out and --reopen with flags, --sign-off with "
            "procedures, or --accept-all alone"
        )
    if all_procedures and not mask:
        raise typer.BadParameter("it goes with --mask", param_hint="--all-procedures")
    if accept:
        say(f"Flags found fine: {flags.accept(who, named)}.")
    elif sign_off:
        say(f"Items signed off by eye: {screening.sign_off(who, named)}.")
    elif mask:
        flags.mask(who, named, all_procedures=all_procedures, reason=reason)
        finish_screening(slug)
    elif leave_out:
        flags.leave_out(who, named, reason=reason)
        finish_screening(slug)
    elif reopen:
        if flags.reopen(who, named):
            finish_screening(slug)
    else:
        finish_screening(slug)
    if accept_all:
        say(f"Flags found fine, all at once: {flags.accept_all(who)}.")
    _list_flags(slug, as_json=as_json)


def finish_screening(slug: str) -> None:
    """Wait until whatever is cut, or is being cut, has been screened."""
    from phasepanel.actions import screening
    from phasepanel.cli.progress import wait

    if jobs := screening.screen(caller(slug)):
        wait([job.id for job in jobs])


def finish_preparing(slug: str) -> None:
    """Wait for the jobs that a change has set off, and say what then holds procedures back."""
    from phasepanel.cli.progress import wait
    from phasepanel.items.screening.requests import jobs_at_work

    with reading(slug) as (session, study):
        jobs = jobs_at_work(session, study=study)
    wait([job.id for job in jobs])
    say_what_waits(slug)


def say_what_waits(slug: str) -> None:
    """Name the procedures that screening holds back, if there are any."""
    from phasepanel.items.screening.gate import waiting, what_waits

    with reading(slug) as (session, study):
        procedures = waiting(session, study=study)
    if procedures:
        say(
            f"Screening has not cleared {_some([one.procedure for one in procedures])} yet: "
            f"{what_waits(procedures)}. Go to Screening in the dashboard, or run "
            f"`phasepanel screen {slug}`."
        )


def _some(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + " and more" * (len(names) > most)


def _list_flags(slug: str, *, as_json: bool) -> None:
    from phasepanel.items.models import Flag, FlagState
    from phasepanel.items.screening.evidence import stored_stimulus
    from phasepanel.items.screening.flags import flags_of, open_flags
    from phasepanel.items.screening.gate import waiting
    from phasepanel.procedures.service import format_rect

    with reading(slug) as (session, study):
        rows = open_flags(session, study=study)
        unscreened = [one.procedure for one in waiting(session, study=study) if one.unscreened]
        flags = session.scalars(flags_of(study).where(Flag.state == FlagState.OPEN)).all()
        files = {one.public_id: stored_stimulus(session, flag=one) for one in flags if not as_json}
    if as_json:
        typer.echo(json.dumps([*map(asdict, rows)], indent=2))
    elif rows:
        print_table(
            ("Flag", "Procedure", "Kind", "From (s)", "To (s)", "Rectangle", "File"),
            (
                (
                    *(row.id, row.procedure, row.kind, f"{row.start_s:.1f}", f"{row.end_s:.1f}"),
                    row.rectangle and format_rect(row.rectangle),
                    (path := files.get(row.id)) and store().media_dir / path,
                )
                for row in rows
            ),
        )
        say(
            f"Open flags: {len(rows):,}. Review them under Screening in the dashboard. Or look at "
            "the files, and give their flags to --accept, --mask or --leave-out."
        )
    else:
        say("No flag is open.")
    if unscreened:
        say(f"Not screened yet: {_some(unscreened)}.")
