"""The text that goes with each stimulus: what readers are told, and how to reply."""

from dataclasses import dataclass

from phasepanel.studies.languages.reading import Reading, WordedPrompt
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import CONFIDENCE, PHASE

_STILL = "The picture is a still from an operation."
_SNIPPET = (
    "The pictures are evenly spaced frames, in order, from a silent video of {} seconds of an "
    "operation."
)
_CHOOSE = "Reply with exactly one of these, and nothing else:"
_RATE = "Reply with a whole number from {} to {}, and nothing else."


@dataclass(frozen=True)
class Wording:
    """One prompt as a model gets it. It is the same for every item, so it tells nothing of any."""

    text: str
    # Each option's label, under the value that is stored.
    options: dict[str, str]
    # How the study words "cannot tell". None if readers are not offered that.
    cannot_tell: str | None

    @property
    def labels(self) -> list[str]:
        """Everything that the model is invited to reply."""
        return [*self.options.values(), *filter(None, [self.cannot_tell])]


def wordings(study: Study, length_s: int) -> dict[str, Wording]:
    """The wording of each prompt that a model is asked, in the study's first language, by key."""
    reading = Reading(study, study.definition.languages[0])
    is_offered = study.definition.design.cannot_tell
    cannot_tell = str(reading.words["question"]["cannot_tell"]) if is_offered else None
    opening = [_SNIPPET.format(length_s) if length_s else _STILL]
    opening += _own_instructions(study, reading, length_s)
    found = {}
    for key, prompt in reading.prompts.items():
        if key != CONFIDENCE and prompt.kind != "points":
            question = "\n".join(filter(None, [prompt.label, prompt.description]))
            parts = [*opening, _phases(reading) * (key == PHASE), question]
            text = "\n\n".join(filter(None, [*parts, _how_to_reply(prompt, cannot_tell)]))
            found[key] = Wording(text, {k: str(v) for k, v in prompt.options.items()}, cannot_tell)
    return found


def _own_instructions(study: Study, reading: Reading, length_s: int) -> list[str]:
    """The instructions that the study has reworded. PhasePanel's own only explain the page."""
    language = StudyTexts(study.definition, study.wording).rewording_language
    reworded = study.definition.translations.get(language, {})
    guide, section = reading.words["phases"], reading.words["section"]
    counted = [
        (guide.get("prompts_text"), len(reading.prompts)),
        (guide.get("text"), len(reading.phases)),
        (section["snippet_text" if length_s else "still_text"], 1),
    ]
    return [
        text.format(count=count, seconds=length_s)
        for text, count in counted
        if text and text.key in reworded
    ]


def _phases(reading: Reading) -> str:
    described = [f"{p.name}: {p.description}" for p in reading.phases.values() if p.description]
    return "\n".join([reading.words["phases"]["title"], *described]) if described else ""


def _how_to_reply(prompt: WordedPrompt, cannot_tell: str | None) -> str:
    if prompt.kind != "scale":
        return "\n".join([_CHOOSE, *prompt.options.values(), *filter(None, [cannot_tell])])
    lowest, *_, highest = prompt.options
    ends = {lowest: prompt.lowest_label, highest: prompt.highest_label}
    lines = [f"{step}: {label}" for step, label in ends.items() if label]
    lines.append(_RATE.format(lowest, highest))
    return "\n".join([*lines, f"Or reply: {cannot_tell}"] if cannot_tell else lines)
