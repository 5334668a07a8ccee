"""What a finisher is told of their own answers: the score, and the review."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.studies.models import Study
from phasepanel.studies.prompts import Choice
from phasepanel.survey.models import Answer, Outcome, Participant, Question, Round
from phasepanel.survey.steps import Section

Values = dict[str, str]
"""Stored answers or references, under their prompts' keys. "Cannot tell" has none."""


class Answered(NamedTuple):
    """A finisher's question. `first` is their answer before the model's, if there were two."""

    id: str
    has_failed: bool
    references: Values
    final: Values
    first: Values | None

    @property
    def is_same(self) -> bool:
        return all(self.final.get(key) == value for key, value in self.references.items())


class Score(NamedTuple):
    """How many choices were right, out of those that loaded and have a reference."""

    right: int
    out_of: int
    # How many were right before the model's answer was shown, if it came after the reader's.
    alone: int | None


class Result(NamedTuple):
    """A finisher's section. It has no score unless some choice in it has a reference."""

    section: Section
    questions: list[Answered]
    score: Score | None


def load_results(
    session: Session, *, study: Study, participant: Participant, sections: Sequence[Section]
) -> list[Result]:
    """The results of those of the participant's sections that still have questions."""
    rows = select(Question.public_id, Answer.round, Answer.prompt, Answer.value)
    rows = rows.join(Answer, Answer.question_id == Question.id)
    given: defaultdict[tuple[str, Round], Values] = defaultdict(dict)
    for id_, round_, key, value in session.execute(
        rows.where(Question.participant_id == participant.id)
    ):
        given[id_, round_][key] = value
    asked = study.definition.asked
    choices = {key for key, prompt in asked.items() if isinstance(prompt, Choice)}
    results = []
    for section in (each for each in sections if each.counted):
        questions = []
        for each in section.counted:
            alone, assisted = given[each.id, Round.ALONE], given[each.id, Round.ASSISTED]
            has_both = each.second_outcome not in (None, Outcome.FAILED)
            questions.append(
                Answered(
                    id=each.id,
                    has_failed=each.outcome == Outcome.FAILED,
                    references=each.references_for(study.definition),
                    final=assisted if has_both else assisted or alone,
                    first=alone if has_both else None,
                )
            )
        results.append(Result(section, questions, _score(section, questions, choices)))
    return results


def _score(section: Section, questions: Sequence[Answered], choices: set[str]) -> Score | None:
    scored = [(each, key) for each in questions for key in each.references.keys() & choices]
    if not scored:
        return None
    right = alone = 0
    seen = [(each, key) for each, key in scored if not each.has_failed]
    for each, key in seen:
        first = each.final if each.first is None else each.first
        right += Choice.score(each.final.get(key), each.references[key])
        alone += Choice.score(first.get(key), each.references[key])
    return Score(right, len(seen), alone if section.assist == "after" else None)
