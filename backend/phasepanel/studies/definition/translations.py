"""How a study file names its languages and writes its translations."""

from typing import Annotated, Any

from babel import Locale, UnknownLocaleError
from babel.core import get_locale_identifier, parse_locale
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from phasepanel.studies.definition.base import Prose

ENGLISH = "en"
MOST_LANGUAGES = 40
PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")
# The keys of PhasePanel's own texts start with this. All other keys name the study file's texts.
FIXED = "wording."

Message = str | dict[str, str]
"""A text, or its plural forms under their names in `PLURAL_FORMS`."""

_MOST_KEY_PARTS = 4


def language_code(given: str) -> str:
    """The code in its usual spelling, such as `pt-BR`. Raises ValueError if Babel lacks it."""
    try:
        parts = parse_locale(given.replace("_", "-"), sep="-")
        code = get_locale_identifier(parts[:3], sep="-")
        if len(Locale.parse(code, sep="-").language) > 3 or parts[0] in ("root", "und"):
            raise ValueError(code)
    except (ValueError, UnknownLocaleError) as error:
        raise ValueError(
            f"{given!r} is not a known language code; give one such as de, ar or pt-BR"
        ) from error
    return code


def _flattened(table: Any, path: tuple[str, ...] = ()) -> Any:
    """TOML makes nested tables of dotted keys. This joins them again, down to the plural forms."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, object] = {}
    for name, value in table.items():
        key = ".".join((*path, str(name)))
        is_message = key.startswith(FIXED) and key.count(".") >= 2
        if isinstance(value, dict) and not is_message and len(path) + 1 < _MOST_KEY_PARTS:
            flat |= _flattened(value, (*path, str(name)))
        else:
            flat[key] = value
    return flat


def _tidy(message: Message) -> Message:
    """Leave out empty plural forms. A text with only the general form is a plain one."""
    if isinstance(message, str):
        return message
    forms = {form: text for form, text in message.items() if text}
    return forms if forms.keys() - {"other"} else forms.get("other", "")


Language = Annotated[str, StringConstraints(max_length=20), AfterValidator(language_code)]
TextKey = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00-\x1f]*$")]
GivenMessage = Annotated[Prose | dict[TextKey, Prose], AfterValidator(_tidy)]
Translation = Annotated[dict[TextKey, GivenMessage], BeforeValidator(_flattened)]
Translations = Annotated[dict[Language, Translation], Field(max_length=MOST_LANGUAGES)]
EarlierSources = Annotated[dict[TextKey, Prose], BeforeValidator(_flattened)]
