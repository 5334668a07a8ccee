"""Where the study departs from the plan that was stored with its first live answer."""

from collections import Counter
from collections.abc import Iterator

from phasepanel.analysis.comparisons import ModelComparison, compare_with_models
from phasepanel.analysis.notices import plan_changes
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.standing import Reason
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import exactly, quoted, share, some, was
from phasepanel.reports.prose import Prose, Words, joined, say
from phasepanel.reports.sections.methods.languages import language_departures
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel_spec.models import MODELS


def departures(data: StudyData) -> list[Words]:
    found: list[Words] = [
        say("The plan's {key} changed from {a} to {b}.", key=key, a=_written(a), b=_written(b))
        for key, (a, b) in plan_changes(data.scope).items()
    ]
    if found:
        found.append("The `report` command can also give the results as planned.")
    found += [*_amendments(data), *language_departures(data), *_runs(data)]
    return found or ["There are none."]


def _written(setting: object) -> Prose:
    """A setting of the plan, which may hold further settings."""
    match setting:
        case str():
            return say("{text}", text=quoted(setting))
        case int() | float():
            return say("{number}", number=exactly(setting))
        case dict() if setting:
            parts = (say("{k}: {v}", k=key, v=_written(value)) for key, value in setting.items())
            return say("({parts})", parts=joined(parts, "; "))
        case list() if setting:
            return joined(map(_written, setting), ", ")
    return say("none")


def _amendments(data: StudyData) -> list[Prose]:
    reasons = Counter(person.exclusion.reason for person in data.participants if person.exclusion)
    masks_added, masks_lifted = data.mask_amendments
    withdrawn = len(data.withdrawn_items)
    earlier = sum(p.protocol_hash != data.scope.study.protocol_hash for p in data.analysed.values())
    counts = [
        ("A researcher excluded {n}.", reasons[Reason.RESEARCHER], "participant"),
        ("All items of {n} were withdrawn.", reasons[Reason.ITEMS_WITHDRAWN], "participant"),
        ("The analysis has {n} who met an earlier protocol.", earlier, "participant"),
        ("{n} {was} withdrawn, for participants and models alike.", withdrawn, "item"),
        ("{n} added a mask, which earlier participants did not have.", masks_added, "amendment"),
        ("{n} lifted a mask, which earlier participants had.", masks_lifted, "amendment"),
        ("{n} {was} corrected, in a sensitivity analysis only.", len(data.corrections), "label"),
    ]
    return [say(template, n=some(n, noun), was=was(n)) for template, n, noun in counts if n]


def _runs(data: StudyData) -> list[Words]:
    """Where the runs of the conditions' own and primary models are not simply those planned."""
    comparisons = compare_with_models(data) if data.scope.scores_phase else []
    found = (text for c in comparisons if c.group == EVERYONE for text in _of_run(data, c))
    return list(dict.fromkeys(found))


def _of_run(data: StudyData, each: ModelComparison) -> Iterator[Words]:
    plan, planned, run = data.definition.analysis, data.definition.training.recipe, each.run
    if run is None:
        yield f"{each.name} has no complete run to compare with participants."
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
        template = "{run} was trained on {part} of the training data."
        yield say(template, run=run.title, part=share(run.fraction))
    if (n := sum(_are_rivals(run, other) for other in data.runs)) > 1:
        is_named = each.name in plan.runs or meant == run.id
        how = "named in the study file" if is_named else "by a rule that ignores accuracy"
        if each.condition in data.scope.assisted() and each.condition in run.conditions:
            how = "as the one whose answers participants were shown"
        template = "Of {n} runs of {model}, {run} was chosen, {how}."
        yield say(template, n=n, model=run.model, run=run.id, how=how)
    if n := each.unpaired:
        template = "Answers under {condition} that have no prediction to pair with: {n}."
        yield say(template, condition=each.condition, n=n)


def _are_rivals(run: RunRow, other: RunRow) -> bool:
    """Whether the other could have spoken for the same model. A run is its own rival."""
    first, second = ((r.full_name, r.fraction, r.asked_length_s) for r in (run, other))
    return first == second
