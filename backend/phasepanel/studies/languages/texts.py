"""Which version of each text a study's participants read in a language, and what is lacking."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.translations import ENGLISH, FIXED, Message
from phasepanel.studies.languages.catalogues import SHIPPED, Catalogue, catalogue_of, entry_id
from phasepanel.studies.languages.locales import base_of, reads_alike
from phasepanel.studies.languages.own_texts import TITLE, own_texts, preset_texts
from phasepanel.studies.languages.phrases import general_form
from phasepanel.studies.wording import name_of, protocol_wording, words_of

# What participants agree to. Nobody is asked to in a language that lacks one of these.
CONSENT_KEYS = (
    "texts.consent",
    *(f"{FIXED}consent.{name}" for name in ("stored", "withdraw", "video", "consent")),
    *(f"{FIXED}consent.model_if_{trait}" for trait in ("assisted", "unassisted_arm")),
    f"{FIXED}invited.text",
)
# Beside the English pages, a study's copy of the wording holds shipped translations under this.
_COPIES = "translations"


class State(StrEnum):
    ORIGINAL = auto()  # the source, which needs no translation
    OWN = auto()  # the study's translation or replacement
    SHIPPED = auto()  # PhasePanel's model translation
    MISSING = auto()  # the source is shown for want of a translation
    OUTDATED = auto()  # the source has changed since the study's translation, which is not shown


class Source(NamedTuple):
    """What a translation is made from. `is_replaced` marks a fixed text that the study reworded."""

    message: Message
    language: str
    in_protocol: bool
    is_replaced: bool = False


class Shown(NamedTuple):
    """A text as participants read it. `language` is the source's where there is no translation."""

    message: Message
    language: str
    state: State
    source: Source

    @property
    def is_lacking(self) -> bool:
        return self.state in (State.MISSING, State.OUTDATED)


@dataclass(frozen=True)
class StudyTexts:
    """A study file, with the study's copy of the texts that PhasePanel adds to its protocol."""

    definition: Definition
    wording: Mapping[str, Any]

    @classmethod
    def of_this_release(cls, definition: Definition) -> "StudyTexts":
        return cls(definition, protocol_wording(definition)).with_copies()

    def with_copies(self) -> "StudyTexts":
        """Copy the protocol's shipped translations for each language that has no copy yet."""
        copies = {
            language: self._shipped_protocol(language)
            for language in self.definition.languages
            if base_of(language) != ENGLISH
        }
        copies |= {k: copy for k, copy in self.wording.get(_COPIES, {}).items() if k in copies}
        return StudyTexts(self.definition, {**self.wording, _COPIES: copies}) if copies else self

    @property
    def rewording_language(self) -> str:
        """Replacing a fixed text in this language changes it for all. Others only translate it."""
        first = self.definition.languages[0]
        return first if base_of(first) in SHIPPED else ENGLISH

    def sources(self, language: str) -> dict[str, Source]:
        """What is to be translated into this language, by key: the study's own texts first."""
        first, rewording = self.definition.languages[0], self.rewording_language
        english = () if base_of(first) == ENGLISH else preset_texts()
        sources = {
            key: Source(text, ENGLISH if text in english else first, key != TITLE)
            for key, text in own_texts(self.definition).items()
        }
        replaced = {} if language == rewording else self.definition.translations.get(rewording, {})
        for page, texts in words_of(self.definition).items():
            kept = self.wording.get(page, {})
            for text in texts.values():
                name = name_of(text)
                sources[text.key] = (
                    Source(replaced[text.key], rewording, name in kept, is_replaced=True)
                    if text.key in replaced
                    else Source(kept.get(name, text.message), ENGLISH, name in kept)
                )
        return sources

    def shown(self, language: str) -> dict[str, Shown]:
        """Every text as a reader of this language gets it, by key."""
        own = self.definition.translations.get(language, {})
        outdated = self.definition.translated_from.get(language, {})
        shown = {}
        for key, source in self.sources(language).items():
            text = self.default(key, source, language)
            if key in outdated:
                text = text._replace(state=State.OUTDATED)
            elif key in own:
                text = Shown(own[key], language, State.OWN, source)
            shown[key] = text
        return shown

    def default(self, key: str, source: Source, language: str) -> Shown:
        """What is shown unless the study has a translation of its own."""
        has_words = any(map(str.isalpha, general_form(source.message)))
        if reads_alike(source.language, language) or not has_words:
            return Shown(source.message, language, State.ORIGINAL, source)
        copy = self.wording.get(_COPIES, {}).get(language) if source.in_protocol else None
        catalogue = catalogue_of(language) if copy is None else copy
        if not source.is_replaced and (found := catalogue.get(entry_id(key, source.message))):
            return Shown(found, language, State.SHIPPED, source)
        return Shown(source.message, source.language, State.MISSING, source)

    def protocol(self) -> dict[tuple[str, str], Message]:
        """The protocol's texts that are not lacking, by language and key."""
        return {
            (language, key): text.message
            for language in self.definition.languages
            for key, text in self.shown(language).items()
            if text.source.in_protocol and not text.is_lacking
        }

    def own_protocol_translations(self) -> list[tuple[str, str, Message]]:
        """The study's translations and replacements that are in use and belong to the protocol."""
        return sorted(
            (language, key, text.message)
            for language in self.definition.translations.keys() & self.definition.languages
            for key, text in self.shown(language).items()
            if text.source.in_protocol and text.state == State.OWN
        )

    def lacking_consent(self, language: str) -> list[str]:
        """The keys of the consent's texts that have no usable translation into this language."""
        shown = self.shown(language)
        return [key for key in CONSENT_KEYS if key in shown and shown[key].is_lacking]

    def _shipped_protocol(self, language: str) -> Catalogue:
        catalogue, sources = catalogue_of(language), self.sources(self.rewording_language)
        ids = (entry_id(key, each.message) for key, each in sources.items() if each.in_protocol)
        return {id_: catalogue[id_] for id_ in ids if id_ in catalogue}
