"""The names, colours and sentences that several sections of the report share."""

from collections.abc import Iterable

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.style import GREY, colour
from phasepanel.reports.content import Field, Pivot, Row
from phasepanel.reports.prose import Prose, joined, say
from phasepanel.runs.models import Origin
from phasepanel_spec.models import model_named

NO_READERS = "No participant is in the analysis yet."
NO_RUN = "No model has a complete run. Train one first."
NO_SECONDS = "No complete run has predictions of the study's phases for every second."
COUNTED_ONCE = " A first and an assisted answer to one question count as one."
ABSTENTIONS = "A model's abstention counts as wrong and is left out of spread."
SPREAD = (
    "Spread is the L½ norm of the pooled confusion matrix: zero if each phase always got the same "
    "answer, and one if it got all answers equally often. It reads low in small samples, so it has "
    "no interval, and compares only between equal numbers of answers."
)
_RECIPES = {
    "paper": "“Paper” in a name means that its image network was fine-tuned on other procedures.",
    "frozen": "“Frozen” in a name means that only its last layers learned, on other procedures.",
}

# The column that names a run. Its rows come from `run_names`.
MODEL = Field("Model", "title")
# The paper's layout: a line for each group, and the conditions side by side.
BY_CONDITION = Pivot(down="group", across="condition")
# For many measures: a column for each group, and the measures of each condition down the page.
BY_GROUP = Pivot(down="condition", across="group", stacked=True)


def run_names(run: RunRow) -> Row:
    """The run's label, which is shown, and its model's short name, which the files add."""
    return {"title": run.title, "model": run.model}


def what_they_are(runs: Iterable[RunRow]) -> Prose:
    """Sentences that explain the runs' labels to someone who does not know the program."""
    runs = list(dict.fromkeys(runs))
    recipes = (run.recipe for run in runs if not (run.is_external or run.on_imported_features))
    return joined([*map(_what_it_is, runs), *(_RECIPES[key] for key in dict.fromkeys(recipes))])


def _what_it_is(run: RunRow) -> Prose:
    if run.is_external:
        is_asked = run.origin == Origin.ASKED
        how = "answered a written prompt" if is_asked else "was run outside this study"
        return say("The model “{title}” {how}.", title=run.title, how=how)
    sees_s = model_named(run.model).sees_s
    sees = {1: "a single frame", None: "the operation so far"}.get(sees_s, "the last {seconds} s")
    words = f"The model “{{title}}” is a neural network that sees {sees}."
    return say(words, title=run.title, seconds=sees_s or 0)


def shown_as(data: StudyData) -> dict[str, str]:
    """The name that figures give each condition's unassisted answers."""
    return {
        c.name: stimuli_of(c.length_s) + ", first answer" * bool(c.assist)
        for c in data.definition.conditions
        if c.name in data.conditions
    }


def condition_field(data: StudyData, label: str = "Condition", key: str = "condition") -> Field:
    """The column that names a condition as the figures do. The files keep its own name."""
    return Field(label, key, names=every_condition(data) | shown_as(data))


def every_condition(data: StudyData) -> dict[str, str]:
    """The name of each condition as a whole, with its suggestions."""
    forms = {None: "", "after": ", suggestion after", "with": ", with suggestion"}
    return {c.name: stimuli_of(c.length_s) + forms[c.assist] for c in data.definition.conditions}


def in_a_sentence(name: str) -> str:
    """A condition's name where it does not begin the sentence, in which "Stills" has no capital."""
    first, comma, rest = name.lower().partition(", ")
    return first + f" ({rest})" * bool(comma)


def prompt_field(data: StudyData) -> Field:
    """The column that names a prompt as participants read it."""
    return Field("Prompt", "prompt", names={k: data.scope.label_of(k) for k in data.scope.prompts})


def group_and_condition(data: StudyData) -> list[Field]:
    return [Field("Group", "group"), condition_field(data)]


def stimuli_of(length_s: int | None) -> str:
    return f"{length_s} s snippets" if length_s else "Stills"


def unassisted_note(data: StudyData) -> str:
    """What a table of unassisted results says in a study that also has assisted ones."""
    taught = " First answers were given after suggestions on earlier items." * bool(
        data.scope.assisted("after")
    )
    return f" Only unassisted answers count here.{taught}" * bool(data.scope.assisted())


def colour_of(data: StudyData, group: str) -> str:
    """A group has the same colour in every figure."""
    return colour(data.groups.index(group)) if group in data.groups else GREY
