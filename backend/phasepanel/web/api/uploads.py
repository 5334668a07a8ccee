"""Resumable uploads: the core of the tus protocol (1.0.0), with its creation extension."""

import asyncio
from base64 import b64decode
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from starlette.requests import ClientDisconnect

from phasepanel.accounts.events import UploadBegun
from phasepanel.actions.import_jobs import remove_upload
from phasepanel.db.paging import Page, page_of
from phasepanel.errors import UserError
from phasepanel.procedures.uploads import LARGEST_BYTES, Transfer, UploadedFile, UploadKind, Uploads
from phasepanel.web.access import Access, Editor, Paged

router = APIRouter(prefix="/studies/{slug}", tags=["Uploads"])

_VERSION = "1.0.0"
_TUS = {"Tus-Resumable": _VERSION}
# A connection that died unnoticed would keep the file locked against the one that resumes it.
_SILENCE_S = 30


def _uploads(access: Access) -> Uploads:
    return Uploads(access.store.media_dir, access.study.id)


@router.options("/uploads", status_code=204, response_class=Response)
def describe_uploads(access: Editor) -> Response:
    """The version of tus, its extensions, and the size of the largest file."""
    offered = {"Tus-Version": _VERSION, "Tus-Extension": "creation"}
    return Response(status_code=204, headers=_TUS | offered | {"Tus-Max-Size": str(LARGEST_BYTES)})


@router.post("/uploads", status_code=201, response_class=Response)
def begin_upload(
    access: Editor,
    upload_length: Annotated[int, Header(ge=0)],
    upload_metadata: Annotated[str, Header()],
) -> Response:
    """Begin a tus upload. Its metadata are `name` and `shelf` (recordings, annotations, tables)."""
    try:
        pairs = (pair.strip().partition(" ") for pair in upload_metadata.split(","))
        metadata = {key: b64decode(value).decode() for key, _, value in pairs}
        kind = UploadKind(metadata["shelf"])
        transfer = Transfer(kind=kind, name=metadata["name"], size=upload_length)
    except (ValueError, KeyError):
        raise UserError("Upload-Metadata needs `name` and `shelf`, each in Base64.") from None
    if transfer.size > LARGEST_BYTES:
        limit = f"{transfer.name} is over {LARGEST_BYTES // 10**9} GB, the limit."
        raise HTTPException(413, limit, headers=_TUS)
    upload_id = _uploads(access).begin(transfer)
    access.caller.note(UploadBegun(name=transfer.name))
    location = f"/api/v1/studies/{access.study.slug}/uploads/{upload_id}"
    return Response(status_code=201, headers=_TUS | {"Location": location})


@router.head("/uploads/{upload_id}", response_class=Response)
def get_upload_offset(upload_id: str, access: Editor) -> Response:
    transfer, offset = _uploads(access).resume(upload_id)
    return Response(
        headers=_TUS | {"Upload-Offset": str(offset), "Upload-Length": str(transfer.size)}
    )


@router.patch("/uploads/{upload_id}", status_code=204, max_body_size=LARGEST_BYTES)
async def continue_upload(
    upload_id: str, access: Editor, request: Request, upload_offset: Annotated[int, Header(ge=0)]
) -> Response:
    """Append the body at `Upload-Offset`. What arrives is kept if the connection breaks."""
    uploads = _uploads(access)
    transfer, _ = uploads.state(upload_id)
    chunks, offset = request.stream(), upload_offset
    async with contextmanager_in_threadpool(uploads.appending(upload_id, offset=offset)) as file:
        with suppress(ClientDisconnect, TimeoutError):
            while chunk := await asyncio.wait_for(anext(chunks), _SILENCE_S):
                if offset + len(chunk) > transfer.size:
                    raise UserError("More was sent than Upload-Length announced.")
                offset += await run_in_threadpool(file.write, chunk)
    return Response(status_code=204, headers=_TUS | {"Upload-Offset": str(offset)})


@router.get("/files")
def list_uploaded_files(access: Editor, window: Paged) -> Page[UploadedFile]:
    return page_of(_uploads(access).files(), window)


@router.delete("/files", status_code=204)
def remove_uploaded_file(shelf: UploadKind, name: str, access: Editor) -> None:
    """A recording can be removed only while no procedure uses it."""
    remove_upload(access.caller, shelf, name)
