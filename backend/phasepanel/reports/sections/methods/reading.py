"""What participants were given and asked, in which order, and with what help from a model."""

from phasepanel.analysis.assistance import runs_shown
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.naming import stimuli_of
from phasepanel.reports.phrases import between, listed, quoted, some
from phasepanel.reports.prose import Prose, Words, joined, say
from phasepanel.reports.sections import assistance, conditions
from phasepanel.studies.definition.prompts import OwnPrompt
from phasepanel.studies.models import Allocation
from phasepanel.survey.steps import snippets_play_to_end
from phasepanel.video.cut import MAX_LINES


def paragraphs(data: StudyData) -> list[Prose]:
    return [
        joined([allocation(data), _sharing(data), _stimuli(data), order(data)]),
        joined([_asked(data), _extras(data)]),
        _assistance(data),
    ]


def allocation(data: StudyData) -> Prose:
    design = data.definition.design
    if (each := design.procedures_per_reader) == "all":
        return say("Each participant read every procedure.")
    among = ""
    if design.readers_per_procedure > 1:
        is_balanced = data.scope.study.allocation == Allocation.BALANCED
        rule = (
            "the fewest participants of their own group"
            if is_balanced
            else "the most participants so far"
        )
        among = f", among those with a free place and {rule}"
    return say(
        "Each participant was assigned {procedures} at random{among}.",
        procedures="one procedure" if each == 1 else some(each, "procedure"),
        among=among,
    )


def _sharing(data: StudyData) -> Prose:
    if data.definition.design.is_crossed or len(data.analysed) < 2:
        return Prose()
    read = len({name for person in data.analysed.values() for name in person.procedures})
    template = "Those analysed shared {read}."
    if not data.shares_procedures:
        template = "No two of those analysed read the same one."
    return say(template, read=some(read, "procedure"))


def _stimuli(data: StudyData) -> Prose:
    definition = data.definition
    stills = "stills" * (0 in definition.lengths_s)
    snippets = listed(map(stimuli_of, definition.snippet_lengths_s), "or")
    return say(
        "In their own browser, participants saw the items as {shown}, at most {lines} pixels high "
        "and without the time or the procedure's name."
        + " Each saw one snippet length." * (len(definition.snippet_lengths_s) > 1)
        + " A snippet was silent, ended on its item's second, {watched}could be replayed."
        * bool(snippets),
        shown=listed([stills, snippets], "and as"),
        lines=MAX_LINES,
        watched="had to be watched to its end, and "
        if snippets_play_to_end(data.scope.study)
        else "and ",
    )


def order(data: StudyData) -> Prose:
    definition, design = data.definition, data.definition.design
    several = definition.section_count > 1
    first = {definition.length_of(arm[0]) == 0 for arm in definition.arms}
    leading = {
        frozenset([True]): " Stills came first.",
        frozenset([False]): " Snippets came first.",
    }
    has_both = 0 in definition.lengths_s and bool(definition.snippet_lengths_s)
    shuffled = say(
        "Items came in a new random order for each participant{each}{mixed}.{first}",
        each=" and condition" * several,
        mixed=", with the procedures mixed" * (design.procedures_per_reader != 1),
        first=leading.get(frozenset(first), "") * has_both,
    )
    washout = say("Conditions were at least {days} apart.", days=some(design.washout_days, "day"))
    # Where only assistance tells the conditions apart, its own paragraph gives the caveat.
    caveat = conditions.order_caveat(data) * (len(data.conditions) > 1)
    return joined([shuffled, caveat, washout * bool(design.washout_days)])


def _asked(data: StudyData) -> Prose:
    definition, design = data.definition, data.definition.design
    deeds = [
        say("chose one of the {n} phases", n=len(definition.phases)) * design.ask_phase,
        say("answered {prompts}", prompts=joined(map(_prompt, definition.prompts), "; "))
        * bool(definition.prompts),
        say("rated their confidence from 1 to 5") * design.ask_confidence,
    ]
    return say(
        "For each item, participants {deeds}."
        + " “Cannot tell” was allowed and counted as wrong." * design.cannot_tell
        + " Response time was recorded, with no limit, and nobody could go back. After each "
        "condition they rated its difficulty and could name the landmarks that they had used.",
        deeds=listed(deeds),
    )


def _prompt(prompt: OwnPrompt) -> Prose:
    how: dict[str, Words] = {
        "choice": say("one of {n} options", n=len(prompt.options)),
        "yes_no": "yes or no",
        "scale": say("a scale of {ends}", ends=between([prompt.lowest, prompt.highest])),
        "points": say("up to {points} on the picture", points=some(prompt.most_points, "point")),
    }
    return say("{label} ({how})", label=quoted(prompt.label), how=how[prompt.kind])


def _extras(data: StudyData) -> Prose:
    design = data.definition.design
    return say(
        "Each condition began with {practice}, shown with the answer and not scored. "
        * bool(design.practice_items)
        + "Everyone also met {anchors}, used only to measure agreement. "
        * bool(design.anchor_items)
        + "These came from procedures that were set aside. "
        * bool(design.practice_items or design.anchor_items)
        + "No {other}answer was marked right or wrong before the end.",
        practice=some(design.practice_items, "practice item"),
        anchors=some(design.anchor_items, "anchor item"),
        other="other " * bool(design.practice_items),
    )


def _assistance(data: StudyData) -> Prose:
    """How suggestions were shown, and whose they were. Empty for a study without any."""
    if not data.scope.assisted():
        return Prose()
    sentences = []
    for condition in (c for c in data.definition.conditions if c.assist):
        answer = "a model's answer" + " and its probability" * condition.show_probability
        how = f"first committed to an answer of their own, were shown {answer}, and answered again"
        if condition.assist == "with":
            arm = "after a washout" if data.definition.design.washout_days else "in a separate arm"
            how = f"were shown {answer} from the start, {arm}"
        sentences.append(f"On {stimuli_of(condition.length_s).lower()}, participants {how}.")
    if runs := runs_shown(data):
        titles = " and ".join(run.title for run in runs)
        sentences.append(f"The suggestions were those of {titles}, fixed with each question.")
    if data.scope.assisted("after"):
        sentences.append(
            "First answers were given after the suggestions on earlier items, and second answers "
            "also had the benefit of a second look."
        )
    return joined([*sentences, assistance.order_caveat(data)])
