"""Features that were computed elsewhere, for the built-in heads to train on."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel

from phasepanel.actions import features
from phasepanel.annotations.problems import Findings
from phasepanel.runs.features.service import feature_sets
from phasepanel.studies.definition.training import FilePath
from phasepanel.web.access import Editor, Viewer
from phasepanel.web.api.shapes import Label

router = APIRouter(prefix="/studies/{slug}/features", tags=["Runs"])


class NewFeatures(BaseModel):
    folder: FilePath
    trunk: Label
    pretrained_on: Label | None = None


class FeaturesRow(BaseModel):
    trunk: str
    width: int
    pretrained_on: str | None


class ImportedFeatures(BaseModel):
    summary: str
    statements: list[str]


@router.get("")
def list_features(access: Viewer) -> list[FeaturesRow]:
    with access.store.read() as session:
        return [
            FeaturesRow(trunk=one.name, width=one.width, pretrained_on=one.pretrained_on)
            for one in feature_sets(session, study_id=access.study.id).values()
        ]


@router.post("")
def import_features(given: NewFeatures, access: Editor) -> ImportedFeatures:
    """Read PROCEDURE.npy, seconds × width, from a folder on the server. For its owner only."""
    findings = Findings()
    stored = features.import_features(
        access.caller,
        access.store.media_dir / Path(given.folder),
        trunk=given.trunk,
        pretrained_on=given.pretrained_on,
        findings=findings,
    )
    findings.raise_problems()
    assert stored
    return ImportedFeatures(summary=stored.summary, statements=findings.statements())


@router.delete("", status_code=204)
def delete_features(trunk: Label, access: Editor) -> None:
    """Finished runs on them keep their answers."""
    features.delete_features(access.caller, trunk)
