"""The landmarks that participants named, in whichever language they took part."""

import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from phasepanel.analysis.feedback import FeedbackRow
from phasepanel.stats.landmarks import Lexicon, Match
from phasepanel.studies.definition.document import Definition


def landmark_finder(definition: Definition) -> Callable[[FeedbackRow], Match]:
    """Matches a text against the study's terms, and our translations into its writer's language.

    Translations into other languages do not count: the Dutch for liver is "lever". Japanese ones
    always do, since their script keeps them apart.
    """
    categories = definition.analysis.landmarks.values()
    terms = {name: own for category in categories for name, own in category.items()}

    @cache
    def lexicon(language: str) -> Lexicon:
        def shipped(term: str) -> list[str]:
            return [w for code in {language, "ja"} for w in _shipped().get(code, {}).get(term, ())]

        translated = {
            name: [*own, *(word for term in own for word in shipped(term.lower()))]
            for name, own in terms.items()
        }
        return Lexicon(translated, filler=shipped("_filler"))

    return lambda row: lexicon(row.language.partition("-")[0]).match(row.landmarks)


@cache
def _shipped() -> dict[str, dict[str, list[str]]]:
    """The translations of the presets' terms, by language and then by English term."""
    text = (files("phasepanel.analysis") / "landmark_terms.toml").read_text("utf-8")
    return {
        language: {term: words.split(", ") for term, words in terms.items()}
        for language, terms in tomllib.loads(text).items()
    }
