"""What the pages' script asks for: stimuli, their versions, suggestions, and receipts."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from mimetypes import guess_type
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from starlette.routing import Route

from phasepanel.db.store import RESERVED_CONNECTIONS, BusyError, Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.studies.wording import WORDS
from phasepanel.survey import inbox, responses
from phasepanel.survey.assisted import second_round
from phasepanel.survey.responses import GivenResponse, Receipt, SectionFeedback
from phasepanel.survey.stimuli import find_stimulus, paths_for_code, versions_of
from phasepanel.web.context import StoreDep, store_of
from phasepanel.web.survey.common import PREFIX, PRIVATE_COOKIE

router = APIRouter(prefix=PREFIX)

Result = TypeVar("Result")

_CHUNK_BYTES = 1 << 20
# Threads of their own, so that an answer never queues behind researchers' pages and exports. More
# than a few only fight over the interpreter's lock. Nothing that waits for an action runs on them.
_THREADS = ThreadPoolExecutor(RESERVED_CONNECTIONS, "answering")


async def _promptly(work: Callable[[], Result]) -> Result:
    """Do the work on those threads, and once more if it met a connection that had been lost."""
    run = partial(asyncio.get_running_loop().run_in_executor, _THREADS, work)
    try:
        return await run()
    except DBAPIError as error:
        if not error.connection_invalidated:
            raise
    return await run()


def _transaction(
    begin: Callable[[], AbstractContextManager[Session]], service: Callable[[Session], Result]
) -> Result:
    with begin() as session:
        return service(session)


async def _glance(store: Store, service: Callable[[Session], Result]) -> Result:
    return await _promptly(partial(_transaction, store.glance, service))


async def _write_in_turn(store: Store, service: Callable[[Session], Result]) -> Result:
    return await run_in_threadpool(_transaction, partial(inbox.in_turn, store), service)


async def _commit(store: Store, arrival: inbox.Arrival[Result]) -> Result:
    try:
        return await _promptly(partial(inbox.receive, store, arrival))
    except BusyError:
        return await _write_in_turn(store, arrival.store)


async def answer(request: Request) -> Response:
    store, slug = await store_of(request), request.path_params["slug"]

    async def commit() -> Receipt:
        given = GivenResponse.model_validate_json(await request.body())
        return await _commit(store, inbox.Answered(slug=slug, given=given))

    return await _receive(store, commit(), slug=slug, holder=request.query_params.get("holder", ""))


@router.post("/feedback")
async def feedback(store: StoreDep, slug: str, body: dict[str, Any], holder: str = "") -> Response:
    def service(session: Session) -> Receipt:
        given = SectionFeedback.model_validate(body)
        return responses.store_feedback(session, slug=slug, feedback=given)

    return await _receive(store, _write_in_turn(store, service), slug=slug, holder=holder)


async def _receive(store: Store, commit: Awaitable[Receipt], *, slug: str, holder: str) -> Response:
    """Store what a browser sent. It keeps its copy until the reply says `stored` or `discard`.

    `holder` is the public id of the participant who gave it.
    """
    try:
        receipt = await commit
    except ValidationError as error:
        status, detail = 422, "\n".join(problem["msg"] for problem in error.errors())
    except UserError as error:
        status, detail = 404 if isinstance(error, NotFoundError) else 400, str(error)
    else:
        return JSONResponse({"stored": True, "mayGoOn": receipt.may_go_on, "skip": receipt.skip})
    knows = partial(responses.knows_participant, slug=slug, public_id=holder)
    try:
        return JSONResponse({"detail": detail, "discard": await _glance(store, knows)}, status)
    except NotFoundError as error:
        # Not a 404, on which a page of release 0.1 that is still open would discard the answer.
        raise HTTPException(503, WORDS["no_study"]["text"]) from error


async def versions(request: Request) -> Response:
    """Asked before each picture is shown, and every few seconds while one is.

    The list is left out for a browser that names its digest, since it may have hundreds of entries.
    """
    slug, code = request.path_params["slug"], request.cookies.get(PRIVATE_COOKIE, "")
    paths = await _glance(await store_of(request), partial(paths_for_code, slug=slug, code=code))
    if (known := digest(paths)) == request.headers.get("Known-Versions"):
        return JSONResponse({"digest": known})
    return JSONResponse({"digest": known, "versions": versions_of(paths)})


@router.get("/suggestions/{question_id}")
def suggestion(request: Request, store: StoreDep, slug: str, question_id: str) -> Response:
    code = request.cookies.get(PRIVATE_COOKIE, "")
    inbox.take_in(store)
    try:
        with store.read() as session:
            due = second_round(session, slug=slug, code=code, question_id=question_id)
    except NotFoundError as error:
        return JSONResponse({"detail": str(error), "isRefused": True}, 404)
    return JSONResponse(due)


async def stimulus(request: Request) -> Response:
    store, slug = await store_of(request), request.path_params["slug"]
    question_id, code = request.path_params["question_id"], request.cookies.get(PRIVATE_COOKIE, "")
    find = partial(find_stimulus, slug=slug, code=code, question_id=question_id)
    path, is_answering = await _glance(store, find)
    if is_answering:
        await _commit(store, inbox.Served(question=question_id))
    unavailable = HTTPException(503, "This picture cannot be read just now.")
    if path is None:
        raise unavailable
    try:
        # On the common threads: a media folder that hangs must not hold up answers.
        return await run_in_threadpool(_response_with, store.media_dir / path)
    except OSError as error:
        raise unavailable from error


def _response_with(path: Path) -> Response:
    # Not a FileResponse: its ETag and Last-Modified would tell the order in which files were cut.
    file, media_type = path.open("rb"), guess_type(path)[0]
    size, first = os.fstat(file.fileno()).st_size, file.read(_CHUNK_BYTES)
    if len(first) < size:
        length = {"Content-Length": str(size)}
        return StreamingResponse(_chunks(file, first, size), headers=length, media_type=media_type)
    file.close()
    return Response(first, media_type=media_type)


async def _chunks(file: BinaryIO, chunk: bytes, size: int) -> AsyncIterator[bytes]:
    with file:
        yield chunk
        while file.tell() < size and (chunk := await run_in_threadpool(file.read, _CHUNK_BYTES)):
            yield chunk


# Nearly all requests are for these. As plain routes that come first, each costs a fifth less.
FREQUENT_ROUTES = (
    Route(f"{PREFIX}/versions", versions),
    Route(f"{PREFIX}/answers", answer, methods=["POST"]),
    Route(f"{PREFIX}/stimuli/{{question_id}}", stimulus),
)
