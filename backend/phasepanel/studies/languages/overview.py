"""How far each of a study's languages is translated, for the checklist, the API and the report."""

from collections import Counter
from dataclasses import dataclass

from phasepanel.studies.languages.locales import direction_of, english_name
from phasepanel.studies.languages.texts import State, StudyTexts


@dataclass(frozen=True)
class LanguageRow:
    """A language that is not `listed` has translations, but participants cannot choose it."""

    code: str
    name: str
    direction: str
    listed: bool
    texts: int
    # How many of the texts are PhasePanel's model translations.
    model_translated: int
    # The keys of the texts without a translation, and of those whose source has changed since.
    missing: list[str]
    outdated: list[str]
    has_consent: bool
    # The statement that participants agree to, as they read it.
    consent: str


def language_overview(texts: StudyTexts) -> list[LanguageRow]:
    """The listed languages in their order, then the others that the study has translations for."""
    definition = texts.definition
    codes = dict.fromkeys([*definition.languages, *definition.translations])
    return [language_row(texts, code) for code in codes]


def language_row(texts: StudyTexts, code: str) -> LanguageRow:
    shown = texts.shown(code)
    states = {key: text.state for key, text in shown.items()}
    return LanguageRow(
        code=code,
        name=english_name(code),
        direction=direction_of(code),
        listed=code in texts.definition.languages,
        texts=len(states),
        model_translated=Counter(states.values())[State.SHIPPED],
        missing=[key for key, state in states.items() if state == State.MISSING],
        outdated=[key for key, state in states.items() if state == State.OUTDATED],
        has_consent=not texts.lacking_consent(code),
        consent=str(shown["texts.consent"].message) if "texts.consent" in shown else "",
    )
