"""What a reader of a study's results must be told about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from phasepanel.analysis.pretraining import pretraining_notices
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.scope import Scope
from phasepanel.studies.models import Cohort, StudyStatus


@dataclass(frozen=True, slots=True)
class Notice:
    """One such warning: a word or two to stamp on figures, and the same as a sentence."""

    stamp: str
    text: str
    # It says nothing of results that rest on models or procedures alone.
    on_participants: bool = False


_COHORTS = {
    Cohort.PILOT: Notice(
        "Pilot data", "These are pilot participants, not the study's results.", on_participants=True
    ),
    Cohort.SIMULATED: Notice(
        "Simulated participants",
        "These participants are simulated. No person gave these answers.",
        on_participants=True,
    ),
}


def plan_changes(scope: Scope) -> dict[str, tuple[object, object]]:
    """Each choice that differs from the plan of the first live response, as then and now."""
    frozen, now = scope.study.frozen_definition, scope.definition
    if frozen is None or scope.cohort != Cohort.LIVE:
        return {}
    before, after = frozen.analysis.plan(frozen.conditions), now.analysis.plan(now.conditions)
    return {key: (before[key], after[key]) for key in before if before[key] != after[key]}


def notices(scope: Scope, runs: Sequence[RunRow]) -> list[Notice]:
    found = [_COHORTS[scope.cohort]] if scope.cohort in _COHORTS else []
    if scope.definition.synthetic_video:
        found.append(Notice("Synthetic video", "The video is synthetic. It shows no operation."))
    if scope.cohort == Cohort.LIVE and scope.study.status in (StudyStatus.OPEN, StudyStatus.PAUSED):
        text = (
            "The study has not closed, so these results are interim. Stopping it because of what "
            "they show would make the p values too small."
        )
        found.append(Notice("Interim", text, on_participants=True))
    if changes := plan_changes(scope):
        text = (
            "These results are exploratory: the analysis plan has changed since the first live "
            f"response ({', '.join(changes)})."
        )
        found.append(Notice("Exploratory", text))
    if outdated := [f"{run.title}: {r.sentence}" for run in runs if (r := run.outdated_reason)]:
        text = f"These runs are outdated, so train, import or ask them again. {' '.join(outdated)}"
        found.append(Notice("Outdated run", text))
    return found + [Notice(*each) for each in pretraining_notices(runs)]
