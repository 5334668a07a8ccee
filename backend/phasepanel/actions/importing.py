"""Bringing recordings and their annotations into a study: a plan, and then carrying it out."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.actions.change import Caller, changing
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.items.listed import has_list
from phasepanel.items.sampling import sample
from phasepanel.procedures.plan import Change, Plan, Planned, Progress, make_plan
from phasepanel.procedures.saving import NEW_PICTURE, measured, save
from phasepanel.procedures.service import list_procedures
from phasepanel.restrictions.kinds import RemovedProcedure
from phasepanel.restrictions.record import subjects
from phasepanel.studies.models import Study
from phasepanel.video.recording import Rect

_AS_THE_FILES_SAY = ReadOptions()
_BATCH = 100


@dataclass(slots=True)
class Outcome:
    """Names of procedures, and for each failure its cause."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def summary(self) -> str:
        return (
            f"{len(self.added)} added, {len(self.updated)} updated, "
            f"{len(self.unchanged)} unchanged, {len(self.failures)} failed."
        )


@dataclass(frozen=True, slots=True)
class Preview:
    """One procedure of a dry run. `shortfall` says why it would stay out of the pool."""

    name: str
    videos: tuple[str, ...]
    annotations: tuple[str, ...]
    duration_s: float
    changes: tuple[Change, ...]
    # None where items are to come from a list.
    items: int | None
    shortfall: str | None


def raise_failures(failures: dict[str, str]) -> None:
    if failures:
        causes = "".join(f"\n- {name}: {cause}" for name, cause in failures.items())
        raise UserError(f"These procedures cannot be imported:{causes}")


def _quietly(share: float, name: str) -> None:
    pass


def import_recordings(
    store: Store,
    *,
    study_id: int,
    videos: Path,
    annotations: Path,
    attributes: Path | None = None,
    options: ReadOptions = _AS_THE_FILES_SAY,
) -> Outcome:
    """Both steps in one, for callers with nobody to show the plan to. Failures are raised."""
    plan = plan_import(
        store,
        study_id=study_id,
        videos=videos,
        annotations=annotations,
        attributes=attributes,
        options=options,
    )
    outcome = apply_import(store, study_id=study_id, plan=plan)
    raise_failures(outcome.failures)
    return outcome


def needs_annotations(session: Session, *, study: Study) -> bool:
    """Whether the study asks for the phase, and has no list of items to give it."""
    return study.definition.design.ask_phase and not has_list(session, study=study)


def plan_import(
    store: Store,
    *,
    study_id: int,
    videos: Path,
    annotations: Path | None,
    unannotated: bool = False,
    attributes: Path | None = None,
    options: ReadOptions = _AS_THE_FILES_SAY,
    progress: Progress = _quietly,
) -> Plan:
    """`unannotated` also takes recordings without annotations, in a study that would need them."""
    with store.read() as session:
        study = session.get_one(Study, study_id)
        stored = list_procedures(session, study=study, written=True)
        removed = set(session.scalars(subjects(study.key, RemovedProcedure)))
        if annotations is None and not unannotated and needs_annotations(session, study=study):
            raise UserError(
                f"Missing option {option('annotations')}: the study asks for the phase. To list "
                f"the items yourself instead, give {option('unannotated')}."
            )
    return make_plan(
        study.definition,
        stored,
        videos=videos,
        annotations=annotations,
        unannotated=unannotated or annotations is None or not study.definition.design.ask_phase,
        attributes=attributes,
        options=options,
        progress=progress,
        is_removed=lambda name: study.key_of(name) in removed,
    )


def preview(plan: Plan) -> list[Preview]:
    rows = []
    for planned in plan.procedures:
        seconds = math.ceil(planned.duration_s)
        drawn = None
        if (planned.annotation_files or planned.timeline.segments) and not plan.is_listed:
            drawn = sample(
                planned.timeline, name=planned.name, seconds=seconds, definition=plan.definition
            )
        rows.append(
            Preview(
                name=planned.name,
                videos=tuple(source.path.name for source in planned.sources),
                annotations=tuple(Path(file).name for file in planned.annotation_files),
                duration_s=planned.duration_s,
                changes=planned.changes,
                items=len(drawn.picks) if drawn else None,
                shortfall=drawn.shortfall if drawn else None,
            )
        )
    return rows


def apply_import(
    store: Store, *, study_id: int, plan: Plan, progress: Progress = _quietly
) -> Outcome:
    """Slow work is stored procedure by procedure, so an interrupted import keeps what it did."""
    plan.findings.raise_problems()
    outcome = Outcome(failures=dict(plan.failures))
    waiting: list[tuple[Planned, Rect | None]] = []
    for done, planned in enumerate(plan.procedures):
        progress(done / len(plan.procedures), planned.name)
        if not planned.changes:
            outcome.unchanged.append(planned.name)
            continue
        try:
            waiting.append(measured(planned, plan.definition))
        except UserError as error:
            outcome.failures[planned.name] = str(error)
        # Quick changes share a transaction, since checking the runs reads the whole study.
        if NEW_PICTURE.intersection(planned.changes) or len(waiting) == _BATCH:
            _store(Caller(store, study_id), plan, waiting, outcome)
            waiting = []
    _store(Caller(store, study_id), plan, waiting, outcome)
    return outcome


def _store(
    caller: Caller, plan: Plan, batch: list[tuple[Planned, Rect | None]], outcome: Outcome
) -> None:
    with changing(caller, procedures=[planned.name for planned, _ in batch]) as change:
        if change.study.definition != plan.definition:
            raise UserError("The study file changed during the import. Import again.")
        for planned, crop in batch:
            try:
                save(change.session, study=change.study, planned=planned, crop=crop)
            except UserError as error:
                outcome.failures[planned.name] = str(error)
            else:
                is_new = Change.NEW in planned.changes
                (outcome.added if is_new else outcome.updated).append(planned.name)
