"""The procedures and participants: who and what is in the analysis, and who and what is not."""

from collections import Counter
from dataclasses import asdict, replace
from operator import itemgetter

from phasepanel.analysis.participants import NOT_STATED, ParticipantRow, count_standings
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.study_data import StudyData
from phasepanel.items.models import ItemStatus
from phasepanel.reports.content import Block, Field, Missing, Row, Table, count, fixed, or_missing
from phasepanel.reports.naming import NO_READERS
from phasepanel.reports.phrases import some
from phasepanel.reports.prose import say
from phasepanel.reports.sections import people_figures, recruitment
from phasepanel.stats.durations import phase_durations
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.survey.models import Outcome, ParticipantStatus, Role

STEPS = [Field("Step", "step", prose=True), Field("n", "n", count)]


def blocks(data: StudyData) -> list[Block]:
    readers = (data.analysed, NO_READERS)
    annotated = not data.is_listed or any(timeline.segments for timeline in data.timelines)
    return [
        _procedure_flow(data),
        *[_durations(data)] * bool(data.definition.phases and annotated),
        *recruitment.blocks(data),
        _participant_flow(data),
        or_missing(people_figures.participants(data), readers),
        or_missing(_profiles(data), readers, (_choices(data), "The profile has no choices.")),
    ]


def _procedure_flow(data: StudyData) -> Table:
    out = [procedure for procedure in data.procedures if procedure.name not in data.pool]
    reasons = Counter(procedure.shortfall or "Not prepared" for procedure in out)
    sampled = {(item.procedure, item.phase) for item in data.items.values()}
    unsampled = [
        {(p.name, segment.label) for segment in timeline.segments} - sampled
        for p, timeline in zip(data.procedures, data.timelines, strict=True)
        if p.name in data.pool
    ]
    lacking = {"In the pool, with a phase that has no item": sum(map(bool, unsampled))}
    kept = {i.procedure for i in data.items.values() if i.status == ItemStatus.ACTIVE}
    steps = {
        "Procedures imported": len(data.procedures),
        "Out of the pool": len(out),
        **{f"Out of the pool: {reason}": n for reason, n in reasons.most_common()},
        "In the pool": len(data.pool),
        **(lacking if data.definition.phases and not data.is_listed else {}),
        "Set aside for anchor or practice items": len(
            {response.procedure for response in data.trials if response.role != Role.MAIN}
        ),
        "Withdrawn": len({item.procedure for item in data.withdrawn_items} - kept),
        "Assigned to a participant": len(
            {name for p in data.participants for name in p.procedures}
        ),
        "In the analysis": len({response.procedure for response in data.counted}),
        "Items redrawn by a researcher": sum(p.redrawn_items for p in data.procedures),
        "Items redrawn for a blank picture": sum(p.unusable_items for p in data.procedures),
        "Items withdrawn": len(data.withdrawn_items),
        "Items in the analysis": len({response.item for response in data.counted}),
    }
    rows = [{"step": step, "n": n} for step, n in steps.items()]
    # The files keep the program's words. In print, they are those of the flow diagram.
    names = {"Procedures imported": "Procedures recorded"}
    for ours, printed in [("Out of the pool", "Not eligible"), ("In the pool", "Eligible")]:
        names |= {step: step.replace(ours, printed, 1) for step in steps if step.startswith(ours)}
    fields = [replace(STEPS[0], names=names), STEPS[1]]
    return Table("flow_procedures", "Flow of procedures and items", fields, rows, prints=_has_any)


def _has_any(row: Row) -> bool:
    """A step that nobody and nothing took is not printed, unless it is the last one."""
    return bool(row["n"]) or row["step"] == "In the analysis"


