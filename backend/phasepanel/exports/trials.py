"""People's and models' trials in one table, from which `compare` redoes the main results."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phasepanel.analysis.participants import ParticipantRow, participant_rows
from phasepanel.analysis.runs import RunRow, complete_run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import Trial, every_round, read_trials, run_trials
from phasepanel.exports.table import Column, Table, table_of
from phasepanel.studies.prompts import PHASE


class _Row(NamedTuple):
    trial: Trial
    reader: str
    group: str | None
    condition: str | None
    analysed: int


def trials_table(scope: Scope) -> Table:
    columns = (
        Column("reader", str, "A participant's id, or a run's title."),
        Column("kind", str, "person or model.", "trial.kind"),
        Column("group", str, "A participant's group."),
        Column("procedure", str, "The item's procedure.", "trial.procedure"),
        Column("item", str, "The item's id.", "trial.item"),
        Column("condition", str, "For a run, a condition that it is compared under, if not all."),
        Column("prompt", str, "The key of what was asked.", "trial.prompt"),
        Column("round", str, "alone, or assisted by a model.", "trial.round"),
        Column(
            "answer",
            str,
            "Empty for an abstention or a failure. Points are x,y pairs separated by spaces, as "
            "fractions of the picture from its top left.",
            "trial.answer",
        ),
        Column("reference", str, "The right answer, if the item has one.", "trial.reference"),
        Column(
            "score",
            int,
            "1 if the answer is exactly the reference, else 0, as for an abstention. Empty for "
            "a failure, and without a reference.",
            "trial.score",
        ),
        Column("analysed", int, "1 if the main results count it."),
        Column("confidence", int, "From 1 (a guess) to 5.", "trial.confidence"),
        Column("response_ms", int, "A participant's response time.", "trial.response_ms"),
        Column("suggestion", str, "The model's answer that was shown.", "trial.suggestion"),
        Column(
            "probability",
            float,
            "A run's for its answer, or the one shown with a suggestion.",
            "trial.probability",
        ),
    )
    return table_of(columns, lambda: _rows(scope))


def _rows(scope: Scope) -> Iterator[_Row]:
    """People first, with conditions in the study's order: `compare` takes its signs from that."""
    people = participant_rows(scope)
    groups = {person.id: person.group for person in people}
    for condition in _conditions(scope, people):
        for prompt in scope.prompts:
            for query in every_round(scope, people, prompt=prompt):
                at = query.selected_columns
                ordered = query.order_by(None).order_by(at.reader, at.position)
                for trial in read_trials(scope, ordered.where(at.condition == condition)):
                    counts = int(bool(trial.analysed and trial.in_main_section))
                    yield _Row(trial, trial.reader, groups[trial.reader], condition, counts)
    runs = {run.id: run for run in complete_run_rows(scope)}
    under = {run.id: _under(scope, run) for run in runs.values()}
    for prompt in dict.fromkeys([PHASE, *scope.scorable]):
        for trial in read_trials(scope, run_trials(scope, [*runs], prompt=prompt)):
            run = runs[trial.reader]
            for name in under[run.id]:
                yield _Row(trial, run.title, None, name, int(bool(trial.analysed and run.places)))


def _under(scope: Scope, run: RunRow) -> Sequence[str | None]:
    """The conditions that a run is listed under. None is all, for a run that suits any."""
    names = list(dict.fromkeys(place.condition for place in run.places))
    is_chosen = run.conditions or run.asked_length_s is not None
    return [None] if not names or (names == scope.read_alone and not is_chosen) else names


def _conditions(scope: Scope, people: Sequence[ParticipantRow]) -> list[str]:
    """The study's conditions, and then those that only earlier participants met."""
    names = [condition.name for condition in scope.definition.conditions]
    return list(dict.fromkeys([*names, *(name for p in people for name in p.conditions)]))
