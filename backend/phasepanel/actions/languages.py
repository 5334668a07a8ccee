"""Offering a study in a language, and translating or rewording its texts."""

from collections.abc import Mapping

from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.actions.studies import replace_definition
from phasepanel.errors import ConflictError, UserError
from phasepanel.studies.file import validate
from phasepanel.studies.languages.phrases import general_form
from phasepanel.studies.languages.sheet import known_language, text_rows
from phasepanel.studies.service import texts_to_edit


def offer_language(caller: Caller, code: str, *, offered: bool) -> None:
    """Add a language to the study's list, or take it off. Its translations stay either way."""
    language = known_language(code)
    with changing(caller, procedures=NO_PROCEDURE) as change:
        listed = change.study.definition.languages
        if offered == (language in listed):
            return
        if language == listed[0]:
            raise UserError(
                "The study's own texts are written in its first language. To change that, edit "
                "the list of languages in the study file."
            )
        languages = [*listed, language] if offered else [k for k in listed if k != language]
        document = change.study.definition.model_dump(mode="json") | {"languages": languages}
        replace_definition(change, validate(document, name="The study"))


def translate(
    caller: Caller, code: str, texts: Mapping[str, object], *, based_on: Mapping[str, str]
) -> None:
    """Store these translations as fitting today's sources, and keep all others.

    An empty one is removed. `based_on` gives the `version` of each text as it was edited.
    """
    language = known_language(code)
    with changing(caller, procedures=NO_PROCEDURE) as change:
        rows = text_rows(texts_to_edit(change.study), language)
        if stale := [row.key for row in rows if based_on.get(row.key, row.version) != row.version]:
            raise ConflictError(
                f"Someone changed these texts or their sources meanwhile: {', '.join(stale)}. "
                "Nothing was saved. Copy what you need, then reload."
            )
        sources = {row.key: general_form(row.source) for row in rows if row.key in texts}
        document = change.study.definition.model_dump(mode="json")
        document |= {"translations": {language: texts}, "translated_from": {language: sources}}
        replace_definition(change, validate(document, name="The translation"))
