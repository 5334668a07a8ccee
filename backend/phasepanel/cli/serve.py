"""Commands that keep running."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from phasepanel.cli.common import begin_here, say, store

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Serve the survey, the dashboard and the REST API."""
    from phasepanel.accounts.service import installation_owner, sign_in_link
    from phasepanel.db.address import base_url

    with serving(host, port) as run:
        with store().write() as session:
            owner = installation_owner(session)
            lines = [f"The dashboard is at {base_url(session, store().settings)}/admin"]
            if owner.password_hash is None:
                link = sign_in_link(session, researcher=owner, settings=store().settings)
                lines.append(f"Create the owner's account with this one-time link: {link}")
        say("\n".join(lines))
        run()


@app.command()
def worker(
    queue: Annotated[
        list[str] | None, typer.Option(help="media or ml. Default: both, one job at a time.")
    ] = None,
) -> None:
    """Work on jobs from the broker."""
    from phasepanel.db.schema import open_store
    from phasepanel.jobs.models import Queue
    from phasepanel.settings import Settings
    from phasepanel.worker.celery_runner import work

    if set(queue or ()) - set(Queue):
        raise typer.BadParameter("choose media or ml", param_hint="--queue")
    work(open_store(Settings(), migrate=False), queues=[Queue(name) for name in queue or Queue])


@contextmanager
def serving(host: str, port: int) -> Iterator[Callable[[], None]]:
    """Take the port and look after jobs. Yields the function that serves until interrupted."""
    from phasepanel.db.address import remember_address
    from phasepanel.web.server import listen, run_server
    from phasepanel.worker.background import background_tasks

    with listen(host=host, port=port) as listener:
        begin_here()
        with store().write() as session:
            remember_address(session, store().settings, host=host, port=listener.getsockname()[1])
        with background_tasks(store()):
            yield lambda: run_server(store(), listener)
