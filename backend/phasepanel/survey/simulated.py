"""A made-up reader, for trying out a study and its report. Nothing here is a finding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from phasepanel.hashing import seed_from
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.survey.models import Outcome
from phasepanel.survey.responses import GivenResponse, SectionFeedback
from phasepanel.survey.steps import Section

# Effects on the log odds of a right answer.
_EXPERIENCE_RANGE = 1.4
_READER_SD = 0.4
_PHASE_SD = 0.5
_ITEM_SD = 0.7
_SNIPPET_GAIN = 0.4

_FAILURE_RATE = 0.003
_LANDMARKS = (
    *("the instruments", "clips", "needle and suture", "scissors", "bleeding", "fat", "smoke"),
    *("retrieval bag", "liver", "vessels", "trocars", "clamps", "colour of the tissue"),
)


@dataclass(frozen=True)
class Reader:
    """One made-up person. `ability` moves their accuracy, and `boldness` their confidence."""

    definition: Definition
    rng: Random
    profile: dict[str, str]
    ability: float
    boldness: float
    pace: float

    def answer(self, section: Section, *, question: str, phase: str, item: object) -> GivenResponse:
        """Respond to a question. `item` names its item, which is equally hard for all readers."""
        rng, phases = self.rng, self.definition.phase_names
        if rng.random() < _FAILURE_RATE:
            return GivenResponse(question=question, outcome=Outcome.FAILED)
        gain = _SNIPPET_GAIN * math.log1p(section.length_s) / math.log1p(10)
        odds = self.ability + gain + self._ease(phase, _PHASE_SD) + self._ease(item, _ITEM_SD)
        right = rng.random() < 1 / (1 + math.exp(-odds))
        replays = rng.choices((0, 1, 2), (14, 5, 1))[0] if section.length_s else 0
        thinking_s = rng.lognormvariate(self.pace + (0 if right else 0.3), 0.45)
        response_ms = round(1000 * (thinking_s + section.length_s * (0.7 + replays)))
        confidence = _rating(2.7 + 0.35 * odds + 0.6 * right + self.boldness + rng.gauss(0, 0.9))
        if self.definition.design.cannot_tell and not right and confidence == 1:
            return GivenResponse(
                question=question, outcome=Outcome.CANNOT_TELL, response_ms=response_ms
            )
        true = phases.index(phase)
        nearness = [0 if other == true else (other - true) ** -2 for other in range(len(phases))]
        return GivenResponse(
            question=question,
            answer=phase if right else rng.choices(phases, nearness)[0],
            confidence=confidence,
            response_ms=response_ms,
            replays=replays,
        )

    def feedback(self, section: Section) -> SectionFeedback:
        rng = self.rng
        named = rng.choices(_LANDMARKS, range(len(_LANDMARKS), 0, -1), k=rng.randint(0, 4))
        enough = rng.random() < section.length_s / (section.length_s + 30)
        return SectionFeedback(
            question=section.questions[0].id,
            difficulty=_rating(rng.gauss(2.2 + 0.6 * (self.ability + bool(section.length_s)), 0.8)),
            landmarks=", ".join(dict.fromkeys(named)),
            length_sufficient=enough if section.length_s else None,
            answers=_fill(section.own_feedback(self.definition), rng, rng.random()),
        )

    def _ease(self, of: object, sd: float) -> float:
        return Random(seed_from(self.definition.seed, "ease", of)).gauss(0, sd)


def new_reader(definition: Definition, *, skill: float, rng: Random) -> Reader:
    """Make up a reader. `skill` is the chance that an average one gets an average still right."""
    experience = rng.random()
    odds = math.log(max(skill, 1e-12) / max(1 - skill, 1e-12))
    return Reader(
        definition=definition,
        rng=rng,
        profile=_fill(definition.profile, rng, experience),
        ability=odds + _EXPERIENCE_RANGE * (experience - 0.5) + rng.gauss(0, _READER_SD),
        boldness=rng.gauss(0, 0.4),
        pace=rng.gauss(2.2 - 0.3 * experience, 0.3),
    )


def _fill(questions: Sequence[FormQuestion], rng: Random, experience: float) -> dict[str, str]:
    """Fill in a form. Later options go with more experience, above all in the first question."""
    answers = {}
    for number, question in enumerate(questions):
        options = question.options or ("simulated",)
        level = rng.gauss(experience, 0.2) if number else experience
        # A plan may well exclude those who repeat the study, and few do.
        if question.key == "took_part_before":
            level = rng.random() < 0.02
        answers[question.key] = options[min(max(int(level * len(options)), 0), len(options) - 1)]
    return answers


def _rating(value: float) -> int:
    return min(max(round(value), 1), 5)
