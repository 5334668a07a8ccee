"""The flow diagram: procedures and participants, from the start to the analysis."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from phasepanel.analysis.participants import ParticipantRow
from phasepanel.analysis.standing import Reason, Standing
from phasepanel.analysis.study_data import StudyData
from phasepanel.items.models import ItemStatus
from phasepanel.reports.charts.flow import MOST_GROUPS, Box, Step, flow
from phasepanel.reports.content import Block, Plot, or_missing
from phasepanel.reports.naming import COUNTED_ONCE
from phasepanel.reports.prose import See, say
from phasepanel.survey.models import Outcome, Role

_LEFT: Mapping[Standing | Reason, str] = {
    Standing.INCOMPLETE: "Had not answered every question",
    Standing.ABANDONED: "Abandoned the survey",
    Standing.WITHDRAWN: "Withdrew",
    Reason.PROFILE: "Excluded by their profile",
    Reason.TOO_FAST: "Excluded for answering too fast",
    Reason.FAILURES: "Excluded for technical failures",
    Reason.ITEMS_WITHDRAWN: "Excluded: all their items withdrawn",
    Reason.OTHER_PROTOCOL: "Excluded: met another protocol",
    Reason.RESEARCHER: "Excluded by a researcher",
}


def blocks(data: StudyData) -> list[Block]:
    groups = Counter(dict.fromkeys(data.groups, 0))
    groups.update(str(person.group) for person in data.analysed.values())
    boxes = [Box(name, n) for name, n in _largest(groups).items()]
    figure = Plot(
        "figure_flow",
        "Flow of procedures and participants",
        say(
            "Each procedure and participant that is not analysed is counted under one reason{see}.",
            see=See("flow_procedures", "flow_participants"),
        )
        + " The last boxes count the analysed participants of each group." * (len(boxes) > 1)
        + COUNTED_ONCE * bool(data.scope.assisted("after")),
        partial(
            flow, _procedures(data), _participants(data), _responses(data), boxes * (len(boxes) > 1)
        ),
    )
    return [or_missing(figure, (data.participants, "Nobody has started the survey yet."))]


def _procedures(data: StudyData) -> list[Step]:
    analysed = {trial.procedure for trial in data.counted}
    pool = data.pool | analysed
    out = Counter(
        "Could not give a full set of items" if p.shortfall else "Not prepared"
        for p in data.procedures
        if p.name not in pool
    )
    aside = {trial.procedure for trial in data.trials if trial.role != Role.MAIN}
    kept = {item.procedure for item in data.items.values() if item.status == ItemStatus.ACTIVE}
    assigned = {name for person in data.participants for name in person.procedures}
    unread, rest = Counter[str](), pool - analysed
    for reason, names in [
        ("Withdrawn", pool - kept),
        ("Anchor or practice items only", aside),
        ("Participant not analysed", assigned),
        ("Not assigned", pool),
    ]:
        unread[reason] = len(rest & names)
        rest = rest - names
    return [
        Step(Box("Procedures recorded", len(data.procedures)), _lost("Not eligible", out)),
        Step(Box("Eligible", len(pool)), _lost("Not analysed", unread)),
        Step(Box("Procedures analysed", len(analysed))),
    ]


def _participants(data: StudyData) -> list[Step]:
    def why(person: ParticipantRow) -> Standing | Reason:
        return person.exclusion.reason if person.exclusion else person.standing

    counts = Counter(map(why, data.participants))
    left = {text: counts[key] for key, text in _LEFT.items()}
    return [
        Step(Box("Started the survey", len(data.participants)), _lost("Not analysed", left)),
        Step(Box("Participants analysed", len(data.analysed))),
    ]


def _responses(data: StudyData) -> Box:
    asked = [t for t in data.trials if t.reader in data.analysed and t.role == Role.MAIN]
    failed = sum(trial.outcome == Outcome.FAILED for trial in asked)
    parts = {
        "Items": len({trial.item for trial in data.counted}),
        "Answers": len(data.counted),
    }
    left_out = {
        "technical failures": failed,
        "paired with a failure, or on a withdrawn item": sum(not t.analysed for t in asked)
        - failed,
        "in second sections": sum(t.analysed for t in asked) - len(data.counted),
    }
    parts |= {f"Answers left out: {why}": n for why, n in left_out.items() if n}
    return Box("Main analysis", None, parts)


def _lost(title: str, reasons: Mapping[str, int]) -> Box | None:
    given = {reason: n for reason, n in reasons.items() if n}
    return Box(title, sum(given.values()), given) if given else None


def _largest(groups: Counter[str]) -> Mapping[str, int]:
    """As many groups as the diagram holds, the smallest taken together."""
    if len(groups) <= MOST_GROUPS:
        return groups
    kept = dict(groups.most_common(MOST_GROUPS - 1))
    return kept | {"Other groups": groups.total() - sum(kept.values())}
