"""What the pages' script asks for: stimuli, their versions, suggestions, and receipts."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from mimetypes import guess_type
from typing import Any, BinaryIO, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import ValidationError
from sqlalchemy.orm import Session

from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.studies.wording import WORDS
from phasepanel.survey import responses
from phasepanel.survey.assisted import second_round
from phasepanel.survey.responses import GivenResponse, Receipt, SectionFeedback
from phasepanel.survey.stimuli import serve_stimulus, versions_for_code
from phasepanel.web.context import StoreDep
from phasepanel.web.survey.common import PREFIX, PRIVATE_COOKIE

router = APIRouter(prefix=PREFIX)

Result = TypeVar("Result")

_CHUNK_BYTES = 1 << 20
# Threads of their own, so that an answer never queues behind researchers' pages and exports. More
# than a few only fight over the interpreter's lock.
_THREADS = ThreadPoolExecutor(8, "answering")


async def _run(
    begin: Callable[[], AbstractContextManager[Session]], service: Callable[[Session], Result]
) -> Result:
    """Call the service in one transaction on those threads. It has ended when this returns."""

    def transaction() -> Result:
        with begin() as session:
            return service(session)

    return await asyncio.get_running_loop().run_in_executor(_THREADS, transaction)


@router.post("/answers")
async def answer(store: StoreDep, slug: str, body: dict[str, Any], holder: str = "") -> Response:
    def service(session: Session) -> Receipt:
        given = GivenResponse.model_validate(body)
        return responses.store_answers(session, slug=slug, answers=[given])

    return await _receive(store, service, slug=slug, holder=holder)


@router.post("/feedback")
async def feedback(store: StoreDep, slug: str, body: dict[str, Any], holder: str = "") -> Response:
    def service(session: Session) -> Receipt:
        given = SectionFeedback.model_validate(body)
        return responses.store_feedback(session, slug=slug, feedback=given)

    return await _receive(store, service, slug=slug, holder=holder)


async def _receive(
    store: Store, service: Callable[[Session], Receipt], *, slug: str, holder: str
) -> Response:
    """Store what a browser sent. It keeps its copy until the reply says `stored` or `discard`.

    `holder` is the public id of the participant who gave it.
    """
    try:
        receipt = await _run(store.write, service)
    except ValidationError as error:
        status, detail = 422, "\n".join(problem["msg"] for problem in error.errors())
    except UserError as error:
        status, detail = 404 if isinstance(error, NotFoundError) else 400, str(error)
    else:
        return JSONResponse({"stored": True, "mayGoOn": receipt.may_go_on, "skip": receipt.skip})
    knows = partial(responses.knows_participant, slug=slug, public_id=holder)
    try:
        return JSONResponse({"detail": detail, "discard": await _run(store.read, knows)}, status)
    except NotFoundError as error:
        # Not a 404, on which a page of release 0.1 that is still open would discard the answer.
        raise HTTPException(503, WORDS["no_study"]["text"]) from error


@router.get("/versions")
async def versions(request: Request, store: StoreDep, slug: str) -> Response:
    """Asked before each picture is shown, and every few seconds while one is.

    The list is left out for a browser that names its digest, since it may have hundreds of entries.
    """
    service = partial(versions_for_code, slug=slug, code=request.cookies.get(PRIVATE_COOKIE, ""))
    found = await _run(store.read, service)
    if (known := digest(found)) == request.headers.get("Known-Versions"):
        return JSONResponse({"digest": known})
    return JSONResponse({"digest": known, "versions": found})


@router.get("/suggestions/{question_id}")
async def suggestion(request: Request, store: StoreDep, slug: str, question_id: str) -> Response:
    code = request.cookies.get(PRIVATE_COOKIE, "")
    service = partial(second_round, slug=slug, code=code, question_id=question_id)
    try:
        return JSONResponse(await _run(store.read, service))
    except NotFoundError as error:
        return JSONResponse({"detail": str(error), "isRefused": True}, 404)


@router.get("/stimuli/{question_id}")
def stimulus(request: Request, store: StoreDep, slug: str, question_id: str) -> Response:
    code = request.cookies.get(PRIVATE_COOKIE, "")
    with store.write() as session:
        path = serve_stimulus(session, slug=slug, code=code, question_id=question_id)
    unavailable = HTTPException(503, "This picture cannot be read just now.")
    if path is None:
        raise unavailable
    try:
        file = (store.media_dir / path).open("rb")
    except OSError as error:
        raise unavailable from error
    # Not a FileResponse: its ETag and Last-Modified would tell the order in which files were cut.
    length = {"Content-Length": str(os.fstat(file.fileno()).st_size)}
    return StreamingResponse(_chunks(file), headers=length, media_type=guess_type(path)[0])


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
