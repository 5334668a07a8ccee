"""All that a cohort's results are computed from, and the views of it that analyses share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, median
from typing import Self

from phasepanel.accounts import audit
from phasepanel.accounts.events import MaskLifted, MasksAmended
from phasepanel.analysis.annotators import Annotator, compared_annotators
from phasepanel.analysis.feedback import FeedbackRow, feedback_rows
from phasepanel.analysis.items import ItemRow, hidden_items, item_rows
from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.participants import ParticipantRow, group_names, participant_rows
from phasepanel.analysis.procedures import ProcedureRow, procedure_rows
from phasepanel.analysis.runs import RunRow, complete_run_rows, paired_runs
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.timelines import segment_rows
from phasepanel.analysis.trials import (
    Trial,
    analysed_only,
    every_round,
    people_trials,
    read_trials,
    run_trials,
)
from phasepanel.items.listed import has_list
from phasepanel.items.models import ItemStatus, Source
from phasepanel.items.screening.flags import Tally, tally
from phasepanel.runs.scores import RunScores, scores_by_run
from phasepanel.runs.service import complete_runs
from phasepanel.stats.clustered import is_crossed
from phasepanel.stats.contrasts import is_shared
from phasepanel.stats.grouping import grouped
from phasepanel.stats.metrics import Confusion, Scores, confusion, scores
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition
from phasepanel.survey.models import Round
from phasepanel.timeline import Span, Timeline


@dataclass(frozen=True)
class Reader:
    """How one analysed participant did under one condition."""

    person: ParticipantRow
    condition: str
    trials: Sequence[Trial]
    accuracy: float
    f1: float
    confidence: float | None
    response_s: float | None
    feedback: FeedbackRow | None

    @property
    def difficulty(self) -> int | None:
        return self.feedback.difficulty if self.feedback else None


@dataclass(frozen=True)
class StudyData:
    """Each part is read when it is first used, so keep the scope's session open."""

    scope: Scope
    # The runs' trials that `predictions_of` has read so far.
    _read: dict[str, dict[str, Trial]] = field(default_factory=dict, init=False)

    @property
    def definition(self) -> Definition:
        return self.scope.definition

    @property
    def conditions(self) -> list[str]:
        """The conditions in which readers answer unassisted. The main results are about those."""
        return self.scope.read_alone

    @property
    def order_varies(self) -> bool:
        return self.definition.order_varies

    def with_corrected_labels(self) -> Self:
        """The same data, with people and models scored against the corrections."""
        return replace(self, scope=replace(self.scope, source=Source.CORRECTION))

    def against(self, phases: Mapping[str, str]) -> Self:
        """The same data on only these items, scored against the phases that their ids have here."""
        other = replace(self, scope=replace(self.scope, source=phases))
        # Who counts and which runs are compared do not depend on the reference.
        vars(other).update(participants=self.participants, runs=self.runs)
        return other

    # Procedures and items.

    @cached_property
    def annotators(self) -> list[Annotator]:
        """Empty unless some procedure has several."""
        return compared_annotators(self.scope)

    @cached_property
    def procedures(self) -> list[ProcedureRow]:
        return procedure_rows(self.scope.session, study=self.scope.study)

    @cached_property
    def timelines(self) -> list[Timeline]:
        """The phases of each of `procedures`. A withdrawn procedure's timeline is empty."""
        phases = (segment for segment in segment_rows(self.scope) if not segment.excluded)
        segments = grouped(phases, lambda segment: segment.procedure)
        return [
            Timeline(tuple(Span(s.label, s.start_s, s.end_s) for s in segments.get(p.name, [])))
            for p in self.procedures
        ]

    @cached_property
    def pool(self) -> set[str]:
        """Procedures that gave a full sample. One that lost items since may have had readers."""
        return {
            p.name for p in self.procedures if p.in_pool or (p.withdrawn_items and not p.shortfall)
        }

    @cached_property
    def is_listed(self) -> bool:
        """Whether a researcher listed the items, so that none was sampled."""
        return has_list(self.scope.session, study=self.scope.study)

    @cached_property
    def items(self) -> dict[str, ItemRow]:
        return {item.id: item for item in item_rows(self.scope)}

    @cached_property
    def withdrawn_items(self) -> list[ItemRow]:
        return [item for item in self.items.values() if item.status == ItemStatus.WITHDRAWN]

    @cached_property
    def hidden_items(self) -> set[str]:
        return hidden_items(self.scope)

    @cached_property
    def corrections(self) -> set[str]:
        """The items of the main analysis whose label was corrected."""
        phases, items = self.definition.phase_names, {trial.item for trial in self.main}
        return {item for item in items if self.items[item].corrected_phase in phases}

    @cached_property
    def screening(self) -> Tally:
        return tally(self.scope.session, study=self.scope.study)

    @cached_property
    def mask_amendments(self) -> tuple[int, int]:
        """How often masks were added, and how often one was lifted, once readers had begun."""
        session, study_id = self.scope.session, self.scope.study.id
        added, lifted = (
            audit.count(session, k, study_id=study_id) for k in (MasksAmended, MaskLifted)
        )
        return added, lifted

    # People.

    @cached_property
    def participants(self) -> list[ParticipantRow]:
        return participant_rows(self.scope)

    @cached_property
    def analysed(self) -> dict[str, ParticipantRow]:
        return {p.id: p for p in self.participants if p.standing == Standing.ANALYSED}

    @cached_property
    def groups(self) -> list[str]:
        return group_names(self.scope, self.analysed.values())

    @property
    def groups_and_everyone(self) -> list[str]:
        return list(dict.fromkeys([*self.groups, EVERYONE]))

    @cached_property
    def shares_procedures(self) -> bool:
        return is_shared({(trial.reader, trial.procedure) for trial in self.counted})

    @cached_property
    def is_crossed(self) -> bool:
        """Whether every analysed reader read every procedure, of which there are several."""
        return is_crossed({(trial.reader, trial.procedure) for trial in self.counted})

    @cached_property
    def feedback(self) -> list[FeedbackRow]:
        return feedback_rows(self.scope)

    @cached_property
    def trials(self) -> list[Trial]:
        """A trial for each response of the cohort, analysed or not, with its first phase answer."""
        runs = {condition: run.id for condition, run in self.paired_runs.items()}
        return [*read_trials(self.scope, people_trials(self.scope, self.participants, runs))]

    @cached_property
    def counted(self) -> list[Trial]:
        """Those of `trials` whose responses are in the main analysis, whatever was asked."""
        return [trial for trial in self.trials if trial.analysed and trial.in_main_section]

    @cached_property
    def main(self) -> list[Trial]:
        """The unassisted, scored answers on the phase, which the main results rest on."""
        return [t for t in self.counted if t.round == Round.ALONE and t.score is not None]

    def trials_of(self, prompt: str) -> list[Trial]:
        """Every trial of the cohort's people for this prompt, of both rounds, analysed or not."""
        if prompt not in self._by_prompt:
            queries = every_round(self.scope, self.participants, prompt=prompt)
            self._by_prompt[prompt] = [t for q in queries for t in read_trials(self.scope, q)]
        return self._by_prompt[prompt]

    @cached_property
    def _by_prompt(self) -> dict[str, list[Trial]]:
        return {}

    def within(self, trials: Iterable[Trial], group: str, condition: str) -> list[Trial]:
        """Those of these trials of analysed people that belong to the group and the condition."""
        theirs = (trial for trial in trials if trial.condition == condition)
        return [t for t in theirs if group in (EVERYONE, self.analysed[t.reader].group)]

    def answers(self, group: str, condition: str) -> list[Trial]:
        """The group's main trials under the condition."""
        return self._answers[group, condition]

    def readers(self, group: str, condition: str) -> list[Reader]:
        """The scores of the group's participants on those trials."""
        theirs = (reader for reader in self._readers if reader.condition == condition)
        return [reader for reader in theirs if group in (reader.person.group, EVERYONE)]

    def readers_of(self, trials: Iterable[Trial]) -> list[Reader]:
        """Each participant's scores under each condition, on these trials alone."""
        feedback = {(row.participant_id, row.condition): row for row in self.feedback}
        readers = []
        for key, own in grouped(trials, lambda t: (t.reader, str(t.condition))).items():
            score = scores(self.matrix(own))
            assert isinstance(score, Scores)
            ratings = [trial.confidence for trial in own if trial.confidence is not None]
            times = [trial.response_ms / 1000 for trial in own if trial.response_ms is not None]
            readers.append(
                Reader(
                    person=self.analysed[key[0]],
                    condition=key[1],
                    trials=own,
                    accuracy=accuracy(own),
                    f1=score.f1_weighted,
                    confidence=fmean(ratings) if ratings else None,
                    response_s=median(times) if times else None,
                    feedback=feedback.get(key),
                )
            )
        return readers

    def matrix(self, trials: Sequence[Trial]) -> Confusion:
        phases = self.definition.phase_names
        return confusion([str(t.reference) for t in trials], [t.answer for t in trials], phases)

    @cached_property
    def _answers(self) -> dict[tuple[str, str], list[Trial]]:
        cells = ((group, name) for group in self.groups_and_everyone for name in self.conditions)
        return {cell: self.within(self.main, *cell) for cell in cells}

    @cached_property
    def _readers(self) -> list[Reader]:
        return self.readers_of(self.main)

    # Models.

    @cached_property
    def runs(self) -> list[RunRow]:
        return complete_run_rows(self.scope)

    @property
    def compared_runs(self) -> list[RunRow]:
        return [run for run in self.runs if run.compared]

    @property
    def phase_runs(self) -> list[RunRow]:
        """The compared runs, without imported ones that answer only other prompts."""
        return [
            run for run in self.compared_runs if self.predictions[run.id] or not run.is_external
        ]

    @cached_property
    def paired_runs(self) -> dict[str, RunRow]:
        return paired_runs(self.definition, self.runs)

    def model_of(self, condition: str) -> str | None:
        """The name of the condition's first model, which `paired_runs` gives the run of."""
        return self.definition.first_model(condition)

    def standing_against(self, condition: str) -> dict[str, RunRow]:
        """The runs that the condition's readers are compared with, by their models' names."""
        return {p.model: run for run in self.runs for p in run.places if p.condition == condition}

    @cached_property
    def predictions(self) -> Mapping[str, Mapping[str, Trial]]:
        """Each compared run's analysed trials on the phase, by the run's id and then the item's."""
        return self.predictions_of(self.compared_runs)

    def predictions_of(self, runs: Iterable[RunRow]) -> Mapping[str, Mapping[str, Trial]]:
        """The same as `predictions`, of any runs. Each is read once."""
        ids = [run.id for run in runs]
        new: dict[str, dict[str, Trial]] = {id_: {} for id_ in ids if id_ not in self._read}
        for trial in read_trials(self.scope, analysed_only(run_trials(self.scope, [*new]))):
            new[trial.reader][trial.item] = trial
        self._read.update(new)
        return {id_: self._read[id_] for id_ in ids}

    @cached_property
    def held_out(self) -> dict[str, RunScores]:
        """How each complete run did on all held-out seconds, by the run's id."""
        stored = complete_runs(self.scope.session, study=self.scope.study)
        scored = scores_by_run(self.scope.session, runs=stored)
        return {run.public_id: scored[run.id] for run in stored}

    def pairs(
        self, group: str, condition: str, run: RunRow | None = None
    ) -> list[tuple[Trial, Trial]]:
        """Each main trial of the group that has a pair, with the run's trial on the same item.

        Unless a compared run is given, it is that of the condition's first model.
        """
        run = run or self.paired_runs.get(condition)
        predicted = self.predictions[run.id] if run else {}
        answers = self.answers(group, condition)
        return [(t, predicted[t.item]) for t in answers if t.item in predicted]
