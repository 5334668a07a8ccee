"""The measures and tests that the study's design and data gave occasion for."""

from collections import Counter
from collections.abc import Iterable

from phasepanel.analysis.assistance import assisted_results
from phasepanel.analysis.maps import maps_for_points
from phasepanel.analysis.model_questions import data_needs, snippet_gains
from phasepanel.analysis.prompts import other_prompts, scored_cells
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.contrasts import uncertainty
from phasepanel.reports.naming import ABSTENTIONS
from phasepanel.reports.phrases import exactly, listed, share, some
from phasepanel.reports.prose import Prose, Words, joined, say
from phasepanel.reports.sections import annotators, subgroups
from phasepanel.reports.sections.comparison import prediction_kind
from phasepanel.reports.sections.methods.sources import Source
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.points import RADIUS
from phasepanel.stats.trials import THREE_READERS
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.prompts import Scale, YesNo
from phasepanel.survey.models import Outcome, Role

# The tests whose names in tables are too short for a sentence.
_TESTS = {
    "Wilcoxon": "Wilcoxon signed-rank test",
    "Clustered t": "clustered t test",
    "t over cases": "t test over procedures",
}


def paragraphs(data: StudyData) -> list[Prose]:
    if not data.counted:
        return [say("No participant was in the analysis, so no test was made.")]
    is_paired = bool(data.main) and any(data.pairs(EVERYONE, name) for name in data.conditions)
    on_phase = [_among_people(data), _among_models(data) * is_paired] if data.main else []
    return [
        joined([_in_general(data), _panel(data), _missing(data)]),
        _assistance(data),
        _against_models(data) if is_paired else Prose(),
        joined([_prompts(data), _maps(data)]),
        joined(on_phase),
        joined([annotators.analysis(data), _corrected_labels(data), subgroups.methods(data)]),
    ]


def _in_general(data: StudyData) -> Prose:
    sources = [Source.CLUSTERING]
    if data.is_crossed:
        sources = [Source.OBUCHOWSKI_ROCKETTE, Source.HILLIS] * (len(data.analysed) > 1)
    return say(
        "Participants' accuracies and their differences have 95% t intervals, with standard errors "
        "{how}{sources}. Tests of differences were two-sided, at a level of {alpha}."
        + " Tests for which there were too few participants are left out, with the reason."
        * (min(Counter(person.group for person in data.analysed.values()).values()) < 3),
        how=uncertainty(data),
        sources=joined(sources, ""),
        alpha=exactly(data.definition.analysis.alpha),
    )


def _panel(data: StudyData) -> str:
    """Where the method for panels did not apply, or is not to be trusted."""
    readers, several = len(data.analysed), len({trial.procedure for trial in data.counted}) > 1
    if data.definition.design.is_crossed and readers > 1 and several and not data.is_crossed:
        return (
            "Not every participant had an analysed answer on every procedure, so the "
            "Obuchowski–Rockette method did not apply to the whole panel."
        )
    caveat = THREE_READERS.replace("this test", "the Obuchowski–Rockette test")
    return caveat * (data.is_crossed and readers in (2, 3))


def _missing(data: StudyData) -> Prose:
    theirs = (t for t in data.trials if t.reader in data.analysed and t.role == Role.MAIN)
    failed = sum(trial.outcome == Outcome.FAILED for trial in theirs)
    predicted = (trial for own in data.predictions.values() for trial in own.values())
    failures = say(
        "On {questions} the stimulus failed to load; such an item was dropped for that participant "
        "in every condition, and nothing was imputed.",
        questions=some(failed, "question"),
    )
    return joined(
        [
            failures if failed else "No answer was lost to a technical failure.",
            ABSTENTIONS * any(trial.answer is None for trial in predicted),
        ]
    )


def _against_models(data: StudyData) -> Prose:
    primary = sum(c.condition in data.conditions for c in data.definition.primary_comparisons)
    return say(
        "Each {unassisted}answer was paired with the {kind} of each primary model for the same "
        "item. The mean difference in accuracy was tested against zero, and for equivalence within "
        "{margin} percentage points by two one-sided tests{tost}"
        + ", each with Holm's correction{holm} over {primary} primary comparisons" * (primary > 1)
        + ". A comparison that showed neither was called inconclusive.",
        unassisted="unassisted " * bool(data.scope.assisted()),
        kind=prediction_kind(data),
        margin=exactly(data.definition.analysis.margin_points),
        tost=Source.EQUIVALENCE,
        holm=Source.HOLM,
        primary=primary,
    )


