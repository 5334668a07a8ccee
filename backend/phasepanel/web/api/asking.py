"""Asking a model at one of the installation's receivers."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from phasepanel.actions.asking import ask_in_background
from phasepanel.runs.asking.plans import Order, plan_asking, summary
from phasepanel.runs.asking.receivers import named_receivers, receiver_named
from phasepanel.runs.asking.settings import Asking, Manner
from phasepanel.settings import Settings
from phasepanel.web.access import Editor
from phasepanel.web.api.shapes import JobRow, Label, Shape

router = APIRouter(prefix="/studies/{slug}", tags=["Runs"])


class ReceiverRow(Shape):
    name: str
    url: str


class Inquiry(Manner):
    model_config = ConfigDict(extra="forbid")

    name: Label = Field(description="What results call this model.")
    receiver: Label = Field(description="The name of one of the installation's receivers.")
    model: Label = Field(description="The receiver's name for the model.")
    condition: Label | None = Field(default=None, description="By default, every length.")
    pretrained_on: Label | None = Field(default=None, description="The data that it has seen.")

    def order(self, settings: Settings) -> Order:
        fields = self.model_dump(include=set(Asking.model_fields))
        asking = Asking(url=receiver_named(settings, self.receiver).url, **fields)
        return Order(self.name, asking, self.condition, self.pretrained_on)


class LengthEstimate(BaseModel):
    length_s: int
    requests: int
    # The text of each prompt as it is sent, by its key.
    prompts: dict[str, str]


class Estimate(BaseModel):
    summary: str
    requests: int
    lengths: list[LengthEstimate]


@router.get("/receivers")
def list_receivers(access: Editor) -> list[ReceiverRow]:
    """The servers to which the installation's owner lets pictures go."""
    return [*map(ReceiverRow.of, named_receivers(access.store.settings).values())]


@router.post("/asking/estimate")
def estimate_asking(given: Inquiry, access: Editor) -> Estimate:
    """How many requests asking would make, and with which prompts. Nothing is sent."""
    order = given.order(access.store.settings)
    with access.store.read() as session:
        plans = plan_asking(session, study=access.study, order=order)
    lengths = [
        LengthEstimate(
            length_s=plan.length_s,
            requests=plan.requests,
            prompts={key: one.text for key, one in plan.needs.wordings.items()},
        )
        for plan in plans
    ]
    requests = sum(plan.requests for plan in plans)
    return Estimate(summary=summary(plans, order.asking), requests=requests, lengths=lengths)


@router.post("/asking", status_code=202)
def ask(given: Inquiry, access: Editor) -> list[JobRow]:
    """Send the screened stimuli to a receiver, for one run per length. Asking again resumes."""
    return [*map(JobRow.of, ask_in_background(access.caller, given.order(access.store.settings)))]
