"""PhasePanel's own words to participants, in English. `studies.languages` has the other languages.

The consent, the instructions and the prompts belong to a study's protocol, so each study keeps a
copy of those. Buttons and error messages always come from this release.
"""

import tomllib
from importlib.resources import files

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.translations import FIXED, Message
from phasepanel.studies.languages.phrases import Phrase

Words = dict[str, dict[str, Phrase]]
"""Fixed texts by page, and then by name."""

_FILE = files("phasepanel.studies").joinpath("wording.toml")

WORDS: Words = {
    page: {name: Phrase(f"{FIXED}{page}.{name}", message) for name, message in texts.items()}
    for page, texts in tomllib.loads(_FILE.read_text(encoding="utf-8")).items()
}

# These are shown when no study can be read, so no study can replace or translate them.
PAGES_WITHOUT_STUDY = ("no_study", "outage", "problem")

_IF = "_if_"
# The trait that a study needs for these pages and texts, whose own names do not say so.
_NEEDS = {
    "washout": "washout",
    **dict.fromkeys(("phases.title", "phases.text", "question.phase"), "phase"),
    **dict.fromkeys(("question.confidence", "question.lowest", "question.highest"), "confidence"),
}


def _names(page: str) -> set[str]:
    return {name.partition(_IF)[0] for name in WORDS[page]}


_IN_PROTOCOL = {
    "consent": _names("consent") - {"start", "resume"},
    "invited": {"title", "text"},
    "phases": _names("phases") - {"go"},
    "section": _names("section") - {"part", "shortcuts", "start"},
    "question": {"phase", "cannot_tell", "confidence", "lowest", "highest", "points", "last_frame"}
    | {"model", "example", "you", "follows", "again"},
    "feedback": _names("feedback") - {"go", "finish"},
}


def _traits(definition: Definition) -> dict[str, bool]:
    """Whether the study has each trait that a text can depend on."""
    design, assists = definition.design, {each.assist for each in definition.conditions}
    helped = [any(map(definition.assist_of, arm)) for arm in definition.arms]
    return {
        "phase": design.ask_phase,
        "confidence": design.ask_confidence,
        # It asks anything other than just the phase and the confidence.
        "prompts": bool(definition.prompts) or not design.ask_confidence,
        "own": bool(definition.prompts),
        "points": any(each.kind == "points" for each in definition.prompts),
        "assisted": any(helped),
        "unassisted_arm": any(helped) and not all(helped),
        "after": "after" in assists,
        "with": "with" in assists,
        "probability": any(each.show_probability for each in definition.conditions),
        "several": design.procedures_per_reader != 1,
        "sittings": design.takes_many_sittings,
        "washout": design.washout_days > 0 and definition.section_count > 1,
    }


def words_of(definition: Definition) -> Words:
    """The texts that are true of this study, under their names without `_if_TRAIT`."""
    traits, words = _traits(definition), Words()
    for page in (page for page in WORDS if page not in PAGES_WITHOUT_STUDY):
        for full_name, phrase in WORDS[page].items():
            name, _, trait = full_name.partition(_IF)
            trait = trait or _NEEDS.get(page) or _NEEDS.get(f"{page}.{name}", "")
            if not trait or traits[trait]:
                words.setdefault(page, {})[name] = phrase
    return words


def name_of(phrase: Phrase) -> str:
    """What a text is called on its page in `wording.toml`, and in a study's copy of it."""
    return phrase.key.rpartition(".")[2]


def protocol_wording(definition: Definition) -> dict[str, dict[str, Message]]:
    """This release's texts that belong to the study's protocol, by page."""
    words = words_of(definition)
    return {
        page: {name_of(text): text.message for name, text in words[page].items() if name in names}
        for page, names in _IN_PROTOCOL.items()
    }
