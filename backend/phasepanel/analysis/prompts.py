"""The trials of any prompt, as the plain values that the statistics take."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from phasepanel.analysis.consensus import for_agreement
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Kind, Trial, analysed_only, read_trials, run_trials
from phasepanel.stats.grouping import grouped
from phasepanel.stats.plain import PlainTrial, Value
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.prompts import NO, PHASE, YES, Prompt, Scale, YesNo
from phasepanel.survey.models import Round


@dataclass(frozen=True)
class Cell:
    """One group's answers to one prompt, under one condition and in one round."""

    prompt: str
    group: str
    condition: str
    round: Round
    trials: list[PlainTrial]

    @property
    def readers(self) -> int:
        return len({trial.reader for trial in self.trials})


@dataclass(frozen=True)
class Measure:
    """The mean of `value` over the trials that have one. It lies between 0 and `most`."""

    name: str
    value: Callable[[PlainTrial], float | None]
    most: float = 1


def measures_of(prompt: Prompt) -> list[Measure]:
    """What a prompt of this kind is judged by. An abstention is wrong, and has no error."""
    found = [Measure("accuracy", lambda t: t.score)]
    if isinstance(prompt, YesNo):
        found.append(Measure("sensitivity", lambda t: t.score if t.reference == YES else None))
        found.append(Measure("specificity", lambda t: t.score if t.reference == NO else None))
    if isinstance(prompt, Scale):
        found.append(Measure("absolute_error", lambda t: t.error, prompt.highest - prompt.lowest))
    return found


def other_prompts(data: StudyData) -> list[str]:
    """The keys of the study's own prompts but points, and of the phase if it has no reference."""
    return [key for key in data.scope.scorable if key != PHASE or not data.scope.scores_phase]


def scored_cells(data: StudyData, prompt: str) -> list[Cell]:
    """The main analysis's answers that have a reference. No cell is empty."""
    counted = (t for t in data.trials_of(prompt) if t.analysed and t.in_main_section)
    return [*_cells(data, prompt, (t for t in counted if t.reference is not None))]


def agreement_cells(data: StudyData, prompt: str) -> list[Cell]:
    """The answers that count towards agreement, with or without a reference. No cell is empty."""
    usable = for_agreement(data.trials_of(prompt), data.analysed, data.hidden_items)
    return [*_cells(data, prompt, (t for t in usable if t.answer is not None))]


def model_answers(data: StudyData, prompt: str) -> dict[RunRow, dict[str, PlainTrial]]:
    """The scored trials of each compared run that answers the prompt, by their items' ids."""
    runs = {run.id: run for run in data.compared_runs}
    trials = read_trials(data.scope, analysed_only(run_trials(data.scope, runs, prompt=prompt)))
    return {
        runs[run]: {trial.item: _plain(data, trial) for trial in own}
        for run, own in grouped(trials, lambda trial: trial.reader).items()
    }


def _cells(data: StudyData, prompt: str, trials: Iterable[Trial]) -> Iterator[Cell]:
    found = grouped((_plain(data, t) for t in trials), lambda t: (t.condition, t.round))
    for group in data.groups_and_everyone:
        for condition in data.definition.conditions:
            for round_ in Round:
                own = found.get((condition.name, round_), [])
                if theirs := [t for t in own if group in (EVERYONE, t.group)]:
                    yield Cell(prompt, group, condition.name, round_, theirs)


def _plain(data: StudyData, trial: Trial) -> PlainTrial:
    is_scale = isinstance(data.scope.prompts[trial.prompt], Scale)

    def value(text: str | None) -> Value | None:
        return float(text) if is_scale and text is not None else text

    is_model = trial.kind == Kind.MODEL
    return PlainTrial(
        reader=trial.reader,
        is_model=is_model,
        group=None if is_model else data.analysed[trial.reader].group,
        procedure=trial.procedure,
        item=trial.item,
        condition=trial.condition,
        prompt=trial.prompt,
        round=trial.round,
        answer=value(trial.answer),
        reference=value(trial.reference),
        suggestion=value(trial.suggestion),
    )
