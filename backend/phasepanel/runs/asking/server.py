"""Asking an OpenAI-compatible server through its chat completions."""

import asyncio
import json
from base64 import b64encode
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from typing import Any

import httpx2

from phasepanel.db.base import utcnow
from phasepanel.runs.asking.receivers import Receiver
from phasepanel.runs.asking.replying import (
    Ask,
    FailedRequestError,
    PassingError,
    RefusedError,
    Said,
    storable,
)
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.asking.wording import Wording

LARGEST_BODY_BYTES = 2**20
_LONGEST_QUOTE = 300
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_EARLY)
_NOT_LET_IN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_NOT_THERE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.GONE)


@asynccontextmanager
async def served_model(receiver: Receiver, asking: Asking) -> AsyncIterator[Ask]:
    """The receiver's model. No proxy and no redirect can take pictures or the key elsewhere."""
    # Uncompressed, so that the limit on a body's size holds for what is kept in memory.
    headers = {"Accept-Encoding": "identity"}
    if receiver.key:
        headers["Authorization"] = f"Bearer {receiver.key}"
    async with httpx2.AsyncClient(
        headers=headers, trust_env=False, follow_redirects=False, timeout=None
    ) as client:
        yield partial(_ask, client, receiver, asking)


async def _ask(
    client: httpx2.AsyncClient,
    receiver: Receiver,
    asking: Asking,
    pictures: Sequence[bytes],
    wording: Wording,
) -> Said:
    addresses = (f"data:image/jpeg;base64,{b64encode(one).decode()}" for one in pictures)
    content: list[Any] = [{"type": "image_url", "image_url": {"url": one}} for one in addresses]
    content.append({"type": "text", "text": wording.text})
    request = {"model": asking.model, "messages": [{"role": "user", "content": content}]}
    body, url = bytearray(), f"{receiver.url}/chat/completions"
    try:
        # One limit for the whole exchange: a limit for each read would let a trickle go on.
        async with (
            asyncio.timeout(asking.timeout_s),
            client.stream("POST", url, json=asking.parameters | request) as response,
        ):
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > LARGEST_BODY_BYTES:
                    raise PassingError("The server's reply was larger than 1 MB.")
    except TimeoutError:
        raise PassingError(f"The server took over {asking.timeout_s:g} s to reply.") from None
    except httpx2.HTTPError as error:
        cause = _quoted(str(error) or type(error).__name__, receiver)
        raise PassingError(f"The connection to {receiver.url} failed: {cause}") from None
    document = _document(body)
    if not response.is_success:
        raise _failure(response, _quoted(_complaint(document), receiver), receiver, asking)
    return _said(document, receiver)


def _document(body: bytearray) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _said(document: Any, receiver: Receiver) -> Said:
    match document:
        case {"error": error} if error:
            raise PassingError(f"The server failed: {_quoted(_complaint(document), receiver)}")
        case {"choices": [{"message": dict(message)} as choice]} if not choice.get("error"):
            ending, text = choice.get("finish_reason"), _text(message.get("content"))
            refusal = _text(message.get("refusal"))
            has_ended = ending in ("stop", "length", "content_filter")
            if ending not in ("error", "abort") and (text or refusal or has_ended):
                is_whole = not refusal and ending not in ("length", "content_filter")
                served_by = _quoted(_text(document.get("model")), receiver) or None
                return Said(_without_key(text or refusal, receiver), is_whole, served_by)
    raise PassingError("What the server sent was no chat completion, or only part of one.")


def _text(content: Any) -> str:
    """A message's text, which some servers give as a list of parts."""
    if isinstance(content, list):
        texts = (part.get("text") for part in content if isinstance(part, dict))
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _failure(
    response: httpx2.Response, complaint: str, receiver: Receiver, asking: Asking
) -> Exception:
    status = response.status_code
    said = f"The server answered with status {status}{f': {complaint}' if complaint else '.'}"
    if status == HTTPStatus.TOO_MANY_REQUESTS or response.is_server_error or status in _PASSING:
        wait_s = _seconds_to_wait(response.headers.get("Retry-After", ""))
        is_throttled = status == HTTPStatus.TOO_MANY_REQUESTS or wait_s > 0
        return PassingError(said, is_throttled=is_throttled, wait_s=wait_s)
    if not response.is_client_error:
        return RefusedError(
            f"{receiver.url} answered with a redirect (status {status}). Pictures follow none: "
            "use the server's final address."
        )
    if status in _NOT_LET_IN:  # Its own words are left out, as they may quote part of the key.
        fix = (
            "Check its key" if receiver.key else "Name it in PHASEPANEL_RECEIVERS, and put its key"
        )
        return RefusedError(
            f"{receiver.url} refused access (status {status}). {fix} in PHASEPANEL_RECEIVER_KEYS."
        )
    if status in _NOT_THERE:
        return RefusedError(
            f"{said} Check that {receiver.url} is the base of its API, which mostly ends in /v1, "
            f"and that it has the model {asking.model}."
        )
    return FailedRequestError(said)


def _complaint(document: Any) -> str:
    """The message in an error's body, in the forms that the common servers use."""
    match document:
        case {"error": {"message": str(text)} | str(text)} | {"message": str(text)}:
            return text
        case {"detail": str(text)}:
            return text
    return ""


def _seconds_to_wait(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(retry_after) - utcnow()).total_seconds())
    return 0


def _without_key(text: str, receiver: Receiver) -> str:
    return text.replace(receiver.key, "[key]") if receiver.key else text


def _quoted(text: str, receiver: Receiver) -> str:
    """A server's words, made fit for a message: short, on one line, and without the key."""
    printable = (c if c.isprintable() else " " for c in _without_key(text, receiver))
    return storable(" ".join("".join(printable).split())[:_LONGEST_QUOTE])
