"""A made-up reader, for trying out a study and its report. Nothing here is a finding."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from phasepanel.hashing import seed_from
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice, Points, Scale
from phasepanel.survey.models import Outcome
from phasepanel.survey.responses import GivenResponse, SectionFeedback
from phasepanel.survey.steps import Asked, Section

# Effects on the log odds of a right answer.
_EXPERIENCE_RANGE = 1.4
_READER_SD = 0.4
_OPTION_SD = 0.5
_ITEM_SD = 0.7
_SNIPPET_GAIN = 0.4
# Evenly spaced quantiles of what experience and chance together add to a reader's ability.
_ABILITIES = NormalDist(0, math.hypot(_EXPERIENCE_RANGE / 12**0.5, _READER_SD)).quantiles(40)

# How far points lie from their spot, as a fraction of the picture.
_POINT_SD = 0.07
_FAILURE_RATE = 0.003
_LANDMARKS = (
    *("the instruments", "clips", "needle and suture", "scissors", "bleeding", "fat", "smoke"),
    *("retrieval bag", "liver", "vessels", "trocars", "clamps", "colour of the tissue"),
)


class Trust(NamedTuple):
    """The chances that a reader gives up their own answer for a suggestion that differs."""

    in_right: float
    in_wrong: float


class Case(NamedTuple):
    """What lies behind one question."""

    # Its procedure's name and its second. An item is equally hard for all readers.
    item: list[object]
    # The model's answers, under their prompts' keys.
    suggested: Mapping[str, str]


@dataclass(frozen=True)
class Reader:
    """One made-up person. `ability` moves their accuracy, and `boldness` their confidence."""

    definition: Definition
    rng: Random
    profile: dict[str, str]
    ability: float
    boldness: float
    pace: float

    def respond(
        self, section: Section, asked: Asked, case: Case, trust: Mapping[str, Trust]
    ) -> list[GivenResponse]:
        """Each round of their response to a question. `trust` has each suggested prompt's key."""
        rng, definition = self.rng, self.definition
        if rng.random() < _FAILURE_RATE:
            return [GivenResponse(question=asked.id, outcome=Outcome.FAILED)]
        options = options_by_prompt(definition)
        truths = {
            key: asked.references.get(key) or _chance(definition, key, case.item).choice(among)
            for key, among in options.items()
        }
        odds = {
            key: self.ability + ease(definition, section.length_s, key, truth, case.item)
            for key, truth in truths.items()
        }
        is_right = {key: rng.random() < 1 / (1 + math.exp(-odds[key])) for key in truths}
        # The first prompt that has a right answer decides their speed and their confidence.
        right, main_odds = next(((is_right[k], odds[k]) for k in truths), (True, self.ability))
        replays = rng.choices((0, 1, 2), (14, 5, 1))[0] if section.length_s else 0
        thinking_s = rng.lognormvariate(self.pace + (0 if right else 0.3), 0.45)
        response_ms = round(1000 * (thinking_s + section.length_s * (0.7 + replays)))
        sureness = 2.7 + 0.35 * main_odds + 0.6 * right + self.boldness + rng.gauss(0, 0.9)
        gives_up = definition.design.cannot_tell and not right and _rating(sureness) == 1
        if gives_up and not case.suggested:
            return [self._given(asked, case, None, sureness, response_ms=response_ms)]
        own = {k: t if is_right[k] else self._mistake(options[k], t) for k, t in truths.items()}
        alone = helped = None if gives_up else own
        for key, suggestion in sorted(case.suggested.items()):
            if key in own:
                is_true = suggestion == truths[key]
                if rng.random() < (trust[key].in_right if is_true else trust[key].in_wrong):
                    helped = (helped or own) | {key: suggestion}
        agreed = sum((helped or {}).get(key) == each for key, each in case.suggested.items())
        surer = sureness + (agreed / len(case.suggested) - 0.4 if case.suggested else 0)
        timing = {"response_ms": response_ms, "replays": replays}
        if not asked.has_two_rounds:
            return [self._given(asked, case, helped, surer, **timing)]
        again_ms = round(400 * rng.lognormvariate(self.pace, 0.45))
        return [
            self._given(asked, case, alone, sureness, **timing),
            self._given(asked, case, helped, surer, response_ms=again_ms, second=True),
        ]

    def _given(
        self, asked: Asked, case: Case, chosen: Mapping[str, str] | None, sure: float, **rest: Any
    ) -> GivenResponse:
        """One round, as a browser would send it. Without anything chosen, they cannot tell."""
        if chosen is None:
            return GivenResponse(question=asked.id, outcome=Outcome.CANNOT_TELL, **rest)
        values: dict[str, Any] = {}
        for key, prompt in self.definition.asked.items():
            match prompt:
                case Points():
                    values[key] = self._points(prompt, case)
                case Scale():
                    values[key] = _rating(sure) if key == CONFIDENCE else int(chosen[key])
                case _:
                    values[key] = chosen[key]
        return GivenResponse(question=asked.id, values=values, **rest)

    def _mistake(self, options: Sequence[str], truth: str) -> str:
        """A wrong option, most often one next to the right one."""
        true = options.index(truth)
        nearness = [0 if other == true else (other - true) ** -2 for other in range(len(options))]
        return self.rng.choices(options, nearness)[0]

    def _points(self, prompt: Points, case: Case) -> list[list[float]]:
        """Points scattered around one spot, which is the same for all readers of the item."""
        place = _chance(self.definition, prompt.key, case.item)
        spot = [place.uniform(0.25, 0.75), place.uniform(0.25, 0.75)]
        return [
            [min(max(self.rng.gauss(centre, _POINT_SD), 0.0), 1.0) for centre in spot]
            for _ in range(self.rng.randint(1, prompt.most))
        ]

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


def options_by_prompt(definition: Definition) -> dict[str, Sequence[str]]:
    """The possible answers, as stored, to each prompt that can be right or wrong."""
    options: dict[str, Sequence[str]] = {}
    for key, prompt in definition.asked.items():
        if isinstance(prompt, Choice):
            options[key] = prompt.options
        elif isinstance(prompt, Scale) and key != CONFIDENCE:
            options[key] = [str(step) for step in range(prompt.lowest, prompt.highest + 1)]
    return options


def ease(definition: Definition, length_s: int, prompt: str, truth: str, item: object) -> float:
    """What a stimulus adds to any reader's log odds of answering this prompt correctly."""
    own = () if prompt == PHASE else (prompt,)
    return (
        _SNIPPET_GAIN * math.log1p(length_s) / math.log1p(10)
        + _chance(definition, "ease", *own, truth).gauss(0, _OPTION_SD)
        + _chance(definition, "ease", *own, item).gauss(0, _ITEM_SD)
    )


def chance_of_right(skill: float, ease: float) -> float:
    """The chance that a new reader answers correctly without help, where `ease` is added."""
    mean = _log_odds(skill) + ease
    return fmean(1 / (1 + math.exp(-mean - ability)) for ability in _ABILITIES)


def _chance(definition: Definition, *of: object) -> Random:
    """Random numbers that are the same for every reader."""
    return Random(seed_from(definition.seed, *of))


def _log_odds(chance: float) -> float:
    return math.log(max(chance, 1e-12) / max(1 - chance, 1e-12))


def new_reader(definition: Definition, *, skill: float, rng: Random) -> Reader:
    """Make up a reader. `skill` is the chance that an average one gets an average still right."""
    experience = rng.random()
    odds = _log_odds(skill)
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
