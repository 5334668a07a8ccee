"""Storing an asked run's replies. The caller holds the study's lock."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.runs.asking.needs import Needs, Request
from phasepanel.runs.asking.parsing import Parsed, parse
from phasepanel.runs.asking.replying import LONGEST_REPLY, Said, storable
from phasepanel.runs.models import Prediction, Reply, Run, Verdict
from phasepanel.runs.outdated import described
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import PHASE


def note_wording(study: Study, run: Run, needs: Needs) -> None:
    """Keep with the run the prompts as they are sent, and what they can be answered with."""
    definition, asked = study.definition, needs.wordings
    run.phases = list(asked[PHASE].options) if PHASE in asked else []
    run.settings = run.settings | {
        "prompts": {p.key: described(p.prompt) for p in definition.prompts if p.key in asked},
        "wording": {key: one.text for key, one in asked.items()},
    }


def store_reply(
    session: Session, *, study: Study, run: Run, needs: Needs, request: Request, said: Said
) -> None:
    """Store the reply with its prediction, in place of any that is out of date."""
    text = storable(said.text or "")
    if said.text is None:
        parsed = Parsed(Verdict.ABSTAINED)
    elif said.is_whole and len(text) <= LONGEST_REPLY:
        parsed = parse(text, needs.wordings[request.prompt])
    else:
        parsed = Parsed(Verdict.CUT_OFF)
    place = {"run_id": run.id, "item_id": request.item_id, "prompt": request.prompt}
    session.merge(Prediction(**place, answer=parsed.answer))
    session.merge(
        Reply(
            **place,
            pictures_key=request.pictures_key,
            request_key=needs.request_keys[request.prompt],
            text=text[:LONGEST_REPLY],
            verdict=parsed.verdict,
            served_by=said.served_by,
            received_at=utcnow(),
        )
    )
    note_wording(study, run, needs)
    run.completed_at = None


def complete(session: Session, *, study: Study, run: Run, needs: Needs) -> None:
    """Mark a run that lacks nothing as complete, and drop its replies to prompts that are gone."""
    for table in (Reply, Prediction):
        gone = table.prompt.not_in(needs.wordings)
        session.execute(delete(table).where(table.run_id == run.id, gone))
    note_wording(study, run, needs)
    run.completed_at = run.completed_at or utcnow()
