"""Studies, their files and their life cycle."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel

from phasepanel.accounts import members
from phasepanel.accounts.models import StudyRole
from phasepanel.actions import life_cycle, studies
from phasepanel.analysis.next_step import next_step
from phasepanel.analysis.precision import expected_precision
from phasepanel.db.paging import Page, page_of
from phasepanel.errors import UserError
from phasepanel.items.listed import has_list
from phasepanel.studies import service
from phasepanel.studies.definition.document import Slug
from phasepanel.studies.file import (
    is_unicode,
    parse_study_file,
    preset_text,
    study_file_text,
    validate,
)
from phasepanel.studies.links import has_shared_link, survey_path
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.protocol import protocol_text
from phasepanel.survey.qr import qr_image
from phasepanel.web.access import Editor, Owner, Paged, SignedIn, Viewer, access_to
from phasepanel.web.api.shapes import Label
from phasepanel.web.context import StoreDep, absolute_url, attachment

router = APIRouter(prefix="/studies", tags=["Studies"])


class NewStudy(BaseModel):
    slug: Slug
    title: Label | None = None
    preset: Label | None = None
    copy_of: Slug | None = None


class NewStatus(BaseModel):
    status: StudyStatus
    consent_checked: bool = False
    de_identified: bool = False


class StudyRow(BaseModel):
    slug: str
    title: str
    status: StudyStatus
    role: StudyRole
    created_at: datetime
    frozen_at: datetime | None

    @classmethod
    def of(cls, study: Study, role: StudyRole) -> "StudyRow":
        return cls(
            slug=study.slug,
            title=study.definition.title,
            status=study.status,
            role=role,
            created_at=study.created_at,
            frozen_at=study.frozen_at,
        )


class StudyDetail(StudyRow):
    next_step: str
    definition_hash: str


@router.get("")
def list_studies(store: StoreDep, me: SignedIn, window: Paged) -> Page[StudyRow]:
    with store.read() as session:
        roles = members.roles_by_study(session, researcher=me)
        rows = [
            StudyRow.of(study, StudyRole.OWNER if me.is_owner else roles[study.id])
            for study in service.list_studies(session)
            if me.is_owner or study.id in roles
        ]
    return page_of(rows, window)


@router.post("", status_code=201)
def create_study(given: NewStudy, store: StoreDep, me: SignedIn) -> StudyRow:
    """From a `preset` (rapn, cholec80, blank, assisted, cvs), or as a `copy_of` another study."""
    if given.copy_of:
        document = access_to(
            store, me, given.copy_of, StudyRole.VIEWER
        ).study.definition.model_dump()
        document["analysis"]["runs"] = {}  # Those belong to the other study.
    else:
        preset = preset_text(given.preset or "blank").encode()
        document = parse_study_file(preset, name="The preset").model_dump()
    names = given.model_dump(include={"slug", "title"}, exclude_none=True)
    study = studies.create_study(store, validate(document | names, name="The study"), researcher=me)
    return StudyRow.of(study, StudyRole.OWNER)


@router.get("/{slug}")
def get_study(access: Viewer) -> StudyDetail:
    with access.store.read() as session:
        return StudyDetail(
            **dict(StudyRow.of(access.study, access.role)),
            next_step=next_step(session, study=access.study).text,
            definition_hash=access.study.definition.hash,
        )


@router.delete("/{slug}", status_code=204)
def delete(access: Owner, confirm: Annotated[str, Body(embed=True)]) -> None:
    """Delete its answers, derived files and uploads for good. `confirm` repeats the slug."""
    if confirm != access.study.slug:
        raise UserError(f"To delete the study, confirm with its slug: {access.study.slug}")
    studies.delete_study(access.caller)


@router.get("/{slug}/definition")
def get_definition(access: Viewer) -> dict[str, Any]:
    """The study file as JSON."""
    return access.study.definition.model_dump(mode="json")


@router.put("/{slug}/definition", status_code=204)
def replace_definition(document: dict[str, Any], access: Editor, based_on: str = "") -> None:
    """With `based_on`, the study's `definition_hash`, someone else's edit is never overwritten.

    The study keeps its masks, even those that the new file lacks.
    """
    studies.update_study(access.caller, validate(document, name="The study"), based_on=based_on)


@router.get("/{slug}/file", response_class=Response)
def download_study_file(access: Viewer) -> Response:
    text, name = study_file_text(access.study.definition), f"{access.study.slug}.toml"
    return Response(text, media_type="application/toml", headers=attachment(name))


@router.put("/{slug}/file", status_code=204)
def upload_study_file(
    access: Editor,
    file: Annotated[bytes, Body(media_type="application/octet-stream")],
    response: Response,
) -> None:
    """The body is the TOML file, as it was saved. The study keeps its masks.

    Text that is not Unicode is read as Windows-1252, and the header `PhasePanel-Encoding` says so.
    """
    studies.update_study(access.caller, parse_study_file(file, name="The study file"))
    if not is_unicode(file):
        response.headers["PhasePanel-Encoding"] = "windows-1252"


@router.get("/{slug}/protocol", response_class=Response)
def download_protocol(access: Viewer) -> Response:
    """In Markdown, for an ethics committee or a registry."""
    name = f"{access.study.slug}-protocol.md"
    with access.store.read() as session:
        text = protocol_text(access.study, is_listed=has_list(session, study=access.study))
    return Response(text, media_type="text/markdown", headers=attachment(name))


@router.get("/{slug}/precision")
def get_expected_precision(access: Viewer) -> dict[str, str]:
    """What the study can show if every seat is filled, by simulation."""
    with access.store.read() as session:
        return {"text": expected_precision(session, study=access.study)}


@router.put("/{slug}/status", status_code=204)
def set_status(given: NewStatus, access: Editor) -> None:
    """Leaving draft shows patient video to others, and needs `de_identified`.

    Opening for the first time also needs `consent_checked`. Neither a pilot nor the study starts
    while an item is not screened or a flag is open. Closing is final.
    """
    life_cycle.set_status(access.caller, **dict(given))


@router.get("/{slug}/link")
def get_link(access: Editor, request: Request) -> dict[str, str]:
    """The participants' shared link. During a pilot it is the pilot's own."""
    return {"link": absolute_url(request, survey_path(access.study))}


@router.post("/{slug}/link")
def replace_link(access: Owner, request: Request) -> dict[str, str | None]:
    """Old shared links stop admitting people. Those who have started go on."""
    study = life_cycle.replace_links(access.caller)
    return {"link": absolute_url(request, survey_path(study)) if has_shared_link(study) else None}


@router.get("/{slug}/qr.svg", response_class=Response)
def get_qr_code(access: Editor, request: Request) -> Response:
    return Response(qr_image(get_link(access, request)["link"]), media_type="image/svg+xml")
