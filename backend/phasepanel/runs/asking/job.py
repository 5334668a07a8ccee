"""The job that asks a model for the replies that one run lacks."""

import asyncio

from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.runs.asking.needs import Needs, Request, needs_of
from phasepanel.runs.asking.plans import held_back_sentence, require_not_fixed
from phasepanel.runs.asking.receivers import receiver_named
from phasepanel.runs.asking.replying import Model, RefusedError
from phasepanel.runs.asking.sending import Sender
from phasepanel.runs.asking.server import served_model
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.asking.storing import complete
from phasepanel.runs.models import Run
from phasepanel.runs.service import get_run
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study

_ACTOR = "(job)"
_RESUME = "The replies so far are kept, and asking again goes on from here."


class AskJob(Payload):
    """Ask for the replies that the run with this public id lacks."""

    kind = "ask"
    # It mostly waits, and must not hold up the one lane for training and screening.
    queue = Queue.MEDIA

    run: str


def ask_named_receiver(attempt: Attempt, job: AskJob) -> None:
    """What a worker does. It trusts no stored address or function, only its own settings."""
    with attempt.store.read() as session:
        run = get_run(session, public_id=job.run)
    asking = Asking.of(run)
    if asking.receiver is None:
        raise UserError(
            f"Only the command line can ask {asking.destination}. Run the same `phasepanel runs "
            "ask` again to go on."
        )
    receiver = receiver_named(attempt.store.settings, asking.receiver)
    asking = asking.model_copy(update={"url": receiver.url})
    ask_model(attempt, run=run, asking=asking, model=served_model(receiver, asking))


def ask_model(attempt: Attempt, *, run: Run, asking: Asking, model: Model) -> None:
    """Ask until the run is complete, or fail with the reason why it is not."""
    sender = Sender(attempt, run.id, run.asked_length_s or 0, asking)

    async def until_nothing_is_left() -> None:
        async with model as ask:
            # The study may change meanwhile, so what is lacking is looked up again afterwards.
            while True:
                needs, requests = _next_requests(sender)
                if not requests:
                    return _require_complete(sender, needs)
                await sender.send(ask, needs, requests)

    try:
        asyncio.run(until_nothing_is_left())
    except RefusedError as error:
        raise UserError(f"{error} {_RESUME}") from None
    finally:
        _record_what_was_sent(sender, run)


def _next_requests(sender: Sender) -> tuple[Needs, list[Request]]:
    """What can be sent now, which is put on record first. A run that lacks nothing is completed."""
    with sender.attempt.write() as session:
        study = lock_study(session, study_id=sender.attempt.study_id)
        run, length_s, asking = session.get_one(Run, sender.run_id), sender.length_s, sender.asking
        if length_s not in study.definition.lengths_s:
            raise UserError(f"Readers no longer get stimuli of {length_s} s.")
        needs = needs_of(session, study=study, length_s=length_s, asking=asking, run_id=run.id)
        requests = [one for one in needs.sendable if one not in sender.given_up]
        if requests:
            require_not_fixed(study, run)
            began = events.SendingBegan(
                run=run.model,
                run_id=run.public_id,
                items=len({one.item_id for one in requests}),
                destination=asking.destination,
            )
            _record(session, sender, began)
        elif needs.total and not needs.lacking:
            complete(session, study=study, run=run, needs=needs)
    return needs, requests


def _require_complete(sender: Sender, needs: Needs) -> None:
    if failed := [sender.given_up[one] for one in needs.sendable]:
        raise RefusedError(f"{len(failed):,} of {needs.total:,} requests failed. {failed[-1]}")
    if needs.lacking:
        raise RefusedError(held_back_sentence(needs.held_back))
    if not needs.total:
        raise UserError("The study has no items or prompts left to ask about.")


def _record_what_was_sent(sender: Sender, run: Run) -> None:
    """This is no write of the attempt's, so that a cancelled job leaves it too."""
    with sender.attempt.store.write() as session:
        if sender.requests and session.get(Study, run.study_id) is not None:
            sent = events.PicturesSent(
                run=run.model,
                run_id=run.public_id,
                pictures=sender.pictures,
                requests=sender.requests,
                destination=sender.asking.destination,
            )
            _record(session, sender, sent)


def _record(session: Session, sender: Sender, event: events.Event) -> None:
    audit.record(session, event, actor=_ACTOR, study_id=sender.attempt.study_id)
