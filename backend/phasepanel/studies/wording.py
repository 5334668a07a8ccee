"""PhasePanel's own words to participants. The pages and the printed protocol both read them.

The consent, the instructions and the prompts belong to a study's protocol, so each study keeps a
copy of those. Buttons and error messages always come from this release.
"""

import tomllib
from importlib.resources import files

from phasepanel.studies.models import Study

Words = dict[str, dict[str, str]]

WORDS: Words = tomllib.loads(
    files("phasepanel.studies").joinpath("wording.toml").read_text(encoding="utf-8")
)

_IN_PROTOCOL = {
    "consent": WORDS["consent"].keys() - {"start", "resume"},
    "phases": {"title", "text"},
    "section": WORDS["section"].keys() - {"part", "shortcuts", "start"},
    "question": {"phase", "cannot_tell", "confidence", "lowest", "highest"},
    "feedback": WORDS["feedback"].keys() - {"go", "finish"},
}


def protocol_wording() -> Words:
    """This release's texts that belong to a protocol, by page."""
    return {
        page: {key: text for key, text in WORDS[page].items() if key in keys}
        for page, keys in _IN_PROTOCOL.items()
    }


def words_of(study: Study) -> Words:
    """Every fixed text, as this study's participants read it."""
    return {page: texts | study.wording.get(page, {}) for page, texts in WORDS.items()}
