"""The features of the study's own trunk, written as `runs features` reads them."""

import re
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.files import written_aside
from phasepanel.jobs.models import Job
from phasepanel.runs.caches import request_features
from phasepanel.runs.inputs import Files, sources_of
from phasepanel.runs.plans import settings_for
from phasepanel.studies.models import Study


def request_export(
    session: Session, *, study: Study, media_dir: Path, folder: Path
) -> tuple[dict[Path, Path], list[Job]]:
    """Each file to write with the stored file that it comes from, and the jobs that make those."""
    sources, files = sources_of(session, study=study), Files(media_dir, study.id)
    if not sources:
        raise UserError("No recording has phase annotations, so there are no features to write.")
    settings, _ = settings_for(
        session, study=study, media_dir=media_dir, sources=sources, recipe="frozen"
    )
    copies = {
        folder / (re.sub(r'^\.|[\\/:*?"<>|]', "_", name) + ".npy"): files.frozen_features(
            source.recording.key, settings.trunk
        )
        for name, source in sources.items()
    }
    if len(copies) < len(sources):
        raise UserError("Two procedures differ only in signs that a file's name cannot hold.")
    if taken := [path for path in copies if path.exists()]:
        raise UserError(f"{taken[0]} exists already. Choose an empty folder.")
    jobs = request_features(session, files=files, sources=sources.values(), trunk=settings.trunk)
    return copies, jobs


def write_export(copies: dict[Path, Path]) -> None:
    """Write the files of `request_export`, once its jobs are done."""
    if not all(stored.exists() for stored in copies.values()):
        raise UserError("A procedure changed while its features were made. Export again.")
    for path, stored in copies.items():
        with written_aside(path) as aside:
            np.save(aside, load_file(stored)["features"])
