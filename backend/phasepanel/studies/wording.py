"""PhasePanel's own words to participants, in English. `studies.languages` has the other languages.

The consent, the instructions and the prompts belong to a study's protocol, so each study keeps a
copy of those. Buttons and error messages always come from this release.
"""

import tomllib
from importlib.resources import files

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

_IN_PROTOCOL = {
    "consent": WORDS["consent"].keys() - {"start", "resume"},
    "invited": {"title", "text"},
    "phases": {"title", "text"},
    "section": WORDS["section"].keys() - {"part", "shortcuts", "start"},
    "question": {"phase", "cannot_tell", "confidence", "lowest", "highest"},
    "feedback": WORDS["feedback"].keys() - {"go", "finish"},
}


def protocol_wording() -> dict[str, dict[str, Message]]:
    """This release's texts that belong to a protocol, by page."""
    return {
        page: {name: phrase.message for name, phrase in WORDS[page].items() if name in names}
        for page, names in _IN_PROTOCOL.items()
    }
