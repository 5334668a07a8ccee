"""Simulated participants, the QR code for real ones, and how recruitment stands."""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from phasepanel.cli.common import Slug, caller, print_table, progress_bar, reading, say, store
from phasepanel.errors import UserError

app = typer.Typer()


@app.command()
def simulate(
    slug: Slug,
    participants: Annotated[int, typer.Option(help="How many to add.")],
    skill: Annotated[
        float, typer.Option(help="The chance that an average reader gets an average still right.")
    ] = 0.55,
    dropout: Annotated[float, typer.Option(help="The chance of stopping part-way.")] = 0.0,
    gain: Annotated[
        float | None, typer.Option(help="The rise in accuracy under assistance, such as 0.1.")
    ] = None,
    over_reliance: Annotated[
        float | None,
        typer.Option(help="The chance of switching to a wrong suggestion. By default, 0.2."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default, the study's.")] = None,
) -> None:
    """Let simulated participants take the survey. They use up no procedure."""
    from phasepanel.accounts.events import Simulated
    from phasepanel.actions import simulating

    by = caller(slug)
    done = count(1)
    with progress_bar("Simulating") as progress:
        finished = simulating.simulate(
            store(),
            study_id=by.study_id,
            participants=participants,
            skill=skill,
            dropout=dropout,
            gain=gain,
            over_reliance=over_reliance,
            seed=seed,
            progress=lambda: progress(next(done) / participants, ""),
        )
    added = next(done) - 1
    by.note(Simulated(participants=added))
    say(f"Added {added} simulated participants, of whom {finished} finished.")
    if added < participants:
        say("The simulated cohort has filled every group's quota.")
    say(f"Next: phasepanel report {slug} --cohort simulated --out DIR")


@app.command()
def qr(
    slug: Slug,
    out: Annotated[Path, typer.Option(dir_okay=False, help="A file ending in .svg or .png.")],
) -> None:
    """Write the participants' link as a QR code, and print the link."""
    from phasepanel.db.address import is_local
    from phasepanel.studies.links import survey_link
    from phasepanel.survey.qr import qr_image

    if out.suffix.lower() not in (".svg", ".png"):
        raise UserError(f"--out must end in .svg or .png, and {out.name} does not.")
    with reading(slug) as (session, study):
        link = survey_link(session, study=study, settings=store().settings)
    if is_local(link):
        raise UserError(
            f"A phone cannot open {link}, which leads to this machine only. "
            "Set PHASEPANEL_PUBLIC_URL to the address at which participants reach the server."
        )
    out.write_bytes(qr_image(link, kind="png" if out.suffix.lower() == ".png" else "svg"))
    typer.echo(link)


@app.command()
def recruitment(slug: Slug) -> None:
    """Print the live cohort's funnel, its quotas, and how many more the plan needs."""
    from dataclasses import asdict

    from phasepanel.analysis.funnel import funnel
    from phasepanel.analysis.participants import participant_rows
    from phasepanel.analysis.scope import Scope
    from phasepanel.analysis.targets import targets

    with reading(slug) as (session, study):
        scope = Scope.of(session, study)
        people = participant_rows(scope)
        stages, wanted = funnel(scope, people), targets(scope, people)
    groups = stages.by_group | {"All": stages.total}
    _print_records([{"group": group} | asdict(row) for group, row in groups.items()])
    _print_records([{"language": code} | asdict(row) for code, row in stages.by_language.items()])
    _print_records([asdict(row) for row in wanted.quotas])
    _print_records(
        [
            {
                key: "out of reach" if value is None and key.startswith("more_") else value
                for key, value in asdict(row).items()
            }
            for row in wanted.needs
        ]
    )
    say("\n".join([*wanted.warnings, *stages.notes, *wanted.notes]))


def _print_records(records: list[dict[str, Any]]) -> None:
    """Print them as a table, without the columns that are empty throughout."""

    def cell(key: str, value: Any) -> Any:
        return f"{value:.1%}" if key.endswith("_rate") and value is not None else value

    if records:
        keys = [key for key in records[0] if any(record[key] is not None for record in records)]
        header = [key.replace("_", " ") for key in keys]
        print_table(header, ([cell(key, record[key]) for key in keys] for record in records))
        typer.echo()
