"""What was really done, and where that departs from the plan."""

import json
from collections import Counter
from importlib.metadata import version

from phasepanel.analysis.comparisons import compare_with_models
from phasepanel.analysis.funnel import funnel
from phasepanel.analysis.items import CURRENT
from phasepanel.analysis.notices import plan_changes
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.standing import Reason, Standing
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Text
from phasepanel.reports.contrasts import uncertainty
from phasepanel.reports.naming import (
    ABSTENTIONS,
)
from phasepanel.reports.sections import annotators, asked, designs, screening, subgroups
from phasepanel.reports.sections.comparison import prediction_kind
from phasepanel.reports.sections.conditions import order_caveat
from phasepanel.reports.sections.languages import language_departures, language_methods
from phasepanel.reports.sections.model_methods import run_departures, secondary_tests
from phasepanel.reports.sections.provenance import pretraining_words, trunk_words
from phasepanel.runs.models import Origin
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.survey.quotas import Quotas

# How the methods describe the people whom each standing or reason keeps out of the analysis.
LEFT_OUT: dict[Standing | Reason, str] = {
    Standing.INCOMPLETE: "who had not answered every question",
    Standing.ABANDONED: "whose assignment was taken back",
    Standing.WITHDRAWN: "who withdrew",
    Reason.RESEARCHER: "excluded by a researcher",
    Reason.PROFILE: "excluded by their profile",
    Reason.ITEMS_WITHDRAWN: "whose procedure was withdrawn",
    Reason.OTHER_PROTOCOL: "who met phases or conditions that the study no longer has",
    Reason.FAILURES: "excluded for technical failures",
    Reason.TOO_FAST: "excluded for answering too fast",
}


def blocks(data: StudyData) -> list[Block]:
    departures = [
        f"The plan's {key} changed from {_written(before)} to {_written(after)}."
        for key, (before, after) in plan_changes(data.scope).items()
    ]
    if departures:
        departures.append("The `report` command can also give the results as planned.")
    departures += _participant_departures(data) + language_departures(data) + run_departures(data)
    paragraph = " ".join(
        filter(
            None,
            [_sampling(data), screening.methods(data), _survey(data), _models(data), _tests(data)],
        )
    )
    further = annotators.methods(data), subgroups.methods(data)
    return [
        Text("departures", "Departures from the analysis plan", departures or ["There are none."]),
        Text("methods", "Methods, as run", [paragraph, *filter(None, further)]),
        *asked.blocks(data),
    ]


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _participant_departures(data: StudyData) -> list[str]:
    reasons, (masks_added, masks_lifted) = _reasons(data), data.mask_amendments
    counts = {
        "Participants excluded by a researcher": reasons[Reason.RESEARCHER],
        "Participants whose items were all withdrawn": reasons[Reason.ITEMS_WITHDRAWN],
        "Participants in the analysis who met an earlier protocol": sum(
            person.protocol_hash != data.scope.study.protocol_hash
            for person in data.analysed.values()
        ),
        "Items withdrawn, for people and models alike": len(data.withdrawn_items),
        "Amendments that added a mask, which earlier readers did not have": masks_added,
        "Amendments that lifted a mask, which earlier readers had": masks_lifted,
        "Labels corrected, in a sensitivity analysis only": len(data.corrections),
    }
    return [f"{what}: {n}." for what, n in counts.items() if n]


def _reasons(data: StudyData) -> Counter[Reason]:
    return Counter(person.exclusion.reason for person in data.participants if person.exclusion)


def _sampling(data: StudyData) -> str:
    definition, sampling = data.definition, data.definition.sampling
    pool, withdrawn = len(data.pool), len(data.withdrawn_items)
    video = " of synthetic video" if definition.synthetic_video else ""
    verb = "was" if withdrawn == 1 else "were"
    later = f" Of these items, {withdrawn} {verb} later withdrawn." if withdrawn else ""
    if data.is_listed or not definition.phases:
        items = sum(i.procedure in data.pool and i.status in CURRENT for i in data.items.values())
        return (
            f"The researchers chose {items} items, each one second of a recording, from {pool} of "
            f"{len(data.procedures)} procedures{video}.{later}"
        )
    return (
        f"Of {len(data.procedures)} procedures{video}, annotated with {len(definition.phases)} "
        f"phases, {pool} gave {sampling.items} items each. An item is a second in the central "
        f"{sampling.central_fraction:.0%} of a phase segment, drawn from a normal distribution "
        f"around its midpoint (SD {sampling.sd_fraction:g} of its length), at least "
        f"{sampling.spacing_s} s from other items.{later}"
    )


def _survey(data: StudyData) -> str:
    definition, design = data.definition, data.definition.design
    cohorts = {person.cohort for person in data.participants} - {"live"}
    sizes = Counter(person.group for person in data.analysed.values())
    groups = ", ".join(f"{group} {sizes[group]}" for group in data.groups)
    procedures = len({name for person in data.analysed.values() for name in person.procedures})
    sentences = [
        f"{len(data.participants)} {' '.join([*cohorts, 'participants'])} started and "
        f"{len(data.analysed)} were analysed ({groups}).",
        _recruiting(data),
        _exclusions(data),
        _left_out(data),
        designs.task(data),
        designs.assistance(data),
        f"They shared {procedures} procedures." * data.shares_procedures,
        f"Each section began with practice items ({design.practice_items}), whose answers were "
        "shown and not scored." * bool(design.practice_items),
        f"Anchor items that all met ({design.anchor_items}) served only to measure agreement."
        * bool(design.anchor_items),
        "Each saw one snippet length." * (len(definition.snippet_lengths_s) > 1),
        order_caveat(data),
        language_methods(data),
        "“Cannot tell” was allowed and counted as wrong." * design.cannot_tell,
        "An item that failed to load was dropped in every condition, and for the model.",
    ]
    return " ".join(filter(None, sentences))


