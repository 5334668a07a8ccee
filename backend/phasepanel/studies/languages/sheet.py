"""Each text of a study beside its source, for whoever translates or rewords it."""

from dataclasses import dataclass

import tomli_w

from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest
from phasepanel.studies.definition.translations import Message, language_code
from phasepanel.studies.languages.phrases import general_form
from phasepanel.studies.languages.texts import CONSENT_KEYS, State, StudyTexts


@dataclass(frozen=True)
class TextRow:
    """One text in one language. A text that counts something may be its plural forms, by name."""

    key: str
    state: State
    source: Message
    source_language: str
    # The study's translation or replacement, even if it is outdated.
    own: Message | None
    # What is shown without one: the model translation, or the source if it needs no translation.
    default: Message | None
    # The source that an outdated translation was made from.
    translated_from: str | None
    in_protocol: bool
    is_consent: bool
    # Changes with the source and the study's translation, so that a stale edit can be refused.
    version: str


def known_language(code: str) -> str:
    """The code in its usual spelling."""
    try:
        return language_code(code)
    except ValueError as error:
        raise NotFoundError(f"{error}.") from error


def text_rows(texts: StudyTexts, language: str) -> list[TextRow]:
    own = texts.definition.translations.get(language, {})
    earlier = texts.definition.translated_from.get(language, {})
    rows = []
    for key, shown in texts.shown(language).items():
        source, default = shown.source, texts.default(key, shown.source, language)
        rows.append(
            TextRow(
                key=key,
                state=shown.state,
                source=source.message,
                source_language=source.language,
                own=own.get(key),
                default=None if default.is_lacking else default.message,
                translated_from=earlier.get(key),
                in_protocol=source.in_protocol,
                is_consent=key in CONSENT_KEYS,
                version=digest(source.message, own.get(key))[:16],
            )
        )
    return rows


def sheet_text(texts: StudyTexts, language: str) -> str:
    """The language's section for a study file. Only the study's own lines are not comments."""
    blocks = [f"[translations.{language}]"]
    for row in text_rows(texts, language):
        state = "model-translated" if row.state == State.SHIPPED else row.state
        about = _commented(f"{state}: {general_form(row.source)}")
        line = _assignment(row.key, row.own or row.default or "")
        blocks.append(f"{about}\n{line if row.own else _commented(line)}")
    return "\n\n".join(blocks) + "\n"


def _assignment(key: str, message: Message) -> str:
    def toml(name: str, text: str) -> str:
        return tomli_w.dumps({name: text}).strip().replace("\N{NO-BREAK SPACE}", r"\u00A0")

    if isinstance(message, str):
        return toml(key, message)
    forms = ", ".join(toml(form, text) for form, text in message.items())
    return toml(key, "").removesuffix('""') + f"{{ {forms} }}"


def _commented(text: str) -> str:
    return "\n".join(f"# {line}" for line in text.splitlines())
