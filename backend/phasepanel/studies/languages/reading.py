"""A study as it reads in one language, in the shapes that pages and the printed protocol use."""

from typing import NamedTuple

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.phases import Phase
from phasepanel.studies.definition.prompts import OwnPrompt
from phasepanel.studies.languages.own_texts import (
    PROMPT_PARTS,
    PROSE,
    TITLE,
    label_key,
    option_key,
    phase_key,
    prompt_key,
)
from phasepanel.studies.languages.phrases import Phrase, general_form
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.prompts import CONFIDENCE, NO, PHASE, YES
from phasepanel.studies.wording import Words, words_of


class WordedQuestion(NamedTuple):
    """A profile or feedback question. `options` has each label under the value that is stored."""

    key: str
    label: str
    options: dict[str, str]
    required: bool


class WordedPrompt(NamedTuple):
    """A prompt as it is shown. `options` has each label or step under the value that is stored."""

    key: str
    kind: str
    label: str
    options: dict[str, str]
    description: str = ""
    lowest_label: str = ""
    highest_label: str = ""
    most_points: int = 0


class Reading:
    """Every text of a study in one language. What is stored of an answer is the key, never these.

    `phases` is keyed by the names in the study file, and `profile` and `feedback` by question.
    """

    def __init__(self, study: Study, language: str) -> None:
        self.language = language
        self._definition = definition = study.definition
        self._shown = StudyTexts(definition, study.wording).shown(language)
        self.words: Words = {
            page: {name: self.phrase(text.key) for name, text in texts.items()}
            for page, texts in words_of(definition).items()
        }
        self.phases = {
            name: Phase.model_construct(
                name=self._text(phase_key(name, "name")),
                description=self._text(phase_key(name, "description")),
            )
            for name in definition.phase_names
        }
        self.profile, self.feedback = self._questions("profile"), self._questions("feedback")

    @property
    def definition(self) -> Definition:
        """The study file with its title and `texts` translated."""
        prose = {name: self._text(f"texts.{name}") for name in PROSE}
        texts = self._definition.texts.model_copy(update=prose)
        return self._definition.model_copy(update={"title": self._text(TITLE), "texts": texts})

    @property
    def prompts(self) -> dict[str, WordedPrompt]:
        """All that is asked about a stimulus, in order and under the prompts' keys."""
        say, design = self.words["question"], self._definition.design
        prompts = [self._own_prompt(each) for each in self._definition.prompts]
        if design.ask_phase:
            names = {key: phase.name for key, phase in self.phases.items()}
            prompts.insert(0, WordedPrompt(PHASE, "choice", say["phase"], names))
        if design.ask_confidence:
            label, ends = say["confidence"], (say["lowest"], say["highest"])
            prompts.append(WordedPrompt(CONFIDENCE, "scale", label, _steps(1, 5), "", *ends))
        return {each.key: each for each in prompts}

    def phrase(self, key: str) -> Phrase:
        return Phrase(key, self._shown[key].message, self._shown[key].language)

    def _text(self, key: str) -> str:
        return general_form(self._shown[key].message) if key in self._shown else ""

    def _own_prompt(self, prompt: OwnPrompt) -> WordedPrompt:
        key, say = prompt.key, self.words["feedback"]
        options: dict[str, dict[str, str]] = {
            "choice": {o: self._text(option_key("prompts", key, o)) for o in prompt.options},
            "yes_no": {YES: say["yes"], NO: say["no"]},
            "scale": _steps(prompt.lowest, prompt.highest),
            "points": {},
        }
        label = self._text(label_key("prompts", key))
        description, lowest, highest = (self._text(prompt_key(key, p)) for p in PROMPT_PARTS)
        return WordedPrompt(
            key,
            prompt.kind,
            label,
            options[prompt.kind],
            description,
            lowest,
            highest,
            prompt.most_points,
        )

    def _questions(self, form: str) -> dict[str, WordedQuestion]:
        return {
            each.key: WordedQuestion(
                each.key,
                self._text(label_key(form, each.key)),
                {value: self._text(option_key(form, each.key, value)) for value in each.options},
                each.required,
            )
            for each in getattr(self._definition, form)
        }


def _steps(lowest: int, highest: int) -> dict[str, str]:
    return {str(number): str(number) for number in range(lowest, highest + 1)}


def offered_languages(study: Study) -> tuple[str, ...]:
    """Those that participants can choose.

    A pilot may be edited while it runs. A language then waits until its consent has caught up.
    """
    listed = study.definition.languages
    if study.status != StudyStatus.PILOT:
        return listed
    texts = StudyTexts(study.definition, study.wording)
    return tuple(each for each in listed if not texts.lacking_consent(each)) or listed[:1]
