"""What the methods say of the choice of runs, and of the secondary tests on models."""

from collections.abc import Iterator

from phasepanel.analysis.comparisons import ModelComparison, compare_with_models
from phasepanel.analysis.model_questions import data_needs, snippet_gains
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel_spec.models import MODELS


def run_departures(data: StudyData) -> list[str]:
    """Where the runs of the conditions' own and primary models are not simply those planned."""
    comparisons = compare_with_models(data) if data.scope.scores_phase else []
    found = (text for c in comparisons if c.group == EVERYONE for text in _departures(data, c))
    return list(dict.fromkeys(found))


def _departures(data: StudyData, each: ModelComparison) -> Iterator[str]:
    plan, planned, run = data.definition.analysis, data.definition.training.recipe, each.run
    if run is None:
        yield f"{each.name} has no complete run to compare with people."
        return
    meant = plan.meaning(each.name)
    if run.is_external:
        if meant in MODELS or meant not in (run.model, run.id):
            yield f"The {run.origin} {run.title} stands in for {each.name}."
    elif run.recipe != planned:
        yield f"{run.title} has the {run.recipe} recipe; the study file says {planned}."
    if run.fixed_split:
        yield f"{run.title} has a fixed split, so it answers on some procedures only."
    if run.fraction < 1:
        yield f"{run.title} was trained on {run.fraction:.0%} of the training data."
    if (n := sum(_are_rivals(run, other) for other in data.runs)) > 1:
        is_named = each.name in plan.runs or meant == run.id
        how = "named in the study file" if is_named else "by a rule that ignores accuracy"
        if each.condition in data.scope.assisted() and each.condition in run.conditions:
            how = "as the one whose answers readers were shown"
        yield f"Of {n} runs of {run.model}, {run.id} was chosen, {how}."
    if n := each.unpaired:
        yield f"Responses under {each.condition} that have no prediction to pair with: {n}."


def _are_rivals(run: RunRow, other: RunRow) -> bool:
    """Whether the other could have spoken for the same model. A run is its own rival."""
    first, second = ((r.full_name, r.fraction, r.asked_length_s) for r in (run, other))
    return first == second


def secondary_tests(data: StudyData) -> list[str]:
    """A sentence for each secondary test on models that the study gave occasion for."""
    places = [place for run in data.phase_runs for place in run.places]
    sentences = {
        "Other models were set against the same readers as secondary comparisons, without "
        "correction.": any(not p.primary and p.condition in data.conditions for p in places),
        "Models were compared with each other on the items that both answered, with standard "
        "errors clustered by procedure and Holm's correction.": len(data.phase_runs) > 1,
        "People's gain from stills to snippets was tested against the model's, as a difference of "
        "gains.": any(snippet_gains(data)),
        "The least training data with which a model was no worse than a group, within the margin, "
        "was found by one-sided tests from the largest share down.": any(data_needs(data)),
    }
    return [sentence for sentence, applies in sentences.items() if applies]
