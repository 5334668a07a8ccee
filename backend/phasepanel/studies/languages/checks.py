"""What is refused: faulty translations, and showing a study whose consent is not translated."""

from collections import Counter
from collections.abc import Iterator

from phasepanel.errors import Code, UserError
from phasepanel.studies.definition.translations import FIXED, Message
from phasepanel.studies.languages.locales import english_name, plural_forms_of
from phasepanel.studies.languages.own_texts import choice_lists
from phasepanel.studies.languages.phrases import COUNTERS, forms_of, general_form, placeholders
from phasepanel.studies.languages.texts import Source, State, StudyTexts
from phasepanel.studies.mistakes import Mistake, MistakesError

LONGEST_LABEL = 400


def check_translations(texts: StudyTexts, *, known: dict[str, dict[str, Message]]) -> None:
    """Refuse faulty translations. Those `known` before pass, as do those marked as outdated."""
    mistakes = []
    for language, given in texts.definition.translations.items():
        sources = texts.sources(language)
        outdated = texts.definition.translated_from.get(language, {})
        advice = [
            (key, _advice(key, message, sources.get(key), language))
            for key, message in given.items()
            if message != known.get(language, {}).get(key) and key not in outdated
        ]
        mistakes += [Mistake(("translations", language, k), words) for k, words in advice if words]
    for language in dict.fromkeys([*texts.definition.languages, *texts.definition.translations]):
        mistakes += _twins(texts, language)
    if mistakes:
        raise MistakesError("The translation", mistakes)


def require_consent(texts: StudyTexts) -> None:
    """Refuse unless participants can read what they agree to in each of the study's languages."""
    for language in texts.definition.languages:
        if keys := texts.lacking_consent(language):
            raise UserError(
                f"The consent is missing or out of date in {english_name(language)} "
                f"({language}): {', '.join(keys)}.",
                Code.CONSENT_NOT_TRANSLATED,
                language=language,
            )


def _advice(key: str, message: Message, source: Source | None, language: str) -> str | None:
    if source is None:
        return "the study has no such text; check the key's spelling, or remove the line"
    needed = placeholders(general_form(source.message)) if key.startswith(FIXED) else set()
    forms = plural_forms_of(language) if needed & COUNTERS else []
    if not isinstance(message, str) and not {"other"} <= message.keys() <= set(forms):
        return f"give the form other, and no forms but {', '.join(forms)}" if forms else "give text"
    if not key.startswith(FIXED):
        is_label = not key.startswith("texts.") and not key.endswith(".description")
        is_long = is_label and len(message) > LONGEST_LABEL
        return f"shorten it to {LONGEST_LABEL} characters" if is_long else None
    for form, text in forms_of(message).items():
        # A form that stands for one number may spell it out.
        spared = COUNTERS if form in ("zero", "one", "two") else set()
        if lacking := needed - spared - placeholders(text):
            return f"keep the placeholder {{{min(lacking)}}}, which the page fills in"
        if unknown := placeholders(text) - needed:
            return f"remove {{{min(unknown)}}}, which is no placeholder of this text"
    return None


def _twins(texts: StudyTexts, language: str) -> Iterator[Mistake]:
    """Translated phases or options that a participant could not tell from another one."""
    shown = texts.shown(language)
    for keys in choice_lists(texts.definition):
        labels = {key: general_form(shown[key].message) for key in keys}
        counts = Counter(labels.values())
        for key, label in labels.items():
            if counts[label] > 1 and shown[key].state in (State.OWN, State.SHIPPED):
                yield Mistake(
                    ("translations", language, key),
                    f"another choice is also called {label!r}; word them differently",
                )
