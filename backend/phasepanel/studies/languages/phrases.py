"""One fixed text in one language, with its plural forms and its placeholders."""

import re
from typing import Self

from babel.numbers import format_decimal

from phasepanel.studies.definition.translations import ENGLISH, Message
from phasepanel.studies.languages.locales import locale_of

# The placeholders whose number decides the plural form. No text has both.
COUNTERS = frozenset({"count", "minutes"})

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def forms_of(message: Message) -> dict[str, str]:
    return {"other": message} if isinstance(message, str) else message


def general_form(message: Message) -> str:
    return forms_of(message).get("other", "")


def placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


class Phrase(str):
    """A fixed text. As a string it is its general form, and `format` fills in the right one."""

    key: str
    message: Message
    language: str

    def __new__(cls, key: str, message: Message, language: str = ENGLISH) -> Self:
        phrase = super().__new__(cls, general_form(message))
        phrase.key, phrase.message, phrase.language = key, message, language
        return phrase

    def format(self, **values: str | int) -> str:  # type: ignore[override]
        """Unlike `str.format`, it only puts values in, since researchers may write these texts."""
        locale = locale_of(self.language)
        counts = [int(values[name]) for name in COUNTERS & values.keys()]
        form = locale.plural_form(counts[0]) if counts else "other"
        written = {
            name: value if isinstance(value, str) else format_decimal(value, locale=locale)
            for name, value in values.items()
        }
        text = forms_of(self.message).get(form, str(self))
        return _PLACEHOLDER.sub(lambda found: written.get(found[1], found[0]), text)
