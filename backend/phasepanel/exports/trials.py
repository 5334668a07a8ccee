"""People's and models' trials in one table, from which `compare` redoes the main results."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import case

from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.runs import complete_run_rows, paired_runs
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import Trial, people_trials, read_trials, run_trials
from phasepanel.exports.table import Column, Table, table_of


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
        Column("condition", str, "For a run, a condition that it is compared under, if any."),
        Column("prompt", str, "The key of what was asked.", "trial.prompt"),
        Column("round", str, "alone, or assisted by a model.", "trial.round"),
        Column("answer", str, "Empty for an abstention or a failure.", "trial.answer"),
        Column("reference", str, "The right answer.", "trial.reference"),
        Column("score", int, "1 or 0. An abstention is 0, and a failure empty.", "trial.score"),
        Column("analysed", int, "1 if the main results count it."),
        Column("confidence", int, "From 1 (a guess) to 5.", "trial.confidence"),
        Column("response_ms", int, "A participant's response time.", "trial.response_ms"),
    )
    return table_of(columns, lambda: _rows(scope))


def _rows(scope: Scope) -> Iterator[_Row]:
    """People first, with conditions in the study's order: `compare` takes its signs from that."""
    people = participant_rows(scope)
    groups = {person.id: person.group for person in people}
    places = {condition.name: i for i, condition in enumerate(scope.definition.conditions)}
    query = people_trials(scope, people)
    at = query.selected_columns
    place = case(places, value=at.condition, else_=len(places))
    for trial in read_trials(scope, query.order_by(None).order_by(place, at.reader, at.position)):
        counts = int(bool(trial.analysed and trial.in_main_section))
        yield _Row(trial, trial.reader, groups[trial.reader], trial.condition, counts)
    runs = {run.id: run for run in complete_run_rows(scope)}
    pairs = paired_runs(scope.definition, [*runs.values()])
    for trial in read_trials(scope, run_trials(scope, [*runs])):
        run = runs[trial.reader]
        conditions: list[str | None] = [name for name in pairs if pairs[name] is run]
        for condition in conditions or [None]:
            yield _Row(trial, run.title, None, condition, int(trial.analysed and run.compared))