def _recruiting(data: StudyData) -> str:
    """Sentences on personal links and quotas, for a study that has them."""
    scope, total = data.scope, funnel(data.scope, data.participants).total
    quotas = Quotas.of(scope.session, study=scope.study, cohort=scope.cohort).limits
    listed = ", ".join(f"{group} {quota}" for group, quota in quotas.items())
    sentences = [
        f"Of {total.invited} personal links, {total.opened} were opened and {total.links_used} "
        "led to consent." * bool(total.invited),
        f"Groups were limited by quotas ({listed})." * bool(quotas),
    ]
    return " ".join(filter(None, sentences))


def _exclusions(data: StudyData) -> str:
    rules = data.definition.analysis.exclude
    labels = {question.key: question.label for question in data.definition.profile}
    reasons = ["did not finish the questions"]
    reasons += [
        f"answered {' or '.join(answers)} to “{labels[key]}”"
        for key, answers in rules.profile.items()
        if answers
    ]
    if rules.median_response_under_ms:
        reasons.append(f"had a median response time under {rules.median_response_under_ms} ms")
    if rules.failures_over_fraction < 1:
        reasons.append(f"met failures on over {rules.failures_over_fraction:.0%} of questions")
    return f"Those who {', or '.join(reasons)} were left out."


def _left_out(data: StudyData) -> str:
    """Accounts for everyone who started and is not in the analysis."""
    counts = Counter(p.exclusion.reason if p.exclusion else p.standing for p in data.participants)
    parts = [f"{counts[key]} {words}" for key, words in LEFT_OUT.items() if counts[key]]
    return f"Not analysed: {'; '.join(parts)}." if parts else ""


def _models(data: StudyData) -> str:
    if not data.compared_runs:
        return "No model had a complete run." * any(c.model for c in data.definition.conditions)
    described = "; ".join(_described(data, run) for run in data.compared_runs)
    trials = (trial for own in data.predictions.values() for trial in own.values())
    abstained = any(trial.answer is None for trial in trials)
    return f"The models were {described}." + f" {ABSTENTIONS}" * abstained


def _described(data: StudyData, run: RunRow) -> str:
    """The run as it was made, whatever the study file says by now."""
    if run.origin == Origin.ASKED:
        return f"{run.title}, which was asked as described below{pretraining_words(run)}"
    if run.is_external:
        trunk = f" of a model on {run.trunk}" if run.trunk else ""
        return (
            f"{run.title}, imported predictions{trunk}{pretraining_words(run)} whose training "
            "PhasePanel cannot vouch for"
        )
    folds = len(data.held_out[run.id].by_fold)
    split = f"a fixed {run.fixed_split} split" if run.fixed_split else f"{folds} folds by procedure"
    if run.grouped_by:
        split += f" that kept procedures of the same {run.grouped_by} together"
    share = f", on {run.fraction:.0%} of the training procedures" if run.fraction < 1 else ""
    return (
        f"{run.title}, trained here with {trunk_words(run)}, {run.epochs} epochs and {split}{share}"
    )


def _tests(data: StudyData) -> str:
    if not data.counted:
        return ""
    closing = (
        f"Tests of differences were two-sided, at a level of {data.definition.analysis.alpha:g}. "
        f"The analysis used PhasePanel {version('phasepanel')}."
    )
    on_phase = _phase_tests(data) if data.main else []
    return " ".join(filter(None, [*on_phase, *designs.analyses(data), closing]))


def _phase_tests(data: StudyData) -> list[str]:
    definition, analysis = data.definition, data.definition.analysis
    if data.shares_procedures:
        conditions = groups = "t tests clustered by reader and by procedure"
        if data.is_crossed and not data.order_varies:
            conditions = f"t tests with standard errors {uncertainty(data)}"
    else:
        groups = "Mann–Whitney tests"
        conditions = groups if data.order_varies else "Wilcoxon signed-rank tests without zeros"
        if len(definition.snippet_lengths_s) > 1 and conditions != groups:
            conditions += f", or {groups} between lengths"
    sentences = [
        "Accuracy and weighted F1 were computed per participant and averaged by group.",
        f"Conditions were compared by {conditions} (Bonferroni-corrected)."
        * (len(data.conditions) > 1),
        f"Groups were compared by {groups} (Holm-corrected)." * (len(data.groups) > 1),
        f"Accuracy was correlated with {'confidence, ' * definition.design.ask_confidence}"
        "difficulty and response time by Spearman's rho.",
    ]
    if any(data.pairs(EVERYONE, condition) for condition in data.conditions):
        primary = sum(each.verdict is not None for each in compare_with_models(data))
        sentences.append(
            f"Each response was paired with the {prediction_kind(data)} of each primary model "
            "for the same item. The mean difference in accuracy was tested against zero, and for "
            f"equivalence within {analysis.margin_points:g} points (two one-sided tests), with "
            f"standard errors {uncertainty(data)} and Holm's correction over "
            f"{primary} primary comparisons."
        )
        sentences += secondary_tests(data)
    return sentences
