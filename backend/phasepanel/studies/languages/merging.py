"""Carrying a study's translations over to its next study file, or to a later release's wording."""

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.translations import FIXED, Message
from phasepanel.studies.languages.own_texts import phase_key
from phasepanel.studies.languages.phrases import general_form
from phasepanel.studies.languages.texts import StudyTexts


def merged(before: StudyTexts, given: StudyTexts) -> StudyTexts:
    """The given file, with the languages and translations that it leaves unsaid.

    A translation that stays the same while its source changes is noted in `translated_from`, until
    it is changed or the file gives the present source there.
    """
    old, new = before.definition, given.definition
    renamed = _renamed_keys(old, new)
    kept = {language: _rekeyed(texts, renamed) for language, texts in old.translations.items()}
    written = {language: _rekeyed(texts, renamed) for language, texts in new.translations.items()}
    translations = {
        language: texts
        for language in kept | written
        if (texts := _not_empty(kept.get(language, {}) | written.get(language, {})))
    }
    languages = new.languages if "languages" in new.model_fields_set else old.languages
    definition = new.model_copy(update={"languages": languages, "translations": translations})
    after = StudyTexts(definition, given.wording)

    translated_from = {}
    for language, texts in translations.items():
        earlier = _source_texts(before, language) | old.translated_from.get(language, {})
        earlier |= {key: earlier[was] for was, key in renamed.items() if was in earlier}
        now, confirmed = _source_texts(after, language), new.translated_from.get(language, {})
        is_rewording = language == after.rewording_language
        outdated = {
            key: earlier[key]
            for key, message in texts.items()
            if message == kept.get(language, {}).get(key)
            and key in earlier
            and now.get(key, "") not in (earlier[key], confirmed.get(key))
            and not (is_rewording and key.startswith(FIXED))
        }
        if outdated:
            translated_from[language] = outdated
    update = {"translated_from": translated_from}
    return StudyTexts(definition.model_copy(update=update), given.wording)


def _rekeyed(texts: dict[str, Message], renamed: dict[str, str]) -> dict[str, Message]:
    moved = {renamed[key]: message for key, message in texts.items() if key in renamed}
    return moved | {key: message for key, message in texts.items() if key not in renamed}


def _not_empty(texts: dict[str, Message]) -> dict[str, Message]:
    return {key: message for key, message in texts.items() if message}


def _source_texts(texts: StudyTexts, language: str) -> dict[str, str]:
    return {key: general_form(source.message) for key, source in texts.sources(language).items()}


def _renamed_keys(old: Definition, new: Definition) -> dict[str, str]:
    """The new keys of the phases that kept their place under another name, by their old keys."""
    if len(old.phases) != len(new.phases):
        return {}
    return {
        phase_key(was, part): phase_key(name, part)
        for was, name in zip(old.phase_names, new.phase_names, strict=True)
        if was not in new.phase_names and name not in old.phase_names
        for part in ("name", "description")
    }
