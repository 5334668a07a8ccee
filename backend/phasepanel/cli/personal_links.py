"""`invite`, and the `links` group."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.cli.common import Slug, caller, reading, record, say, store
from phasepanel.errors import UserError

if TYPE_CHECKING:
    from phasepanel.analysis.personal_links import Choice, LinkRow

inviting = typer.Typer()
app = typer.Typer(help="List, print, revoke and replace personal links.", no_args_is_help=True)

Batch = Annotated[
    int | None, typer.Option(min=1, max=10**9, help="Only those made together, by their number.")
]
Group = Annotated[str | None, typer.Option(help="Only those made for this group.")]
State = Annotated[
    str | None, typer.Option(help="Only those: valid, unopened, unfinished, finished or revoked.")
]
Ids = Annotated[list[str], typer.Argument(help="Each one's invitation_id.")]


@inviting.command()
def invite(
    slug: Slug,
    count: Annotated[int, typer.Option(help="How many links to make, up to 10,000.")],
    group: Annotated[str | None, typer.Option(help="The group that they are meant for.")] = None,
) -> None:
    """Make personal links, and print them as CSV for a mail merge. Each admits one person."""
    from phasepanel.actions.personal_links import make_links
    from phasepanel.analysis.personal_links import Choice
    from phasepanel.exports.personal_links import mail_merge_csv

    batch = make_links(caller(slug), count=count, group=group)
    typer.echo(mail_merge_csv(_links(slug, Choice(batch=batch))), nl=False)
    say(f"Made batch {batch}. To get it again: phasepanel links list {slug} --batch {batch}")


@app.command(name="list")
def list_(slug: Slug, batch: Batch = None, group: Group = None, state: State = None) -> None:
    """Print the links as CSV, with whether each was opened and finished."""
    from phasepanel.accounts.events import Downloaded
    from phasepanel.exports.personal_links import links_csv

    typer.echo(links_csv(_links(slug, _choice(batch, group, state))), nl=False)
    record(Downloaded(name="links.csv"), slug=slug)


@app.command()
def sheet(
    slug: Slug,
    out: Annotated[Path, typer.Option(dir_okay=False, help="A file ending in .html.")],
    batch: Batch = None,
    group: Group = None,
    state: State = None,
) -> None:
    """Write a sheet of QR codes, to open in a browser and print."""
    from phasepanel.accounts.events import Downloaded
    from phasepanel.exports.personal_links import qr_sheet

    if out.suffix.lower() != ".html":
        raise UserError(f"--out must end in .html, and {out.name} does not.")
    links = _links(slug, _choice(batch, group, state))
    with reading(slug) as (_, study):
        out.write_text(qr_sheet(study, links), encoding="utf-8")
    record(Downloaded(name="links.html"), slug=slug)
    say(f"Wrote {out}. Open it in a browser, and print it.")


@app.command()
def revoke(slug: Slug, ids: Ids) -> None:
    """Make these links admit nobody. Whoever has consented by one goes on."""
    from phasepanel.actions.personal_links import revoke_links

    revoke_links(caller(slug), ids)
    say(f"Revoked: {len(set(ids))}.")


@app.command()
def replace(slug: Slug, ids: Ids) -> None:
    """Revoke these links, and print a fresh one for each invitation as CSV."""
    from phasepanel.actions.personal_links import renew_links
    from phasepanel.analysis.personal_links import Choice
    from phasepanel.exports.personal_links import mail_merge_csv

    renew_links(caller(slug), ids)
    typer.echo(mail_merge_csv(_links(slug, Choice(invitation_ids=ids))), nl=False)


def _choice(batch: int | None, group: str | None, state: str | None) -> "Choice":
    from phasepanel.analysis.personal_links import Choice, LinkState

    if state not in (None, *LinkState):
        raise UserError(f"There is no state {state!r}. Choose from {', '.join(LinkState)}.")
    return Choice(batch, group, LinkState(state) if state else None)


def _links(slug: str, choice: "Choice") -> "Sequence[LinkRow]":
    from phasepanel.analysis.personal_links import link_rows
    from phasepanel.db.address import base_url, is_local

    with reading(slug) as (session, study):
        address = base_url(session, store().settings)
        rows = link_rows(session, study=study, base_url=address, choice=choice).rows
    if not rows:
        say("The study has no such link.")
    elif is_local(address):
        say(
            f"Warning: these links lead to {address}, which opens on this machine only. Set "
            "PHASEPANEL_PUBLIC_URL, and list them again before you send them."
        )
    return rows
