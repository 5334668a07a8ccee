"""Importing, exporting and deleting the features that heads train on."""

from pathlib import Path

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.annotations.problems import Findings
from phasepanel.errors import ForbiddenError
from phasepanel.jobs.models import Job
from phasepanel.runs.features import exporting, importing, service
from phasepanel.runs.labels import checked_text
from phasepanel.runs.models import FeatureSet


def import_features(
    caller: Caller, folder: Path, *, trunk: str, pretrained_on: str | None, findings: Findings
) -> FeatureSet | None:
    """Store a folder of `PROCEDURE.npy` under a trunk's name. None if `findings` has problems."""
    if not caller.owns_installation:
        raise ForbiddenError("Only the installation's owner names files on the server.")
    name = checked_text(trunk, "the trunk's name")
    pretrained_on = pretrained_on and checked_text(pretrained_on, "what it was pretrained on")
    with importing.staged(
        caller.store, study_id=caller.study_id, name=name, folder=folder, findings=findings
    ) as new:
        if new is None:
            return None
        with changing(caller, procedures=NO_PROCEDURE) as change:
            change.record(events.FeaturesImported(trunk=name))
            return importing.store_features(
                change.session,
                study=change.study,
                media_dir=caller.store.media_dir,
                new=new,
                pretrained_on=pretrained_on,
                findings=findings,
            )


def request_export(caller: Caller, folder: Path) -> tuple[dict[Path, Path], list[Job]]:
    """What `exporting.write_export` takes, and the jobs that must be done before it."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        change.record(events.FeaturesExported())
        return exporting.request_export(
            change.session, study=change.study, media_dir=caller.store.media_dir, folder=folder
        )


def delete_features(caller: Caller, trunk: str) -> None:
    """Delete imported features. Finished runs on them keep their answers."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        features = service.feature_set_named(change.session, study_id=caller.study_id, name=trunk)
        service.discard_files(change.session, features)
        change.session.delete(features)
        change.record(events.FeaturesDeleted(trunk=trunk))
