"""Asking a Python function. Only the command line does, with a name typed there and then."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from io import BytesIO
from numbers import Integral
from pathlib import Path
from pkgutil import resolve_name

from PIL import Image

from phasepanel.errors import UserError
from phasepanel.runs.asking.replying import Ask, FailedRequestError, RefusedError, Said
from phasepanel.runs.asking.wording import Wording

Function = Callable[[list[Image.Image], str, list[str]], object]
"""Takes the pictures, the prompt and the options. Returns its reply, or None to abstain."""


def load_function(name: str) -> Function:
    """Import `MODULE:FUNCTION`, from what is installed or else from the current folder."""
    if not all(name.partition(":")):
        raise UserError(
            f"Name the function as MODULE:FUNCTION, such as my_model:answer, not {name}."
        )
    sys.path.append(str(Path.cwd()))
    try:
        function: Function = resolve_name(name)
    except Exception as error:
        raise UserError(f"Cannot import {name}. {type(error).__name__}: {error}") from error
    if not callable(function):
        raise UserError(f"{name} is no function.")
    return function


@asynccontextmanager
async def function_model(function: Function) -> AsyncIterator[Ask]:
    """The function as a model. An exception that it raises is never an answer."""

    async def ask(pictures: Sequence[bytes], wording: Wording) -> Said:
        return await asyncio.to_thread(_call, function, pictures, wording)

    yield ask


def _call(function: Function, pictures: Sequence[bytes], wording: Wording) -> Said:
    images = [Image.open(BytesIO(one)).convert("RGB") for one in pictures]
    try:
        reply = function(images, wording.text, wording.labels)
    except (Exception, SystemExit) as error:
        raise FailedRequestError(f"The function raised {type(error).__name__}: {error}") from error
    if reply is None or (isinstance(reply, str | Integral) and not isinstance(reply, bool)):
        return Said(None if reply is None else str(reply))
    raise RefusedError(
        f"The function returned a {type(reply).__name__}. It must return text, a scale's whole "
        "number, or None to abstain."
    )
