"""Reading an answer from a model's reply.

The whole reply must be one option. Searching it for an option's name would take "not Preparation"
for an answer, and credit a model with what it never chose.
"""

import json
import re
import unicodedata
from typing import NamedTuple

from phasepanel.annotations.vocabulary import identity
from phasepanel.runs.abstentions import CANNOT_TELL
from phasepanel.runs.asking.wording import Wording
from phasepanel.runs.models import Verdict

# Some chat templates open the thoughts themselves, so the reply holds only their end.
_THOUGHTS = re.compile(r"\A.*?</think>", re.DOTALL)
# What reasoning models are trained to put around their final answer.
_BOXES = (("<answer>", "</answer>"), ("<|begin_of_box|>", "<|end_of_box|>"), ("\\boxed{", "}"))
_FENCE = re.compile(r"\A```(?:json|text)?\s(.*)```\Z", re.DOTALL)
_LEAD_IN = re.compile(
    r"\A(?:(?:(?:the|my|this) )?(?:final |correct )?(?:answer|phase)\**(?::| is:?)"
    r"|(?:this|it) is|[-•] (?=\D))"
)
_AROUND = " \"'`*“”„\u2018’«»「」"
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")


class Parsed(NamedTuple):
    verdict: Verdict
    # The value that is stored, as for a reader. None unless the model answered.
    answer: str | None = None


def parse(reply: str, wording: Wording) -> Parsed:
    """What the reply says. Case, quotes, a full stop and a lead-in like `Answer:` do not count."""
    said = _plain(_unwrapped(reply))
    bare = _plain(_LEAD_IN.sub("", said))
    for form in (said, bare, _plain(bare.removeprefix("the ").removesuffix(" phase"))):
        meant = [value for value, label in wording.options.items() if _is_same(form, label)]
        if meant:
            is_clear = len(meant) == 1  # Two options may have one translation.
            return Parsed(Verdict.ANSWERED, meant[0]) if is_clear else Parsed(Verdict.UNUSABLE)
        if identity(form) in CANNOT_TELL or _is_same(form, wording.cannot_tell or ""):
            return Parsed(Verdict.ABSTAINED)
    return Parsed(Verdict.UNUSABLE)


def _unwrapped(reply: str) -> str:
    """The reply without a reasoning model's thoughts and box, a code fence, or JSON."""
    text = _THOUGHTS.sub("", reply).strip()
    for opening, closing in _BOXES:
        if text.startswith(opening) and text.endswith(closing):
            text = text[len(opening) : -len(closing)].strip()
    text = _FENCE.sub(r"\1", text)
    try:
        # As pairs, since a dict would hide that a key came twice.
        match json.loads(text, object_pairs_hook=tuple):
            case (("answer" | "phase", str() | int() as value),) as pairs if type(pairs) is tuple:
                return str(value)
    except (ValueError, RecursionError):
        pass
    return text


def _plain(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split()
    return " ".join(words).strip(_AROUND).rstrip(".!。").strip(_AROUND)


def _is_same(said: str, label: str) -> bool:
    return bool(said) and _BETWEEN_LETTERS.sub("", said) == _BETWEEN_LETTERS.sub("", _plain(label))
