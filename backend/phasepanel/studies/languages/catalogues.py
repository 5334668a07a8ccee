"""The translations that PhasePanel ships: gettext catalogues, read as they are.

An entry is found by its English text, so it can never stand in for a text that was changed. A fixed
text has its key as the context, and a text of a preset has none.
"""

from functools import cache
from importlib.resources import files

from babel.messages.pofile import read_po

from phasepanel.studies.definition.translations import ENGLISH, FIXED, Message
from phasepanel.studies.languages.locales import base_of, plural_forms_of
from phasepanel.studies.languages.phrases import Phrase, general_form
from phasepanel.studies.wording import WORDS

MODEL_TRANSLATED = ("de", "es", "fr", "it", "ja", "nl")
SHIPPED = (ENGLISH, *MODEL_TRANSLATED)
FOLDER = files("phasepanel.studies.languages") / "po"

Catalogue = dict[str, Message]
"""Translations under their `entry_id`."""


def entry_id(key: str, english: Message) -> str:
    return f"{key if key.startswith(FIXED) else ''}|{general_form(english)}"


def catalogue_of(language: str) -> Catalogue:
    """A regional language gets its base language's. Empty if none is shipped."""
    return _read(base_of(language)) if base_of(language) in MODEL_TRANSLATED else {}


def shipped_page(page: str, language: str) -> dict[str, Phrase]:
    """The fixed texts of one page as this release has them, whatever any study says."""
    found = catalogue_of(language)
    return {
        name: Phrase(text.key, found.get(entry_id(text.key, text), text.message), language)
        for name, text in WORDS[page].items()
    }


@cache
def _read(language: str) -> Catalogue:
    with (FOLDER / f"{language}.po").open("rb") as file:
        entries = read_po(file, locale=language, abort_invalid=True)
    forms = [*plural_forms_of(language)[: entries.num_plurals - 1], "other"]
    found: Catalogue = {}
    for entry in entries:
        if isinstance(entry.id, str):
            found[entry_id(entry.context or "", entry.id)] = str(entry.string)
        else:
            by_form = dict(zip(forms, entry.string or (), strict=True))
            found[entry_id(entry.context or "", entry.id[1])] = by_form
    return {id_: message for id_, message in found.items() if general_form(message)}
