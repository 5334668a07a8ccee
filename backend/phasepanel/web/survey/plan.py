"""What the question page's script is told about its section."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from phasepanel.studies.models import Study
from phasepanel.survey import assisted, steps
from phasepanel.survey.models import Participant, Role


def section_plan(
    session: Session, *, study: Study, participant: Participant, sections: Sequence[steps.Section]
) -> dict[str, Any]:
    """The questions that are left in the section which the participant has reached.

    Only practice questions carry their references, and a question carries its suggestion only if
    that is shown from the start.
    """
    definition, section = study.definition, sections[participant.section - 1]
    practice = [each for each in section.questions if each.role == Role.PRACTICE and each.is_active]
    everything = [each for part in sections for each in part.questions]
    shown = assisted.shown_from_the_start(
        session, study=study, participant=participant, section=section
    )
    return {
        "isVideo": bool(section.length_s),
        "mustPlayToEnd": bool(section.length_s) and steps.snippets_play_to_end(study),
        "assist": section.assist,
        "suggested": assisted.suggested_prompts(session, participant=participant, section=section),
        "showsProbability": assisted.shows_probability(study, section.condition),
        "questions": [
            {"id": each.id, "number": number, "count": len(group)}
            | ({"practice": each.references_for(definition)} if group is practice else {})
            | ({"suggestion": shown[each.id]} if each.id in shown else {})
            | ({"hasFirst": True} if each.awaits_second else {})
            for group in (practice, section.counted)
            for number, each in enumerate(group, 1)
            if each.is_pending
        ],
        "isBegun": any(each.outcome for each in section.questions),
        "followsPractice": bool(practice) and not any(each.outcome for each in section.counted),
        "marksPractice": any(each.references_for(definition) for each in practice),
        "laterQuestions": sum(len(part.pending) for part in sections[section.number :]),
        "expectedMs": round(definition.texts.minutes * 60_000 / len(everything)),
        "spentMs": [each.response_ms for each in everything if each.response_ms is not None],
    }
