"""What Babel knows of a language, and choosing the one that a browser prefers."""

import re
from collections.abc import Iterable
from functools import lru_cache

from babel import Locale

from phasepanel.studies.definition.translations import ENGLISH, PLURAL_FORMS, language_code

_WISH = re.compile(r"\s*([a-z][a-z0-9-]*)\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")
_LONGEST_HEADER = 1000


@lru_cache(maxsize=256)
def locale_of(language: str) -> Locale:
    return Locale.parse(language, sep="-")


def base_of(language: str) -> str:
    """The language without its script and region: `de` for `de-CH`."""
    return language.partition("-")[0]


def reads_alike(language: str, other: str) -> bool:
    """Whether they differ in their region at most, as `de` and `de-CH` do. Scripts count."""
    first, second = locale_of(language), locale_of(other)
    return (first.language, first.script) == (second.language, second.script)


def english_name(language: str) -> str:
    return locale_of(language).get_display_name(ENGLISH) or language


def own_name(language: str) -> str:
    """What the language's speakers call it, with a capital as in a menu."""
    name = locale_of(language).display_name or language
    return name[0].title() + name[1:]


def direction_of(language: str) -> str:
    """`ltr` or `rtl`, for HTML's `dir`."""
    return locale_of(language).text_direction


def plural_forms_of(language: str) -> list[str]:
    """The plural forms that the language tells apart. The last is always `other`."""
    used = locale_of(language).plural_form.tags | {"other"}
    return [form for form in PLURAL_FORMS if form in used]


def preferred(accept_language: str, offered: Iterable[str]) -> str | None:
    """The offered language that ranks highest in this Accept-Language header, if any is in it."""
    by_code = {language.lower(): language for language in offered}
    found = map(_WISH.fullmatch, accept_language[:_LONGEST_HEADER].lower().split(","))
    wishes = [(wish[1], float(wish[2] or 1)) for wish in found if wish]
    for code, weight in sorted(wishes, key=lambda wish: -wish[1]):
        related = [known for known in by_code if base_of(known) == base_of(code)]
        if weight and related:
            return by_code[code if code in related else _nearest(code, related)]
    return None


def _nearest(code: str, related: list[str]) -> str:
    """Of several kinds of one language, the most general in this code's script, if there is one."""
    try:
        alike = [known for known in related if reads_alike(language_code(code), known)]
    except ValueError:
        alike = []
    return min(alike or related, key=len)
