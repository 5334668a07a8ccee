"""A study's languages and translations."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from phasepanel.actions import languages
from phasepanel.studies.definition.translations import Message
from phasepanel.studies.languages.overview import LanguageRow, language_overview
from phasepanel.studies.languages.sheet import TextRow, known_language, text_rows
from phasepanel.studies.service import texts_to_edit
from phasepanel.web.access import Editor, Viewer

router = APIRouter(prefix="/studies/{slug}/languages", tags=["Languages"])


class GivenTexts(BaseModel):
    texts: dict[str, Message] = Field(
        description="Each text under its key, or its plural forms. An empty one is removed."
    )
    based_on: dict[str, str] = Field(
        {}, description="The `version` of each text as you read it, to overwrite nobody's edit."
    )


@router.get("")
def list_languages(access: Viewer) -> list[LanguageRow]:
    """Each language, with the keys of the texts that are missing or outdated in it."""
    return language_overview(texts_to_edit(access.study))


@router.put("/{language}", status_code=204)
def add_language(language: str, access: Editor) -> None:
    """Offer it to participants. In a live study this is an amendment, and needs its consent."""
    languages.offer_language(access.caller, language, offered=True)


@router.delete("/{language}", status_code=204)
def remove_language(language: str, access: Editor) -> None:
    """Stop offering it. Its translations are kept."""
    languages.offer_language(access.caller, language, offered=False)


@router.get("/{language}/texts")
def list_texts(language: str, access: Viewer) -> list[TextRow]:
    """Every text beside its source. The state `shipped` is a model translation."""
    return text_rows(texts_to_edit(access.study), known_language(language))


@router.patch("/{language}/texts", status_code=204)
def translate(language: str, given: GivenTexts, access: Editor) -> None:
    """Translate or replace some texts. Sending an outdated one again says that it still fits."""
    languages.translate(access.caller, language, given.texts, based_on=given.based_on)
