"""What a study can expect to show, before it opens and while it recruits."""

from sqlalchemy.orm import Session

from phasepanel.analysis.participants import count_standings, participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.targets import POWER
from phasepanel.studies.models import Study
from phasepanel.survey.pool import load_pool


def expected_precision(session: Session, *, study: Study) -> str:
    """Some sentences on the intervals and the power if every seat is filled."""
    # Imported late, so that a server starts without SciPy.
    from phasepanel.analysis.expectations import what_to_expect
    from phasepanel.analysis.planning import plan_for

    seated = study.definition.design.capacity(len(load_pool(session, study=study).procedure_ids))
    text = what_to_expect(plan_for(session, study=study), participants=seated)
    has_model = bool(study.definition.primary_comparisons)
    return text if has_model else f"No condition has a model. These figures suppose one. {text}"


def gains_so_far(scope: Scope) -> list[str]:
    """Sentences on each assisted condition's gain, from the number of readers alone."""
    from phasepanel.analysis import expectations, planning

    if not any(condition.assist for condition in scope.definition.conditions):
        return []
    plan = planning.plan_for(scope.session, study=scope.study)
    analysed = count_standings(participant_rows(scope))[Standing.ANALYSED]
    lines = []
    for each in plan.assisted:
        lines.append(expectations.expected_gain(plan, each, participants=analysed))
        lines.append(expectations.needed_for_gain(plan, each, power=POWER))
    return [*lines, expectations.GAIN_ASSUMPTIONS]
