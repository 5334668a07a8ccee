"""Which language a visitor gets. The browser's wish is read, and never stored."""

from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import east_asian_width

from fastapi import Request, Response

from phasepanel.studies.definition.translations import Message
from phasepanel.studies.languages.catalogues import SHIPPED, shipped_page
from phasepanel.studies.languages.locales import base_of, direction_of, own_name, preferred
from phasepanel.studies.languages.phrases import Phrase
from phasepanel.studies.wording import WORDS
from phasepanel.web.context import page, templates

# Any page's address may ask for a language with this parameter.
LANGUAGE_PARAMETER = "lang"
# The language that was last asked for so in this browser.
LANGUAGE_COOKIE = "language"


def asked_for(request: Request, offered: Sequence[str]) -> str | None:
    """The offered language that the address names, if any."""
    return preferred(request.query_params.get(LANGUAGE_PARAMETER, ""), offered)


def choose_language(request: Request, offered: Sequence[str], *, of_consent: str | None) -> str:
    """The one asked for now or earlier, else that of their consent, else the browser's."""
    wishes = (asked_for(request, offered), request.cookies.get(LANGUAGE_COOKIE), of_consent)
    return next((wish for wish in wishes if wish in offered), None) or _ranked(request, offered)[0]


def language_values(request: Request, offered: Sequence[str], language: str) -> dict[str, Any]:
    """What a page needs to be in this language, and to offer the others."""
    address = request.url.include_query_params
    menu = {
        code: (own_name(code), "?" + address(**{LANGUAGE_PARAMETER: code}).query)
        for code in _ranked(request, offered)
    }
    return {"language": language, "direction": direction_of(language), "language_links": menu}


def problem_page(request: Request, status: int, message: str) -> Response:
    """An error page for a participant. The study may be out of reach, so it uses no text of it."""
    chosen = base_of(request.cookies.get(LANGUAGE_COOKIE, ""))
    language = chosen if chosen in SHIPPED else _ranked(request, SHIPPED)[0]
    has_no_study = message == WORDS["no_study"]["text"]
    name = "no_study" if has_no_study else "outage" if status >= 500 else "problem"
    words = shipped_page(name, language)
    values = {"title": words["title"], "message": words["text"], "is_for_researchers": False}
    return page("problem.html", values | {"language": language}, status=status)


def _width(label: str) -> int:
    """About how many Latin letters wide a label is. A Japanese character takes the room of two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in label)


def _script_words(words: Mapping[str, Phrase]) -> dict[str, Message]:
    """A page's texts for its script, which chooses among their plural forms by itself."""
    return {name: phrase.message for name, phrase in words.items()}


templates.filters |= {"width": _width, "script_words": _script_words}


def _ranked(request: Request, offered: Sequence[str]) -> list[str]:
    """The offered languages, with the browser's first."""
    best = preferred(request.headers.get("accept-language", ""), offered)
    return sorted(offered, key=lambda code: code != best)
