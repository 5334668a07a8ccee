"""A cohort's rows, as the exports give them, and the views of them that analyses share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median
from typing import TypeVar

from phasepanel.exports.items import ItemRow, ProcedureRow
from phasepanel.exports.participants import NOT_STATED, ParticipantRow, Standing
from phasepanel.exports.predictions import PredictionRow
from phasepanel.exports.responses import FeedbackRow, ResponseRow
from phasepanel.exports.runs import RunRow, run_for
from phasepanel.items.models import ItemStatus
from phasepanel.reports.charts.style import GREY, colour
from phasepanel.runs.scores import RunScores
from phasepanel.stats.metrics import Confusion, Scores, confusion, scores
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition
from phasepanel.timeline import Timeline

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Scored = TypeVar("Scored", ResponseRow, PredictionRow)

NO_READERS = "No participant is in the analysis yet."
NO_RUN = "No model has a complete run. Train one with `phasepanel train`."
NO_SECONDS = "No complete run has predictions of the study's phases for every second."


def grouped(values: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(groups)


@dataclass(frozen=True)
class Reader:
    """One participant under one condition."""

    person: ParticipantRow
    condition: str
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
    definition: Definition
    participants: Sequence[ParticipantRow]
    responses: Sequence[ResponseRow]
    feedback: Sequence[FeedbackRow]
    procedures: Sequence[ProcedureRow]
    timelines: Sequence[Timeline]
    items: Mapping[str, ItemRow]
    runs: Sequence[RunRow]
    # By run id, then by item id.
    predictions: Mapping[str, Mapping[str, PredictionRow]]
    held_out: Mapping[str, RunScores]
    mask_amendments: int
    protocol_hash: str

    @cached_property
    def analysed(self) -> dict[str, ParticipantRow]:
        return {p.participant_id: p for p in self.participants if p.standing == Standing.ANALYSED}

    @cached_property
    def groups(self) -> list[str]:
        planned = self.definition.analysis.group_names(self.definition.profile)
        unplanned = {person.group for person in self.analysed.values()} - set(planned)
        return [*planned, *([NOT_STATED] if unplanned else [])]

    @property
    def groups_and_everyone(self) -> list[str]:
        return list(dict.fromkeys([*self.groups, EVERYONE]))

    @property
    def conditions(self) -> list[str]:
        return [condition.name for condition in self.definition.conditions]

    @cached_property
    def shown_as(self) -> dict[str, str]:
        """Each condition as a figure names it."""
        conditions = self.definition.conditions
        return {c.name: f"{c.length_s} s snippets" if c.length_s else "Stills" for c in conditions}

    @property
    def order_varies(self) -> bool:
        return self.definition.order_varies

    @cached_property
    def shares_procedures(self) -> bool:
        return len({person.procedure for person in self.analysed.values()}) < len(self.analysed)

    @cached_property
    def withdrawn_items(self) -> list[ItemRow]:
        return [item for item in self.items.values() if item.status == ItemStatus.WITHDRAWN]

    @cached_property
    def pool(self) -> set[str]:
        """Procedures that gave a full sample. One that lost items since may have had readers."""
        reduced = {item.procedure for item in self.withdrawn_items}
        return {
            p.procedure
            for p in self.procedures
            if p.in_pool or (p.procedure in reduced and not p.shortfall)
        }

    @cached_property
    def main(self) -> list[ResponseRow]:
        """A snippet gives its still away, so where order varies only first sections count."""
        return [r for r in self.responses if r.analysed and self.is_main_section(r)]

    def is_main_section(self, response: ResponseRow) -> bool:
        return response.section == 1 or not self.order_varies

    def answers(self, group: str, condition: str) -> list[ResponseRow]:
        return [r for r in self._by_condition.get(condition, []) if group in (r.group, EVERYONE)]

    def readers(self, group: str, condition: str) -> list[Reader]:
        theirs = (reader for reader in self._readers if reader.condition == condition)
        return [reader for reader in theirs if group in (reader.person.group, EVERYONE)]

    def readers_of(self, responses: Iterable[ResponseRow]) -> list[Reader]:
        feedback = {(row.participant_id, row.condition): row for row in self.feedback}
        readers = []
        for key, rows in grouped(responses, lambda r: (r.participant_id, r.condition)).items():
            score = scores(self.matrix(rows))
            assert isinstance(score, Scores)
            ratings = [row.confidence for row in rows if row.confidence is not None]
            times = [row.response_ms / 1000 for row in rows if row.response_ms is not None]
            readers.append(
                Reader(
                    person=self.analysed[key[0]],
                    condition=key[1],
                    accuracy=score.accuracy,
                    f1=score.f1_weighted,
                    confidence=fmean(ratings) if ratings else None,
                    response_s=median(times) if times else None,
                    feedback=feedback.get(key),
                )
            )
        return readers

    def matrix(self, rows: Sequence[ResponseRow | PredictionRow]) -> Confusion:
        phases = self.definition.phase_names
        return confusion([row.phase for row in rows], [row.answer for row in rows], phases)

    @property
    def compared_runs(self) -> list[RunRow]:
        return [run for run in self.runs if run.compared]

    def model_of(self, condition: str) -> str | None:
        return next(c.model for c in self.definition.conditions if c.name == condition)

    def run_of(self, condition: str) -> RunRow | None:
        return run_for(self.model_of(condition), self.runs, self.definition.analysis)

    def pairs(self, group: str, condition: str) -> list[tuple[ResponseRow, PredictionRow]]:
        """Each response with the prediction of the condition's model for the same item."""
        run = self.run_of(condition)
        predicted = self.predictions[run.run_id] if run else {}
        answers = self.answers(group, condition)
        return [(r, predicted[r.item_id]) for r in answers if r.item_id in predicted]

    def colour_of(self, group: str) -> str:
        return colour(self.groups.index(group)) if group in self.groups else GREY

    @cached_property
    def corrections(self) -> dict[str, str]:
        """Corrected labels of items in the main analysis."""
        phases = self.definition.phase_names
        items = (self.items[item_id] for item_id in {r.item_id for r in self.main})
        return {i.item_id: i.corrected_phase for i in items if i.corrected_phase in phases}

    def with_corrected_labels(self) -> "StudyData":
        def relabelled(row: Scored) -> Scored:
            if (phase := self.corrections.get(row.item_id)) is None:
                return row
            return row._replace(phase=phase, correct=int(row.answer == phase))

        predictions = {
            run: {item: relabelled(row) for item, row in rows.items()}
            for run, rows in self.predictions.items()
        }
        return replace(self, responses=list(map(relabelled, self.main)), predictions=predictions)

    @cached_property
    def _by_condition(self) -> dict[str, list[ResponseRow]]:
        return grouped(self.main, lambda response: response.condition)

    @cached_property
    def _readers(self) -> list[Reader]:
        return self.readers_of(self.main)
