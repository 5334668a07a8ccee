"""The command that says which models stand against the readers."""

from typing import Annotated

import typer

from phasepanel.cli.common import Slug, caller, print_table, reading, say
from phasepanel.errors import UserError


def _conditions(what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="CONDITION", help=f"{what} Repeatable.")
    return option


def choose(
    slug: Slug,
    model: Annotated[
        str | None, typer.Argument(help="A model's name, HEAD@TRUNK, or a run's id.")
    ] = None,
    primary: Annotated[list[str] | None, _conditions("Make it primary there.")] = None,
    secondary: Annotated[list[str] | None, _conditions("Make it secondary there.")] = None,
    off: Annotated[list[str] | None, _conditions("Do not compare it there.")] = None,
    name: Annotated[str | None, typer.Option(help="Your own name for it from now on.")] = None,
) -> None:
    """Show which models stand against each condition's readers, or change that for one model."""
    from phasepanel.actions.choosing import ModelChoice, choose_models
    from phasepanel.analysis.model_list import Part

    given = zip(Part, (primary, secondary, off), strict=True)
    parts = {(condition, part) for part, conditions in given for condition in conditions or ()}
    if len(dict(parts)) < len(parts):
        raise UserError("Give each condition only one of --primary, --secondary and --off.")
    if bool(model) != bool(parts or name):
        raise UserError("Give a model together with --primary, --secondary, --off or --name.")
    if model:
        choose_models(caller(slug), [ModelChoice(model.strip(), dict(sorted(parts)), name)])
    _print_models(slug)


def _print_models(slug: str) -> None:
    from phasepanel.analysis.model_list import Part, model_rows
    from phasepanel.analysis.notices import plan_changes
    from phasepanel.analysis.scope import Scope

    with reading(slug) as (session, study):
        rows, changes = model_rows(session, study=study), plan_changes(Scope.of(session, study))
    print_table(
        ["Model", "Condition", "Part", "Run"],
        [
            [
                row.model,
                cell.condition,
                cell.part + ", sees more than readers" * (cell.sees_more and cell.part != Part.OFF),
                cell.title or "none yet",
            ]
            for row in rows
            for cell in row.conditions
        ],
    )
    if changes:
        say("The plan has changed since the first live response, so results are exploratory.")
