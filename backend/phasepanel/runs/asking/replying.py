"""What a job needs of whoever it asks, and the three ways in which a request can fail."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from phasepanel.errors import UserError
from phasepanel.runs.asking.wording import Wording

LONGEST_REPLY = 50_000


class Said(NamedTuple):
    """A model's reply. None for `text` is a function's way to abstain."""

    text: str | None
    # False if it was cut off, filtered or declined, so that no answer may be read from it.
    is_whole: bool = True
    # The model that the server says has replied.
    served_by: str | None = None


Ask = Callable[[Sequence[bytes], Wording], Awaitable[Said]]
"""Sends JPEG pictures with a prompt, once."""

Model = AbstractAsyncContextManager[Ask]
"""A model that can be asked for as long as the block lasts."""


class FailedRequestError(Exception):
    """This request got no reply, and repeating it would not help. Other requests may get one."""


class PassingError(FailedRequestError):
    """This request got no reply this time, so it is tried again."""

    def __init__(self, message: str, *, is_throttled: bool = False, wait_s: float = 0) -> None:
        super().__init__(message)
        self.is_throttled, self.wait_s = is_throttled, wait_s


class RefusedError(UserError):
    """No request will get a reply until someone changes something, so the job stops."""


def storable(text: str) -> str:
    """The text without what a database cannot hold: null characters and half characters."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