def _participant_flow(data: StudyData) -> Table:
    standings = count_standings(data.participants)
    reasons = Counter(person.exclusion.text for person in data.participants if person.exclusion)
    theirs = [r for r in data.trials if r.reader in data.analysed]
    asked = [response for response in theirs if response.role == Role.MAIN]
    failed = sum(response.outcome == Outcome.FAILED for response in asked)
    second = sum(response.analysed for response in asked) - len(data.counted)
    steps = {
        "Started": len(data.participants),
        "Finished": sum(p.status == ParticipantStatus.FINISHED for p in data.participants),
        "Still to answer some questions": standings[Standing.INCOMPLETE],
        "Abandoned (assignment taken back)": standings[Standing.ABANDONED],
        "Withdrew": standings[Standing.WITHDRAWN],
        "Excluded": standings[Standing.EXCLUDED],
        **{f"Excluded: {reason}": n for reason, n in reasons.most_common()},
        "In the analysis": len(data.analysed),
        "Their responses to main questions": len(asked),
        "Technical failures": failed,
        "Dropped with a failure or a withdrawn item": sum(not r.analysed for r in asked) - failed,
        **({"In second sections": second} if data.order_varies else {}),
        "Responses in the main analysis": len(data.counted),
    }
    # The files keep the steps' names, in which a profile question has its key.
    names = {
        "Abandoned (assignment taken back)": "Abandoned the survey",
        "Their responses to main questions": "Their answers to main questions",
        "Responses in the main analysis": "Answers in the main analysis",
    }
    for question in data.definition.profile:
        start = f"Excluded: Their answer to {question.key} is "
        said = f"Excluded: Their answer to “{question.label}” is "
        names |= {step: step.replace(start, said) for step in steps if step.startswith(start)}
    return Table(
        "flow_participants",
        "Flow of participants",
        [replace(STEPS[0], names=names), STEPS[1]],
        [{"step": step, "n": n} for step, n in steps.items()],
        "The analysis takes those who answered every question, or met a technical failure on it, "
        "whether or not they sent the closing feedback."
        + (" Order varied, so the main analysis uses first sections." * data.order_varies),
        prints=_has_any,
    )


def _durations(data: StudyData) -> Block:
    name, title = "table1_phase_durations", "Duration of the phases"
    timelines = [timeline for timeline in data.timelines if timeline.segments]
    durations = phase_durations(timelines, data.definition.phase_names)
    if isinstance(durations, Unavailable):
        return Missing(name, title, durations.reason)
    fields = [
        Field("Phase", "phase"),
        Field("Procedures with it", "procedures", count),
        Field("Minutes, mean ± SD", "mean_min sd_min", fixed(1)),
    ]
    note = say(
        "Over {n}. An absent phase counts as zero minutes.", n=some(len(timelines), "procedure")
    )
    return Table(name, title, fields, [asdict(duration) for duration in durations], note)


def _profiles(data: StudyData) -> Table:
    people = list(data.analysed.values())
    groups = {
        group: [person for person in people if group in (person.group, EVERYONE)]
        for group in data.groups_and_everyone
    }
    rows = []
    for question in _choices(data):
        counts = {g: Counter(_answer(p, question) for p in own) for g, own in groups.items()}
        for option in _options(data, question):
            row: Row = {"question": question.label, "answer": option}
            row |= {f"n_{group}": counts[group][option] for group in groups}
            shares = {
                f"share_{g}": counts[g][option] / len(own) for g, own in groups.items() if own
            }
            rows.append(row | shares)
    names = {q.label: q.key.replace("_", " ").capitalize() for q in _choices(data)}
    fields = [Field("Characteristic", "question", names=names), Field("Answer", "answer")]
    fields += [
        Field(f"{g} (n\xa0=\xa0{len(own):,})", f"n_{g}", count, one_key=True, share=f"share_{g}")
        for g, own in groups.items()
        if own
    ]
    asked = "; ".join(f"“{label}”" for label in names)
    note = f"Number (%) of the participants in the analysis, by their own answers to {asked}."
    title = "Participants' characteristics"
    return Table("profiles", title, fields, rows, note, prints=itemgetter(f"n_{EVERYONE}"))


def _choices(data: StudyData) -> list[FormQuestion]:
    return [question for question in data.definition.profile if question.options]


def _answer(person: ParticipantRow, question: FormQuestion) -> str:
    return person.profile.get(question.key) or NOT_STATED


def _options(data: StudyData, question: FormQuestion) -> list[str]:
    given = (_answer(person, question) for person in data.analysed.values())
    return list(dict.fromkeys([*question.options, *given]))
