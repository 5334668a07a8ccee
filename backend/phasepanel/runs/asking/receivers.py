"""Where pictures may go: to this machine, or to a server that the installation's owner named."""

import socket
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from phasepanel.errors import ForbiddenError, UserError
from phasepanel.settings import Settings, is_server_address


@dataclass(frozen=True)
class Receiver:
    """An OpenAI-compatible server that may be sent pictures. Only a named one has a key."""

    url: str
    name: str | None = None
    key: str | None = field(default=None, repr=False)


def named_receivers(settings: Settings) -> dict[str, Receiver]:
    """The receivers in the installation's settings, by name."""
    keys = settings.keys_by_receiver
    return {
        name: Receiver(url, name, keys.get(name)) for name, url in settings.receiver_urls.items()
    }


def receiver_named(settings: Settings, name: str) -> Receiver:
    if receiver := named_receivers(settings).get(name):
        return receiver
    raise UserError(
        f"The installation has no receiver named {name!r}. Its owner names receivers in "
        "PHASEPANEL_RECEIVERS, for the server and its workers alike."
    )


def receiver_at(settings: Settings, url: str) -> Receiver:
    """The receiver with this address. Any other machine is refused without being contacted."""
    url = url.rstrip("/")
    if not is_server_address(url):
        # It is not quoted, as it may hold a key.
        raise UserError(
            "The server's address must look like http://127.0.0.1:8080/v1, without a password or "
            "a query."
        )
    for receiver in named_receivers(settings).values():
        if receiver.url == url:
            return receiver
    if not _is_loopback(urlsplit(url).hostname or ""):
        raise ForbiddenError(
            "Pictures go only to this machine (127.0.0.1, [::1] or localhost), unless the "
            "installation's owner has named the receiver. If these pictures may leave it, set "
            f"PHASEPANEL_RECEIVERS=NAME={url}"
        )
    return Receiver(url)


def _is_loopback(host: str) -> bool:
    """No name but `localhost` is looked up, since another could lead elsewhere the next time."""
    try:
        if host == "localhost":
            return all(ip_address(one[4][0]).is_loopback for one in socket.getaddrinfo(host, None))
        return ip_address(host).is_loopback
    except (ValueError, socket.gaierror):
        return False
