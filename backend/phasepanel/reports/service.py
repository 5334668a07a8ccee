"""A cohort's results, section by section."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.analysis.notices import notices
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.errors import UserError
from phasepanel.reports.content import Block
from phasepanel.reports.document import Results
from phasepanel.reports.files import write_files
from phasepanel.reports.outline import divided, main_part
from phasepanel.reports.sections import (
    annotators,
    answer,
    assistance,
    comparison,
    conditions,
    errors,
    examples,
    feedback,
    flow,
    flow_figure,
    groups,
    methods,
    models,
    phases,
    points,
    prompts,
    reliability,
    screening,
    subgroups,
)
from phasepanel.reports.stamps import stamp
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort, Study


def build_results(
    session: Session,
    *,
    study: Study,
    cohort: Cohort,
    original_plan: bool = False,
    stills: bool = False,
) -> Results:
    definition = _as_first_planned(study) if original_plan else study.definition
    scope = Scope(session, study, cohort, definition)
    data = StudyData(scope)
    found = notices(scope, data.compared_runs)
    empty = f"The {cohort} cohort has no participants. Each cohort has its own report."
    main, supplement = divided(_sections(data, stills=stills), main_part(scope))
    return Results(
        slug=study.slug,
        title=definition.title,
        cohort=cohort,
        notices=[notice.text for notice in found] + ([] if data.participants else [empty]),
        stamp=stamp(found),
        stamp_without_participants=stamp(found, participants=False),
        main=main,
        supplement=supplement,
    )


def write_report(
    session: Session,
    *,
    study: Study,
    cohort: Cohort,
    out: Path,
    original_plan: bool = False,
    stills: bool = False,
) -> Results:
    results = build_results(
        session, study=study, cohort=cohort, original_plan=original_plan, stills=stills
    )
    write_files(results, out)
    return results


def _sections(data: StudyData, *, stills: bool) -> dict[str, list[Block]]:
    """The sections that apply to the study. Those on the phase need it asked and annotated."""

    def on_phase(build: Callable[[StudyData], list[Block]]) -> list[Block]:
        return build(data) if data.scope.scores_phase else []

    trained = any(not run.is_external for run in data.runs)
    sections = {
        "Assisted reading": assistance.blocks(data),
        "Participants against models": on_phase(comparison.blocks),
        "Prompts": prompts.blocks(data),
        "Points": points.blocks(data),
        "Procedures and participants": [
            *flow_figure.blocks(data),
            *flow.blocks(data),
            *screening.blocks(data),
        ],
        "Reference standard": examples.descriptions(data) + annotators.blocks(data),
        "Subgroups": on_phase(subgroups.blocks),
        "Conditions": on_phase(conditions.blocks),
        "Groups": on_phase(groups.blocks),
        "Feedback": feedback.blocks(data),
        "Models": models.blocks(data) if trained else on_phase(models.blocks),
        "Phases": on_phase(phases.blocks),
        "Examples": on_phase(examples.timelines) + (examples.stills(data) if stills else []),
        "Mistakes": on_phase(errors.blocks),
        "Calibration and agreement": on_phase(reliability.blocks),
        "Methods": methods.blocks(data),
    }
    built = {block.name: block for blocks in sections.values() for block in blocks}
    sections["Answer"] = [answer.text(data, built)]
    return {title: blocks for title, blocks in sections.items() if blocks}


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
