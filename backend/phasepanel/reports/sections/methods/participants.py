"""Who took part: recruitment, dates, sample size, and everyone who is not analysed."""

from collections import Counter

from sqlalchemy import func, select

from phasepanel.analysis.standing import Reason, Standing
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import date, listed, quoted, share, some, was
from phasepanel.reports.prose import Gap, Prose, See, joined, say
from phasepanel.reports.sections.methods import access
from phasepanel.reports.sections.methods.languages import language_methods
from phasepanel.studies.models import Cohort, StudyStatus
from phasepanel.survey.models import Participant, Question, Response, Role

# How the methods describe the people whom each standing or reason keeps out of the analysis.
LEFT_OUT: dict[Standing | Reason, str] = {
    Standing.INCOMPLETE: "who had not answered every question",
    Standing.ABANDONED: "who abandoned the survey",
    Standing.WITHDRAWN: "who withdrew",
    Reason.RESEARCHER: "excluded by a researcher",
    Reason.PROFILE: "excluded by their profile",
    Reason.ITEMS_WITHDRAWN: "whose procedure was withdrawn",
    Reason.OTHER_PROTOCOL: "who met phases or conditions that the study no longer has",
    Reason.FAILURES: "excluded for technical failures",
    Reason.TOO_FAST: "excluded for answering too fast",
}


def paragraphs(data: StudyData) -> list[Prose]:
    invited = Gap("who was invited and how, and any incentive")
    recruited = joined([invited, access.links(data), dates(data), _sample_size(data)])
    return [
        joined([recruited * (data.scope.cohort != Cohort.SIMULATED), language_methods(data)]),
        joined([_groups(data), exclusion_rules(data), numbers(data), _excluded_by_hand(data)]),
    ]


def dates(data: StudyData) -> Prose:
    """From the first consent to the last answer or consent, by the server's clock in UTC."""
    if not (moments := [person.started_at for person in data.participants]):
        return Prose()
    answers = select(func.max(Response.received_at)).join(Question).join(Participant)
    moments += filter(None, [data.scope.session.scalar(answers.where(data.scope.has_participant))])
    first, last = date(min(moments)), date(max(moments))
    is_running = data.scope.study.status in (StudyStatus.OPEN, StudyStatus.PAUSED)
    return say(
        "Data were collected "
        + ("on {first}" if first == last else "from {first} to {last}")
        + ", and the study had not yet closed" * (is_running and data.scope.cohort == Cohort.LIVE)
        + ".",
        first=first,
        last=last,
    )


def _sample_size(data: StudyData) -> Prose:
    scope, design = data.scope, data.definition.design
    if scope.cohort != Cohort.LIVE:
        return Prose()
    set_aside = {trial.procedure for trial in data.trials if trial.role != Role.MAIN}
    seats = design.capacity(len(data.pool - set_aside))
    return joined(
        [
            say("The design had room for {seats}.", seats=some(seats, "participant"))
            * (not design.further_readers and 0 < len(data.analysed) <= seats),
            access.quotas(data),
            Gap("how the sample size was chosen, and when recruitment was to stop"),
        ]
    )


def _groups(data: StudyData) -> Prose:
    plan = data.definition.analysis
    labels = {question.key: question.label for question in data.definition.profile}
    if plan.group_by not in labels:
        return Prose()
    merged = listed(
        say("{answers} as {group}", answers=listed(answers), group=group)
        for group, answers in plan.groups.items()
        if len(answers) > 1
    )
    return say(
        "Participants were grouped by their own answer to {question}"
        + ", counting {merged}" * bool(merged)
        + ".",
        question=quoted(labels[plan.group_by]),
        merged=merged,
    )


def exclusion_rules(data: StudyData) -> Prose:
    rules = data.definition.analysis.exclude
    labels = {question.key: question.label for question in data.definition.profile}
    reasons = [say("did not finish the questions")]
    reasons += [
        say("answered {any} to {question}", any=listed(answers, "or"), question=quoted(labels[key]))
        for key, answers in rules.profile.items()
        if answers
    ]
    if limit_ms := rules.median_response_under_ms:
        reasons.append(say("had a median response time under {ms} ms", ms=limit_ms))
    if (limit := rules.failures_over_fraction) < 1:
        reasons.append(say("met technical failures on over {part} of questions", part=share(limit)))
    return say("The analysis left out those who {reasons}.", reasons=joined(reasons, ", or "))


def numbers(data: StudyData) -> Prose:
    """How many started and were analysed, accounting for all the others."""
    cohort, analysed = data.scope.cohort, len(data.analysed)
    sizes = Counter(person.group for person in data.analysed.values())
    counts = Counter(p.exclusion.reason if p.exclusion else p.standing for p in data.participants)
    others = [say("{n} {who}", n=counts[k], who=who) for k, who in LEFT_OUT.items() if counts[k]]
    return say(
        "In all, {started} started and {analysed} {was} analysed"
        + ": {groups}" * (len(data.groups) > 1 and analysed > 0)
        + "{see}."
        + " Not analysed: {others}." * bool(others),
        started=some(
            len(data.participants), f"{cohort} " * (cohort != Cohort.LIVE) + "participant"
        ),
        analysed=analysed,
        was=was(analysed),
        groups=joined((say("{group} {n}", group=g, n=sizes[g]) for g in data.groups), ", "),
        see=See("figure_flow", "flow_participants"),
        others=joined(others, "; "),
    )


def _excluded_by_hand(data: StudyData) -> Prose:
    reasons = {person.exclusion.reason for person in data.participants if person.exclusion}
    gap = Gap("why researchers excluded participants, and whether they had seen their answers")
    return say("{gap}", gap=gap) * (Reason.RESEARCHER in reasons)
