"""A study as it reads in one language, in the shapes that pages and the printed protocol use."""

from typing import NamedTuple

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.phases import Phase
from phasepanel.studies.definition.translations import FIXED
from phasepanel.studies.languages.own_texts import PROSE, TITLE, label_key, option_key, phase_key
from phasepanel.studies.languages.phrases import Phrase, general_form
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.wording import Words


class WordedQuestion(NamedTuple):
    """A profile or feedback question. `options` has each label under the value that is stored."""

    key: str
    label: str
    options: dict[str, str]
    required: bool


class Reading:
    """Every text of a study in one language. What is stored of an answer is the key, never these.

    `phases` is keyed by the names in the study file, and `profile` and `feedback` by question.
    """

    def __init__(self, study: Study, language: str) -> None:
        self.language = language
        self._definition = definition = study.definition
        self._shown = StudyTexts(definition, study.wording).shown(language)
        self.words: Words = {}
        for key in self._shown:
            if key.startswith(FIXED):
                _, page, name = key.split(".")
                self.words.setdefault(page, {})[name] = self.phrase(key)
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

    def phrase(self, key: str) -> Phrase:
        return Phrase(key, self._shown[key].message, self._shown[key].language)

    def _text(self, key: str) -> str:
        return general_form(self._shown[key].message) if key in self._shown else ""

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


def offered_languages(study: Study) -> tuple[str, ...]:
    """Those that participants can choose.

    A pilot may be edited while it runs. A language then waits until its consent has caught up.
    """
    listed = study.definition.languages
    if study.status != StudyStatus.PILOT:
        return listed
    texts = StudyTexts(study.definition, study.wording)
    return tuple(each for each in listed if not texts.lacking_consent(each)) or listed[:1]
