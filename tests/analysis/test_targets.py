"""What the readers so far can tell goes by their number, and the report has the same funnel."""

from dataclasses import asdict

from phasepanel.actions.change import Caller
from phasepanel.actions.personal_links import make_links
from phasepanel.actions.studies import set_quotas
from phasepanel.analysis.funnel import funnel
from phasepanel.analysis.inputs import inputs_of
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.targets import QuotaRow, targets
from phasepanel.reports.sections import methods, recruitment
from phasepanel.studies.models import Study
from phasepanel.survey.models import Answer
from tests.reports.reading import printed
from tests.support.studies import add_study
from tests.survey.readers import SMALL, Reader, change


def look(store, study, at):
    with store.read() as session:
        scope = Scope.of(session, session.get(Study, study.id))
        return at(scope, participant_rows(scope))


def test_the_targets_follow_the_number_of_readers_and_not_their_answers(store):
    study = add_study(store, procedures=5, status="open", **SMALL)
    at_first = look(store, study, targets).needs[2]
    assert (at_first.group, at_first.analysed, at_first.interval_points) == ("Consultants", 0, None)
    for _ in range(3):
        Reader(store, study, profession="Consultant").finish()
    Reader(store, study, profession="Fellow")
    set_quotas(Caller(store, study.id), {"Consultants": 5})
    found = look(store, study, targets)
    assert found.quotas[1:] == [
        QuotaRow("Surgical Trainees", None, 1, None),
        QuotaRow("Consultants", 5, 3, 2),
    ]
    assert "places left (2) than there are free seats (1)" in found.warnings[0]
    assert found.needs[2].more_for_difference == at_first.more_for_difference - 3
    assert found.needs[1].more_for_difference == at_first.more_for_difference
    assert found.needs[2].interval_points > 30
    change(store, Answer, Answer.prompt == "phase", value=study.definition.phase_names[-1])
    assert look(store, study, targets) == found


def test_the_report_has_the_dashboards_funnel_and_falls_behind_it(store):
    study = add_study(store, procedures=2, status="open", **SMALL)
    Reader(store, study, profession="Consultant").finish()
    before = look(store, study, lambda scope, _: inputs_of(scope))
    make_links(Caller(store, study.id), count=4, group="Consultants")
    after = look(store, study, lambda scope, _: inputs_of(scope))
    assert (after.study, after.answers == before.answers) == (before.study, False)
    groups, languages = look(store, study, lambda scope, _: recruitment.blocks(StudyData(scope)))
    total = look(store, study, funnel).total
    assert (total.invited, total.analysed) == (4, 1)
    assert groups.rows[-1] == {"group": "All participants"} | asdict(total)
    assert languages.reason == "The survey was offered in one language."
    set_quotas(Caller(store, study.id), {"Consultants": 2})
    told = printed(look(store, study, lambda scope, _: methods.blocks(StudyData(scope))))
    assert "Of 4 personal links, 0 were opened and 0 led to consent." in told
    assert "limited by quotas" not in told, "They were set after the last consent."
