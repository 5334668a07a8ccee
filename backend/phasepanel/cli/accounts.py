"""Getting in from the server's terminal."""

from typing import Annotated

import typer

from phasepanel.cli.common import begin_here, say, store

app = typer.Typer()

Name = Annotated[
    str | None, typer.Option(help="A researcher's name. Default: the installation's owner.")
]


@app.command()
def sign_in(
    name: Name = None,
    reset_password: Annotated[
        bool, typer.Option("--reset-password", help="Void the password, and ask for a new one.")
    ] = False,
) -> None:
    """Print a link that signs in to the dashboard once."""
    from phasepanel.actions.accounts import make_sign_in_link

    begin_here()
    typer.echo(make_sign_in_link(store(), name=name, void_password=reset_password))


@app.command()
def token(name: Name = None) -> None:
    """Print a new token for the REST API."""
    from phasepanel.accounts.audit import COMMAND_LINE
    from phasepanel.accounts.service import named_or_owner
    from phasepanel.actions.accounts import make_token

    begin_here()
    with store().write() as session:
        researcher = named_or_owner(session, name=name)
        secret = make_token(session, researcher, name="Command line", actor=COMMAND_LINE)
    say("Send it as `Authorization: Bearer TOKEN`. Revoke it in the dashboard, under Account.")
    typer.echo(secret)
