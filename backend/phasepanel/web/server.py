"""Running the web application."""

import socket

import uvicorn

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.logs import log_as_json
from phasepanel.web.app import create_app
from phasepanel.web.pauses import with_short_pauses


def listen(*, host: str, port: int) -> socket.socket:
    """Take the port before anything else starts, so that a busy one is a quick, clear error."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_server(store: Store, listener: socket.socket) -> None:
    """Serve until interrupted."""
    log_as_json()
    config = uvicorn.Config(
        with_short_pauses(create_app(store)),
        ws="none",
        timeout_graceful_shutdown=5,
        # Longer than a proxy keeps an idle connection, or a request could meet one that is closing.
        timeout_keep_alive=130,
        forwarded_allow_ips=store.settings.trusted_proxies,
        log_config=None,
        access_log=False,
        server_header=False,
    )
    uvicorn.Server(config).run([listener])
