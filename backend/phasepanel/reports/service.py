"""A study's results, from the same rows that its exports hold."""

from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.accounts import audit
from phasepanel.accounts.events import MasksAmended
from phasepanel.errors import UserError
from phasepanel.exports.items import item_rows, procedure_rows, segment_rows
from phasepanel.exports.participants import participant_rows
from phasepanel.exports.predictions import prediction_rows
from phasepanel.exports.responses import feedback_rows, response_rows
from phasepanel.exports.runs import run_rows
from phasepanel.exports.scope import Scope
from phasepanel.reports.content import Results
from phasepanel.reports.data import StudyData, grouped
from phasepanel.reports.design import notices, plan_changes
from phasepanel.reports.files import write_files
from phasepanel.reports.sections import (
    comparison,
    conditions,
    errors,
    feedback,
    flow,
    groups,
    methods,
    models,
    phases,
    reliability,
)
from phasepanel.runs.scores import scores_by_run
from phasepanel.runs.service import complete_runs
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study
from phasepanel.timeline import Span, Timeline


def build_results(
    session: Session, *, study: Study, cohort: Cohort, original_plan: bool = False
) -> Results:
    definition = _as_first_planned(study) if original_plan else study.definition
    scope = Scope(session, study, cohort, definition)
    data = _load(scope)
    found = notices(scope, data.compared_runs)
    empty = f"The {cohort} cohort has no participants. Each cohort has its own report (--cohort)."
    return Results(
        slug=study.slug,
        title=definition.title,
        cohort=cohort,
        notices=[notice.text for notice in found] + ([] if data.participants else [empty]),
        stamp=" · ".join(notice.stamp for notice in found),
        sections={
            "People against models": comparison.blocks(data),
            "Procedures and participants": flow.blocks(data),
            "Conditions": conditions.blocks(data),
            "Groups": groups.blocks(data),
            "Feedback": feedback.blocks(data),
            "Models": models.blocks(data),
            "Phases": phases.blocks(data),
            "Mistakes": errors.blocks(data),
            "Calibration and agreement": reliability.blocks(data),
            "Methods": methods.blocks(data, plan_changes(scope)),
        },
    )


def write_report(
    session: Session, *, study: Study, cohort: Cohort, out: Path, original_plan: bool = False
) -> Results:
    results = build_results(session, study=study, cohort=cohort, original_plan=original_plan)
    write_files(results, out)
    return results


def _as_first_planned(study: Study) -> Definition:
    frozen, now = study.frozen_definition, study.definition
    if frozen is None:
        raise UserError(
            "No live participant has answered, so no plan has been kept yet and the study file's "
            "is the only one. Leave out --original-plan."
        )
    later = {"runs": now.analysis.runs, "landmarks": now.analysis.landmarks}
    analysis = frozen.analysis.model_copy(update=later)
    return now.model_copy(update={"analysis": analysis, "conditions": frozen.conditions})


def _load(scope: Scope) -> StudyData:
    participants, procedures = list(participant_rows(scope)), list(procedure_rows(scope))
    segments = grouped(segment_rows(scope), lambda segment: segment.procedure)
    timelines = [
        Timeline(tuple(Span(s.label, s.start_s, s.end_s) for s in theirs if not s.excluded))
        for theirs in (segments.get(procedure.procedure, []) for procedure in procedures)
    ]
    runs = list(run_rows(scope))
    compared = [run.run_id for run in runs if run.compared]
    predictions = grouped(prediction_rows(scope, compared), lambda prediction: prediction.run_id)
    stored = complete_runs(scope.session, study=scope.study)
    held_out = scores_by_run(scope.session, runs=stored)
    return StudyData(
        definition=scope.definition,
        participants=participants,
        responses=list(response_rows(scope, participants)),
        feedback=list(feedback_rows(scope)),
        procedures=procedures,
        timelines=timelines,
        items={item.item_id: item for item in item_rows(scope)},
        runs=runs,
        predictions={run: {p.item_id: p for p in predictions.get(run, [])} for run in compared},
        held_out={run.public_id: held_out[run.id] for run in stored},
        mask_amendments=audit.count(scope.session, MasksAmended, study_id=scope.study.id),
        protocol_hash=scope.study.protocol_hash,
    )
