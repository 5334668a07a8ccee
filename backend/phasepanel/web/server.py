"""Running the web application."""

import gc
import socket
import sys

import uvicorn

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.logs import log_as_json
from phasepanel.web.app import create_app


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
        create_app(store),
        ws="none",
        timeout_graceful_shutdown=5,
        # Longer than a proxy keeps an idle connection, or a request could meet one that is closing.
        timeout_keep_alive=130,
        forwarded_allow_ips=store.settings.trusted_proxies,
        log_config=None,
        access_log=False,
        server_header=False,
    )
    _keep_pauses_short()
    uvicorn.Server(config).run([listener])


def _keep_pauses_short() -> None:
    """Keep answers quick while a researcher's request or a backup computes in another thread."""
    # An answer needs the interpreter's lock about thirty times, and would wait 5 ms for each.
    sys.setswitchinterval(0.0005)
    # A full collection stops every thread. It need not visit the code, nor come so often.
    gc.collect()
    gc.freeze()
    gc.set_threshold(5000)