def _among_people(data: StudyData) -> Prose:
    definition = data.definition
    if data.shares_procedures:
        conditions = groups = "t tests clustered by participant and by procedure"
        if data.is_crossed and not data.order_varies:
            conditions = "t tests with the standard errors above"
    else:
        groups = "Mann–Whitney tests"
        conditions = groups if data.order_varies else "Wilcoxon signed-rank tests without zeros"
        if len(definition.snippet_lengths_s) > 1 and conditions != groups:
            conditions += f", or {groups} between lengths"
    sizes = Counter(person.group for person in data.analysed.values()).values()
    # Tests are made within and between groups, so groups that are too small have none.
    testable, can_correlate = sum(n > 1 for n in sizes), max(sizes) > 2
    is_rated = any(row.participant_id in data.analysed for row in data.feedback)
    return say(
        "Accuracy and weighted F1 were computed per participant and averaged{by_group}."
        + " Conditions were compared by {conditions}{corrected}."
        * (len(data.conditions) > 1 and (len(data.analysed) > 1 or data.is_crossed))
        + " Groups were compared by {groups} (Holm-corrected{holm})." * (testable > 1)
        + " Accuracy was correlated with {measures} by Spearman's rho (Holm-corrected{holm})."
        * can_correlate
        + " Agreement between participants was measured by Fleiss' kappa{fleiss}, with jackknife "
        "intervals." * (data.shares_procedures or definition.design.anchor_items > 0),
        by_group=" by group" * (len(sizes) > 1),
        conditions=conditions,
        corrected=" (Bonferroni-corrected)" * (testable > 0 or data.is_crossed),
        groups=groups,
        measures=listed(
            [
                "confidence" * definition.design.ask_confidence,
                "difficulty" * is_rated,
                "response time",
            ]
        ),
        holm=Source.HOLM,
        fleiss=Source.FLEISS,
    )


def _among_models(data: StudyData) -> Prose:
    """A sentence for each secondary test on models."""
    places = [place for run in data.phase_runs for place in run.places]
    sentences = {
        "Other models were set against the same participants as secondary comparisons, without "
        "correction.": any(not p.primary and p.condition in data.conditions for p in places),
        "Models were compared with each other on the items that both answered, with standard "
        "errors clustered by procedure and Holm's correction.": len(data.phase_runs) > 1,
        "Participants' gain from stills to snippets was tested against the model's, as a "
        "difference of gains.": any(snippet_gains(data)),
        "The least training data with which a model was no worse than a group, within the margin, "
        "was found by one-sided tests from the largest share down.": any(data_needs(data)),
    }
    return joined(sentence for sentence, applies in sentences.items() if applies)


def _corrected_labels(data: StudyData) -> Prose:
    return say(
        "A sensitivity analysis used {labels}; the main analysis kept the original annotation.",
        labels=some(len(data.corrections), "corrected label"),
    ) * bool(data.corrections)


def _prompts(data: StudyData) -> Prose:
    keys = other_prompts(data)
    scored = [data.scope.prompts[key] for key in keys if scored_cells(data, key)]
    measures: list[Words] = [
        "accuracy",
        "sensitivity and specificity for yes or no" * any(isinstance(p, YesNo) for p in scored),
        "mean absolute error and ordinal Krippendorff's alpha for scales"
        * any(isinstance(p, Scale) for p in scored),
    ]
    is_shared = data.shares_procedures or data.definition.design.anchor_items > 0
    return joined(
        [
            say(
                "Each prompt with a reference was scored by itself ({measures}), with no "
                "correction over prompts.",
                measures=joined(measures, "; "),
            )
            * bool(scored),
            say(
                "Agreement on each prompt was measured by Fleiss' kappa{fleiss} and Krippendorff's "
                "alpha{krippendorff}.",
                fleiss=Source.FLEISS,
                krippendorff=Source.KRIPPENDORFF,
            )
            * bool(keys and is_shared),
        ]
    )


def _assistance(data: StudyData) -> Prose:
    assisted = [each for each in assisted_results(data) if each.cell.group == EVERYONE]
    return say(
        "Assisted accuracy was compared with unassisted accuracy ({gain}) and with that of the "
        "suggestions shown ({lead}), without correction. Participant and model were taken to "
        "beat the better of the two only if both differences were above zero. An answer that "
        "lacked its other round was left out of the gain. Unassisted results used no answer "
        "given with a suggestion on show.",
        gain=_named(each.benefit.gain.test for each in assisted),
        lead=_named(_test_of(each.benefit.lead) for each in assisted),
    ) * bool(assisted)


def _test_of(estimate: Estimate | Unavailable) -> str | None:
    return estimate.test if isinstance(estimate, Estimate) else None


def _named(tests: Iterable[str | None]) -> str:
    """The kinds of test that were used, without their degrees of freedom."""
    kinds = dict.fromkeys(test.partition(",")[0] for test in tests if test)
    return " or ".join(_TESTS.get(kind, f"{kind} test") for kind in kinds) or "not testable"


def _maps(data: StudyData) -> Prose:
    if not (maps := maps_for_points(data.scope)) or not maps.drawn:
        return Prose()
    return say(
        "The share of each class activation map{source} of {run} within {radius} of the picture's "
        "size from a participant's points was compared with the share near their points on other "
        "items.",
        source=Source.ACTIVATION_MAPS,
        run=maps.title,
        radius=share(RADIUS),
    )
