"""The texts of a study file that participants read, and the keys that translations name them by."""

import tomllib
from functools import cache

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.file import PRESETS, preset_text, validate

TITLE = "title"
PROSE = ("aim", "consent", "retention", "approval", "contact")
# A prompt's texts beside its label and options.
PROMPT_PARTS = ("description", "lowest_label", "highest_label")
_FORMS = ("prompts", "profile", "feedback")


def phase_key(name: str, part: str) -> str:
    """`part` is `name` or `description`."""
    return f"phases.{name}.{part}"


def label_key(form: str, question: str) -> str:
    """`form` is `profile`, `feedback` or `prompts`, and `question` the question's key."""
    return f"{form}.{question}.label"


def option_key(form: str, question: str, option: str) -> str:
    return f"{form}.{question}.options.{option}"


def prompt_key(prompt: str, part: str) -> str:
    """`prompt` is the prompt's key, and `part` one of `PROMPT_PARTS`."""
    return f"prompts.{prompt}.{part}"


def own_texts(definition: Definition) -> dict[str, str]:
    """Each text that is not empty, under its key."""
    texts = {TITLE: definition.title}
    texts |= {f"texts.{name}": getattr(definition.texts, name) for name in PROSE}
    for phase in definition.phases:
        texts[phase_key(phase.name, "name")] = phase.name
        texts[phase_key(phase.name, "description")] = phase.description
    for form in _FORMS:
        for question in getattr(definition, form):
            texts[label_key(form, question.key)] = question.label
            texts |= {option_key(form, question.key, each): each for each in question.options}
    for prompt in definition.prompts:
        texts |= {prompt_key(prompt.key, part): getattr(prompt, part) for part in PROMPT_PARTS}
    return {key: text for key, text in texts.items() if text}


def choice_lists(definition: Definition) -> list[list[str]]:
    """The keys of the labels that participants choose among: the phases, and each question's."""
    return [[phase_key(name, "name") for name in definition.phase_names]] + [
        [option_key(form, question.key, option) for option in question.options]
        for form in _FORMS
        for question in getattr(definition, form)
    ]


@cache
def preset_texts() -> tuple[str, ...]:
    """Every such text of the presets. They are English, whichever language a study lists first."""
    presets = (validate(tomllib.loads(preset_text(name)), name=name) for name in PRESETS)
    return tuple(dict.fromkeys(text for each in presets for text in own_texts(each).values()))
