"""The page for asking a model. Its form only leads to a count; a second step starts the job."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from phasepanel.errors import UserError
from phasepanel.runs.asking.plans import plan_asking, stimuli_named, summary
from phasepanel.runs.asking.receivers import named_receivers
from phasepanel.runs.asking.settings import Manner
from phasepanel.web.access import Editor
from phasepanel.web.admin.layout import study_page
from phasepanel.web.advice import with_advice
from phasepanel.web.api.asking import Inquiry

router = APIRouter(prefix="/admin/studies/{slug}")

_LABELS = {
    "receiver": "Receiver",
    "model": "The receiver’s name for the model",
    "name": "Its name in the results",
    "condition": "Stimuli",
    "pretrained_on": "Pretrained on",
    "frames": "Frames of a snippet",
    "parameters": "Further fields of each request",
    "side_by_side": "Requests at once",
    "timeout_s": "Seconds to wait for a reply",
}


@router.get("/ask")
def ask(request: Request, access: Editor) -> Response:
    study, settings = access.study, access.store.settings
    given = {key: text for key in _LABELS if (text := request.query_params.get(key, "").strip())}
    defaults = Manner().model_dump()
    defaults["parameters"] = json.dumps(defaults["parameters"])
    by_length = {each.length_s: each.name for each in reversed(study.definition.conditions)}
    found: dict[str, Any] = {}
    with access.store.read() as session:
        try:
            if "counted" in request.query_params:
                inquiry = _inquiry(given)
                order = inquiry.order(settings)
                plans = plan_asking(session, study=study, order=order)
                found = {"plans": plans, "summary": summary(plans, order.asking)}
                found["inquiry"] = inquiry.model_dump(mode="json")
        except UserError as error:
            found = {"refusal": with_advice(error)}
        return study_page(
            request,
            session,
            access,
            "ask",
            receivers=named_receivers(settings),
            labels=_LABELS,
            given=defaults | given,
            lengths={by_length[n]: stimuli_named(n).capitalize() for n in sorted(by_length)},
            **found,
        )


def _inquiry(given: dict[str, str]) -> Inquiry:
    try:
        parameters = (
            {"parameters": json.loads(given["parameters"])} if "parameters" in given else {}
        )
        return Inquiry.model_validate(given | parameters)
    except ValidationError as error:
        first = error.errors()[0]
        label, cause = _LABELS[str(first["loc"][0])], first["msg"].removeprefix("Value error, ")
        raise UserError(f"“{label}”: {cause}.") from None
    except (ValueError, RecursionError):
        raise UserError(f"“{_LABELS['parameters']}” must be JSON, such as {{}}.") from None
