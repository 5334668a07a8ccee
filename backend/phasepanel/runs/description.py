"""What pages, exports and the methods text say of a run. It describes the run as it was made."""

from dataclasses import dataclass
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.runs.groups import Grouping, groupings
from phasepanel.runs.labels import run_labels, source_of
from phasepanel.runs.models import Run
from phasepanel.runs.outdated import Outdated, outdated_runs
from phasepanel.runs.pretraining import pretraining_of, pretraining_warning
from phasepanel.studies.models import Study


@dataclass(frozen=True, slots=True)
class RunDescription:
    label: str
    # Why the run no longer fits the study. None while it does.
    outdated: Outdated | None
    # The attribute, such as `patient`, whose groups its folds keep whole. None where nothing is
    # known beyond that each procedure lies in one fold, and for an imported run.
    grouped_by: str | None
    # Such as `trained here` or `asked`.
    source: str
    pretrained_on: str | None
    # Why its model may have seen the study's recordings, if it may have.
    pretraining_warning: str | None


def describe_runs(session: Session, *, study: Study) -> dict[int, RunDescription]:
    """The description of each of the study's runs, keyed by the run's id."""
    labels, outdated = run_labels(session, study_id=study.id), outdated_runs(session, study=study)

    @cache
    def under(attribute: str) -> dict[int, Grouping]:
        return groupings(session, study_id=study.id, attribute=attribute)

    def grouped_by(run: Run) -> str | None:
        # A run that recorded nothing is held against the attribute that the study names now.
        recorded = run.training.records_grouping
        attribute = (run.training if recorded else study.definition.training).group_folds_by
        grouping = under(attribute).get(run.id) if attribute else None
        # Even a recorded grouping is untrue once corrected attributes show a parted group.
        holds = grouping and not grouping.parts_a_group and (recorded or grouping.is_known)
        return attribute if holds else None

    return {
        run.id: RunDescription(
            labels[run.id],
            outdated.get(run.id),
            None if run.is_external else grouped_by(run),
            source_of(run),
            pretraining_of(run),
            pretraining_warning(run, study.definition),
        )
        for run in session.scalars(select(Run).where(Run.study_id == study.id))
    }
