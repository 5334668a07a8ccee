"""The `restrictions` group."""

from typing import Annotated

import typer

from phasepanel.cli.common import Slug, caller, print_table, reading, say
from phasepanel.errors import UserError

app = typer.Typer(help="See what is hidden in a study, and lift it.", no_args_is_help=True)

Kind = Annotated[str | None, typer.Option(help="Only this kind, such as mask or excluded_stretch.")]
Procedure = Annotated[str | None, typer.Option(help="Only those on this procedure.")]


@app.command(name="list")
def list_(slug: Slug, kind: Kind = None, procedure: Procedure = None) -> None:
    """List the masks, rejected seconds, excluded stretches and withdrawals in force."""
    from phasepanel.analysis.restrictions import list_restrictions

    with reading(slug) as (session, study):
        rows = list_restrictions(session, study=study, kind=kind, procedure=procedure)
    print_table(
        ("id", "kind", "procedure", "what", "can be lifted"),
        ((r.id, r.kind, r.procedure, r.description, "yes" if r.can_lift else "no") for r in rows),
    )


@app.command()
def lift(
    slug: Slug,
    ids: Annotated[list[str] | None, typer.Argument(help="From `restrictions list`.")] = None,
    kind: Annotated[str | None, typer.Option(help="Instead of ids: all of this kind.")] = None,
    procedure: Annotated[str | None, typer.Option(help="With --kind: on this one only.")] = None,
) -> None:
    """Lift restrictions, on record. What they hid comes back."""
    from phasepanel.actions.restrictions import lift_restrictions
    from phasepanel.analysis.restrictions import list_restrictions

    if bool(ids) == bool(kind) or (procedure and not kind):
        raise UserError("Give either the restrictions' ids, or --kind and perhaps --procedure.")
    if not ids:
        with reading(slug) as (session, study):
            rows = list_restrictions(session, study=study, kind=kind, procedure=procedure)
        if not (ids := [row.id for row in rows]):
            raise UserError(
                f"No such restriction is in force. See `phasepanel restrictions list {slug}`."
            )
    lift_restrictions(caller(slug), ids)
    say(f"Lifted: {len(set(ids))}. Next: phasepanel prepare {slug}")
