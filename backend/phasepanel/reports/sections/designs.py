"""What the methods paragraph says of panels, assisted reading and the study's own prompts."""

from collections.abc import Iterable

from phasepanel.analysis.assistance import assisted_results, runs_shown
from phasepanel.analysis.maps import maps_for_points
from phasepanel.analysis.prompts import other_prompts, scored_cells
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.contrasts import uncertainty
from phasepanel.reports.naming import stimuli_of
from phasepanel.reports.sections.assistance import order_caveat
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.points import RADIUS
from phasepanel.stats.trials import THREE_READERS
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.prompts import OwnPrompt
from phasepanel.studies.prompts import Scale, YesNo


def task(data: StudyData) -> str:
    """What each reader was given and asked."""
    definition, design = data.definition, data.definition.design
    lengths_s = dict.fromkeys(condition.length_s for condition in definition.conditions)
    shown = " and ".join(
        f"{s} s snippets that end on the item" if s else "stills" for s in lengths_s
    )
    several = design.procedures_per_reader != 1
    given = {1: "was assigned one procedure at random", "all": "read every procedure"}.get(
        design.procedures_per_reader,
        f"was assigned {design.procedures_per_reader} procedures at random",
    )
    items = "their shuffled items" if several else "its items"
    deeds = [
        given,
        f"named the phase of {items} from {shown}"
        if design.ask_phase
        else f"saw {items} as {shown}",
    ]
    deeds += ["rated their confidence from 1 to 5"] * design.ask_confidence
    days = f"{design.washout_days} day{'s' * (design.washout_days != 1)}"
    washout = f" Conditions were at least {days} apart."
    prompts = "; ".join(map(_described, definition.prompts))
    asked = f" On each item they were {'also ' * design.ask_phase}asked: {prompts}."
    done = f"Each {', '.join(deeds[:-1])}{',' * (len(deeds) > 2)} and {deeds[-1]}."
    return done + asked * bool(prompts) + washout * bool(design.washout_days)


def _described(prompt: OwnPrompt) -> str:
    how = {
        "choice": f"one of {len(prompt.options)} options",
        "yes_no": "yes or no",
        "scale": f"from {prompt.lowest} to {prompt.highest}",
        "points": f"up to {prompt.most_points} points on the picture",
    }
    return f"“{prompt.label}” ({how[prompt.kind]})"


def assistance(data: StudyData) -> str:
    """How suggestions were shown, and whose they were. Empty for a study without any."""
    if not data.scope.assisted():
        return ""
    sentences = []
    for condition in (c for c in data.definition.conditions if c.assist):
        answer = "a model's answer" + " and its probability" * condition.show_probability
        how = f"first committed to an answer of their own, were shown {answer}, and answered again"
        if condition.assist == "with":
            arm = "after a washout" if data.definition.design.washout_days else "in a separate arm"
            how = f"were shown {answer} from the start, {arm}"
        shown = stimuli_of(condition.length_s).lower()
        sentences.append(f"Under {condition.name} ({shown}), readers {how}.")
    if runs := runs_shown(data):
        titles = " and ".join(run.title for run in runs)
        sentences.append(f"The suggestions were those of {titles}, fixed with each question.")
    return " ".join(filter(None, [*sentences, order_caveat(data)]))


def analyses(data: StudyData) -> list[str]:
    """A sentence for each analysis beyond those of the phase."""
    keys, sentences = other_prompts(data), []
    scored = [data.scope.prompts[key] for key in keys if scored_cells(data, key)]
    if scored:
        measures = ["accuracy"]
        measures += ["sensitivity and specificity for yes or no"] * any(
            isinstance(p, YesNo) for p in scored
        )
        measures += ["mean absolute error and ordinal Krippendorff's alpha for scales"] * any(
            isinstance(p, Scale) for p in scored
        )
        sentences.append(
            f"Each prompt with a reference was scored by itself ({'; '.join(measures)}), with "
            f"standard errors {uncertainty(data)} and no correction."
        )
    if keys:
        sentences.append(
            "Agreement on each prompt was measured by Fleiss' kappa and Krippendorff's alpha."
        )
    if assisted := [each for each in assisted_results(data) if each.cell.group == EVERYONE]:
        sentences.append(
            "Assisted accuracy was compared with unassisted accuracy "
            f"({_named(each.benefit.gain.test for each in assisted)}) and with that of the "
            f"suggestions shown ({_named(_test_of(each.benefit.lead) for each in assisted)}), "
            "without correction. Reader and model were taken to beat the better of the two only if "
            "both differences were above zero. An answer that lacked its other round was left out "
            "of the gain. Unassisted results used no answer given with a suggestion on show."
        )
    if (maps := maps_for_points(data.scope)) and maps.drawn:
        sentences.append(
            f"The share of each class activation map of {maps.title} within {RADIUS:.0%} of the "
            "picture's size from a reader's points was compared with the share near their points "
            "on other items."
        )
    if data.definition.design.is_crossed and len(data.analysed) > 1 and _has_gaps(data):
        sentences.append(
            "Not every reader had an analysed answer on every procedure, so the "
            "Obuchowski–Rockette method did not apply to the whole panel."
        )
    if data.is_crossed and len(data.analysed) in (2, 3):
        sentences.append(THREE_READERS.replace("this test", "the Obuchowski–Rockette test"))
    return sentences


def _has_gaps(data: StudyData) -> bool:
    return not data.is_crossed and len({trial.procedure for trial in data.counted}) > 1


def _test_of(estimate: Estimate | Unavailable) -> str | None:
    return estimate.test if isinstance(estimate, Estimate) else None


def _named(tests: Iterable[str | None]) -> str:
    """The kinds of test that were used, without their degrees of freedom."""
    kinds = dict.fromkeys(test.partition(",")[0] for test in tests if test)
    return " or ".join(kinds) or "not testable"
