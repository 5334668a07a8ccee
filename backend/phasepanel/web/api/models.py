"""Which models stand against the readers of each condition."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from phasepanel.actions.choosing import ModelChoice, choose_models
from phasepanel.analysis.model_list import ModelRow, Part, model_rows
from phasepanel.studies.definition.base import Key, Name, Section
from phasepanel.web.access import Editor, Viewer

router = APIRouter(prefix="/studies/{slug}/models", tags=["Runs"])


class Chosen(Section):
    model: Name = Field(description="A model's name, HEAD@TRUNK, or a run's id.")
    conditions: dict[Key, Part] = Field(
        default_factory=dict, description="A condition that is left out keeps its part."
    )
    name: Name | None = Field(default=None, description="Your own name for it from now on.")


class Choices(Section):
    models: Annotated[list[Chosen], Field(max_length=100)]


@router.get("")
def list_models(access: Viewer) -> list[ModelRow]:
    """Every model that the plan names or that has a complete run, with its part by condition."""
    with access.store.read() as session:
        return model_rows(session, study=access.study)


@router.patch("", status_code=204)
def change_models(given: Choices, access: Editor, based_on: str = "") -> None:
    """Make models primary, secondary or off. A model needs no run yet.

    Once the study is live, other primary models make its results exploratory. With `based_on`, the
    study's `definition_hash`, someone else's edit is never overwritten.
    """
    choices = [ModelChoice(each.model, each.conditions, each.name) for each in given.models]
    choose_models(access.caller, choices, based_on=based_on)
