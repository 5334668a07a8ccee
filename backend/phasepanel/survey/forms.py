"""Checking what participants fill in against the study's own questions."""

from collections.abc import Mapping, Sequence

from phasepanel.errors import UserError
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.studies.languages.phrases import Phrase
from phasepanel.studies.wording import WORDS

LONGEST_TEXT = 5000


class FormError(UserError):
    """A mistake in a form, in words that let the participant correct it.

    The message is English. A page words it anew from `phrase`, `values` and the `question`'s key.
    """

    def __init__(self, phrase: Phrase, question: str = "", **values: str | int) -> None:
        super().__init__(phrase.format(**values))
        self.phrase, self.question, self.values = phrase, question, values


def clean_text(text: str, *, label: str, question: str = "") -> str:
    """Free text in a form that can be stored. `label` names its question if it is too long."""
    # PostgreSQL stores no NUL, and nothing stores half of a surrogate pair.
    text = text.replace("\r\n", "\n").replace("\0", "").encode(errors="replace").decode().strip()
    if len(text) > LONGEST_TEXT:
        raise FormError(WORDS["forms"]["too_long"], question, count=LONGEST_TEXT, label=label)
    return text


def clean_answers(questions: Sequence[FormQuestion], given: Mapping[str, str]) -> dict[str, str]:
    """The checked answers, under their questions' keys. An empty optional one is left out."""
    answers = {}
    for question in questions:
        text = clean_text(given.get(question.key, ""), label=question.label, question=question.key)
        if text and (not question.options or text in question.options):
            answers[question.key] = text
        elif text or question.required:
            raise missing(question.label, question.key)
    return answers


def missing(label: str, question: str = "") -> FormError:
    """The error for a required question that has no answer."""
    return FormError(WORDS["forms"]["missing"], question, label=label)
