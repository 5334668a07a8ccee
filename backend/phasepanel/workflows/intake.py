"""Importing as a job, from uploads or from the server folder that the operator has allowed."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.annotations.option_names import options_named_by
from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue, latest_job
from phasepanel.procedures.import_options import FORM_LABELS
from phasepanel.procedures.import_request import ImportRequest
from phasepanel.procedures.models import RecordingPart
from phasepanel.procedures.plan import Plan
from phasepanel.procedures.uploads import UploadKind, Uploads
from phasepanel.studies.file import validate
from phasepanel.studies.models import Study
from phasepanel.workflows import importing
from phasepanel.workflows.studies import update_study


@options_named_by(FORM_LABELS)
def request_import(session: Session, *, store: Store, study: Study, intake: ImportRequest) -> Job:
    _arguments(store, study.id, intake)  # A mistake is told at once, not when the job runs.
    title = "Check the import" if intake.dry_run else "Import"
    return enqueue(session, intake, study_id=study.id, title=title)


def last_import(session: Session, *, study: Study) -> Job | None:
    return latest_job(session, ImportRequest, study_id=study.id)


@options_named_by(FORM_LABELS)
def run_import(attempt: Attempt, intake: ImportRequest) -> None:
    """What was found becomes the job's result, whether or not anything could be imported."""
    store, study_id = attempt.store, attempt.study_id
    arguments = _arguments(store, study_id, intake)
    plan = importing.plan_import(store, study_id=study_id, progress=attempt.progress, **arguments)
    result = _findings(plan, Uploads(store.media_dir, study_id))
    if not (intake.dry_run or plan.findings.problems):
        done = importing.apply_import(
            store, study_id=study_id, plan=plan, progress=attempt.progress
        )
        result |= {"summary": done.summary(), "failures": done.failures}
    with attempt.write() as session:
        session.get_one(Job, attempt.job_id).result = result
    if not intake.dry_run:
        plan.findings.raise_problems()


def map_labels(
    session: Session,
    *,
    study: Study,
    aliases: Mapping[str, str],
    exclude: list[str],
    ignore: list[str],
) -> None:
    """Write into the study file what unknown labels mean. `aliases` gives each label's phase."""
    if unknown := set(aliases.values()) - set(study.definition.phase_names):
        raise UserError(f"The study has no phase {min(unknown)!r}.")
    document = study.definition.model_dump(mode="json")
    for phase in document["phases"]:
        phase["aliases"] += [label for label, name in aliases.items() if name == phase["name"]]
    document["labels"]["exclude"] += exclude
    document["labels"]["ignore"] += ignore
    update_study(session, study=study, definition=validate(document, name="The study file"))


def remove_upload(session: Session, *, path: Path) -> None:
    if not path.is_file():
        raise NotFoundError(f"There is no upload {path.name}.")
    if session.scalar(select(RecordingPart.path).filter_by(path=str(path.resolve())).limit(1)):
        raise UserError(f"A procedure is made from {path.name}. Remove that procedure first.")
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


def _arguments(store: Store, study_id: int, intake: ImportRequest) -> dict[str, Any]:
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

    return {
        "videos": source(intake.videos_folder, UploadKind.RECORDINGS),
        "annotations": source(intake.annotations_folder, UploadKind.ANNOTATIONS),
        "attributes": table(intake.attributes),
        "options": intake.read_options(table),
    }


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
