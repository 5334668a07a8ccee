"""A study's languages, and the page on which one is translated."""

from collections.abc import Iterable
from functools import cache

from babel.localedata import locale_identifiers
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from phasepanel.studies.definition.translations import FIXED
from phasepanel.studies.languages.catalogues import SHIPPED
from phasepanel.studies.languages.locales import direction_of, english_name, locale_of
from phasepanel.studies.languages.overview import language_overview, language_row
from phasepanel.studies.languages.phrases import COUNTERS, forms_of, general_form, placeholders
from phasepanel.studies.languages.sheet import TextRow, known_language, text_rows
from phasepanel.studies.languages.texts import State
from phasepanel.studies.service import texts_to_edit
from phasepanel.web.access import Viewer
from phasepanel.web.admin.layout import study_page
from phasepanel.web.context import templates

router = APIRouter(prefix="/admin/studies/{slug}/languages")

_OWN_GROUPS = {
    "title": "Title and introduction",
    "texts": "Title and introduction",
    "phases": "Phases",
    "prompts": "Your prompts",
    "profile": "Profile questions",
    "feedback": "Your feedback questions",
}
_FIXED_GROUPS = {
    "First page": ("labels", "consent", "invited", "forms"),
    "Instructions": ("phases", "section", "practised", "washout"),
    "Question screen": ("question", "pause", "saving"),
    "Feedback, score and review": ("feedback", "thanks", "review"),
    "Private code and withdrawing": ("code", "resume", "returning", "leaving", "withdraw"),
}
_VARIANTS = ("pt-BR", "pt-PT", "zh-Hans", "zh-Hant", "sr-Latn")

templates.globals["languages_of"] = lambda study: language_overview(texts_to_edit(study))


@router.get("")
def languages(request: Request, access: Viewer, other: str = "") -> Response:
    if other:
        return RedirectResponse(f"{request.url.path}/{known_language(other)}", 303)
    texts = texts_to_edit(access.study)
    rows = language_overview(texts)
    shipped = [language_row(texts, code) for code in SHIPPED if code not in [r.code for r in rows]]
    with access.store.read() as session:
        return study_page(
            request, session, access, "languages", rows=rows, shipped=shipped, others=_all_names()
        )


@router.get("/{language}")
def translation(request: Request, access: Viewer, language: str, saved: bool = False) -> Response:
    texts, code = texts_to_edit(access.study), known_language(language)
    rows = text_rows(texts, code)
    if code == texts.definition.languages[0]:  # The study file is the place to reword its own.
        rows = [row for row in rows if row.key.startswith(FIXED) or row.state != State.ORIGINAL]
    values = {
        "shown": language_row(texts, code),
        "groups": _grouped(rows),
        "examples": _plural_examples(code),
        "is_rewording": code == texts.rewording_language,
        "counts": lambda row: row.key.startswith(FIXED) and _placeholders(row) & COUNTERS,
        "forms_of": forms_of,
        "direction_of": direction_of,
        "saved": saved,
    }
    with access.store.read() as session:
        return study_page(request, session, access, "translation", **values)


def _placeholders(row: TextRow) -> set[str]:
    return placeholders(general_form(row.source))


def _grouped(rows: Iterable[TextRow]) -> dict[str, list[TextRow]]:
    """The rows under the page's headings. The consent comes first, since opening needs it."""
    by_page = {page: title for title, pages in _FIXED_GROUPS.items() for page in pages}
    titles = ["Consent", *_OWN_GROUPS.values(), *_FIXED_GROUPS]
    groups: dict[str, list[TextRow]] = {title: [] for title in titles}
    for row in rows:
        start, *rest = row.key.split(".")
        title = _OWN_GROUPS.get(start) or by_page.get(rest[0], "When someone cannot take part")
        groups.setdefault("Consent" if row.is_consent else title, []).append(row)
    return {title: found for title, found in groups.items() if found}


def _plural_examples(language: str) -> dict[str, list[int]]:
    """The first few numbers that take each plural form. The form `other` comes last."""
    examples: dict[str, list[int]] = {}
    for number in range(1, 200):
        examples.setdefault(locale_of(language).plural_form(number), []).append(number)
    examples["other"] = examples.pop("other", [])
    return {form: numbers[:3] for form, numbers in examples.items()}


@cache
def _all_names() -> dict[str, str]:
    """The English name of each language that Babel knows, under its code and sorted by name."""
    names = locale_of("en").languages
    found = {code: names[code] for code in locale_identifiers() if code in names and code.isalpha()}
    found |= {code: english_name(code) for code in _VARIANTS}
    return dict(sorted(found.items(), key=lambda entry: entry[1]))
