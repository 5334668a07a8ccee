"""Importing as a job, from uploads or from the server folder that the operator has allowed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import events
from phasepanel.actions import importing
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.annotations.option_names import options_named_by
from phasepanel.db.store import Store
from phasepanel.errors import Code, ConflictError, ForbiddenError, NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue, latest_job
from phasepanel.procedures.import_options import FORM_LABELS
from phasepanel.procedures.import_request import ImportRequest
from phasepanel.procedures.models import RecordingPart
from phasepanel.procedures.plan import Plan
from phasepanel.procedures.uploads import UploadKind, Uploads
from phasepanel.studies.models import Study


@options_named_by(FORM_LABELS)
def request_import(caller: Caller, request: ImportRequest) -> Job:
    """Queue an import, or its dry run."""
    # Every study's recordings may lie in the server folder.
    names_folder = (request.videos_folder, request.annotations_folder) != (None, None)
    if names_folder and not caller.owns_installation:
        raise ForbiddenError("Only the installation's owner imports from the server's folder.")
    # A mistake is told now, not by the job.
    _require_as_checked(caller.store, request, _arguments(caller.store, caller.study_id, request))
    with changing(caller, procedures=NO_PROCEDURE) as change:
        change.record(events.ImportChecked() if request.dry_run else events.Imported())
        title = "Check the import" if request.dry_run else "Import"
        return enqueue(change.session, request, study_id=caller.study_id, title=title)


def last_import(session: Session, *, study: Study) -> Job | None:
    return latest_job(session, ImportRequest, study_id=study.id)


@options_named_by(FORM_LABELS)
def run_import(attempt: Attempt, request: ImportRequest) -> None:
    """What was found becomes the job's result, whether or not anything could be imported."""
    store, study_id = attempt.store, attempt.study_id
    arguments = _arguments(store, study_id, request)
    files = _files_digest(store, arguments)
    plan = importing.plan_import(store, study_id=study_id, progress=attempt.progress, **arguments)
    _require_as_checked(store, request, arguments)  # Only now have the annotations been read.
    result = _findings(plan, Uploads(store.media_dir, study_id)) | {"files": files}
    if not (request.dry_run or plan.findings.problems):
        done = importing.apply_import(
            store, study_id=study_id, plan=plan, progress=attempt.progress
        )
        result |= {"summary": done.summary(), "failures": done.failures}
    with attempt.write() as session:
        session.get_one(Job, attempt.job_id).result = result
    if not request.dry_run:
        plan.findings.raise_problems()


def remove_upload(caller: Caller, kind: UploadKind, name: str) -> None:
    """A recording can be removed only while no procedure uses it."""
    path = Uploads(caller.store.media_dir, caller.study_id).path(kind, name)
    with changing(caller, procedures=NO_PROCEDURE) as change:
        if not path.is_file():
            raise NotFoundError(f"There is no upload {path.name}.")
        users = select(RecordingPart.path).filter_by(path=str(path.resolve()))
        if change.session.scalar(users.limit(1)):
            raise UserError(f"A procedure is made from {path.name}. Remove that procedure first.")
        change.record(events.UploadRemoved(name=name))
        path.unlink()


def server_folders(store: Store) -> list[str]:
    """The allowed folder and two levels below it, as `ImportRequest` names them."""
    root = store.settings.recordings_dir
    if root is None or not root.is_dir():
        return []
    below = (
        path.relative_to(root).as_posix() for level in ("*/", "*/*/") for path in root.glob(level)
    )
    return [".", *sorted(name for name in below if name.isprintable() and "/." not in f"/{name}")]


def _arguments(store: Store, study_id: int, request: ImportRequest) -> dict[str, Any]:
    uploads = Uploads(store.media_dir, study_id)

    def source(folder: str | None, kind: UploadKind) -> Path:
        if folder is None:
            if not uploads.folder(kind).is_dir():
                raise UserError(f"Upload the {kind} first.")
            return uploads.folder(kind)
        if store.settings.recordings_dir is None or folder not in server_folders(store):
            raise UserError(f"{folder!r} is no folder within PHASEPANEL_RECORDINGS_DIR.")
        return store.settings.recordings_dir / folder

    def table(name: str | None) -> Path | None:
        return None if name is None else uploads.path(UploadKind.TABLES, name)

    videos = source(request.videos_folder, UploadKind.RECORDINGS)
    with store.read() as session:
        is_needed = importing.needs_annotations(session, study=session.get_one(Study, study_id))
    is_uploaded = any(file.shelf == UploadKind.ANNOTATIONS for file in uploads.files())
    is_given = is_uploaded or request.annotations_folder is not None
    reads = is_given or (is_needed and not request.unannotated)
    return {
        "videos": videos,
        "annotations": source(request.annotations_folder, UploadKind.ANNOTATIONS)
        if reads
        else None,
        "unannotated": request.unannotated,
        "attributes": table(request.attributes),
        "options": request.read_options(table),
    }


def _require_as_checked(store: Store, request: ImportRequest, arguments: dict[str, Any]) -> None:
    if request.checked and request.checked != _files_digest(store, arguments):
        raise ConflictError(
            "Files were added, replaced or removed after the check, so nothing was imported.",
            Code.FILES_CHANGED,
        )


def _files_digest(store: Store, arguments: dict[str, Any]) -> str:
    """A digest of the names, sizes and times of all files that the import could read.

    Hidden files change by themselves, and so does the installation if it lies within a folder.
    """
    paths = {
        path
        for folder in {arguments["videos"], arguments["annotations"]} - {None}
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and (folder.is_relative_to(store.media_dir) or not path.is_relative_to(store.media_dir))
    }
    paths |= {arguments["attributes"], arguments["options"].label_names} - {None}
    stats = ((path, path.stat()) for path in sorted(paths) if path.is_file())
    return digest([(ascii(str(path)), stat.st_size, stat.st_mtime_ns) for path, stat in stats])


def _findings(plan: Plan, uploads: Uploads) -> dict[str, Any]:
    def as_uploaded(lines: list[str]) -> list[str]:
        for kind in UploadKind:
            lines = [line.replace(f"{uploads.folder(kind)}/", "") for line in lines]
        return lines

    return {
        "procedures": [asdict(row) for row in importing.preview(plan)],
        "problems": as_uploaded(plan.findings.problems),
        "statements": as_uploaded(plan.findings.statements()),
        "unknown_labels": [asdict(label) for label in plan.unknown_labels],
        "failures": plan.failures,
        "summary": None,
    }
