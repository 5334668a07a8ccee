"""What kind of study it was, its ethics approval, and consent."""

from importlib.metadata import version

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import date, quoted
from phasepanel.reports.prose import Gap, Prose, Ref, joined, say
from phasepanel.reports.sections.methods.sources import Source
from phasepanel.studies.models import Cohort

SIMULATED = (
    "The participants were simulated by PhasePanel: no person was recruited or answered. The "
    "survey is described as a person would meet it."
)
CONSENT = (
    "Participants consented online before the first question, and could withdraw at any time, "
    "which deleted their answers."
)


def paragraphs(data: StudyData) -> list[Prose]:
    is_simulated = data.scope.cohort == Cohort.SIMULATED
    ethics = say(SIMULATED) if is_simulated else joined([approval(data), CONSENT, privacy(data)])
    return [joined([_kind(data), _plan(data)]), ethics]


def kind_of_study(data: StudyData) -> str:
    """Such as "a web-based reader study of surgical phase recognition"."""
    crossed = "fully crossed " * data.definition.design.is_crossed
    topic = "of surgical phase recognition" if data.scope.scores_phase else "on surgical video"
    helped = ", without and with a model's assistance" * bool(data.scope.assisted())
    pilot = "the pilot of " * (data.scope.cohort == Cohort.PILOT)
    return f"{pilot}a {crossed}web-based reader study {topic}{helped}"


def _kind(data: StudyData) -> Prose:
    is_like_paper = data.scope.scores_phase and not data.is_listed
    return say(
        "This was {kind}"
        + ", adapted from Mezzina et al.{paper}" * is_like_paper
        + ". It was run and analysed with {program}, and is reported with the CHERRIES "
        "checklist{cherries}.",
        kind=kind_of_study(data),
        paper=Source.PAPER,
        program=f"PhasePanel {version('phasepanel')}",
        cherries=Source.CHERRIES,
    )


def _plan(data: StudyData) -> Prose:
    frozen_at = data.scope.study.frozen_at
    if not frozen_at or data.scope.cohort != Cohort.LIVE:
        return Prose()
    return say(
        "The protocol and the analysis plan were stored with the first answer, on {day}; later "
        "changes are listed under {departures}.",
        day=date(frozen_at),
        departures=Ref("departures"),
    )


def approval(data: StudyData) -> Prose:
    if told := data.definition.texts.approval.strip():
        return say("Ethics approval, as stated to participants: {told}.", told=quoted(told))
    gap = Gap("the ethics committee and its approval number, or why none was needed")
    return say("Ethics approval: {gap}.", gap=gap)


def privacy(data: StudyData) -> str:
    """A profile question with free text could ask for a name, so nothing is claimed then."""
    has_choices_only = all(question.options for question in data.definition.profile)
    nameless = ", and no name or e-mail address was asked for" * has_choices_only
    return f"No IP address was stored{nameless}."
