"""Where this installation is reached, for the links that commands print."""

from urllib.parse import urlsplit

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasepanel.db.models import Installation
from phasepanel.settings import Settings

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def base_url(session: Session, settings: Settings) -> str:
    served = session.scalar(select(Installation.served_url))
    return (settings.public_url or served or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}").rstrip("/")


def is_local(url: str) -> bool:
    """Whether the address leads nowhere from another machine."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def remember_address(session: Session, settings: Settings, *, host: str, port: int) -> None:
    host = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    listening = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    session.execute(update(Installation).values(served_url=settings.public_url or listening))
