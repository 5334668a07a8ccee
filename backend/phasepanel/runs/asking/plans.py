"""What asking a model would take, and the runs that are to hold its replies."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasepanel.errors import Code, UserError
from phasepanel.runs.asking.needs import Needs, needs_of
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.asking.storing import note_wording
from phasepanel.runs.external import own_name
from phasepanel.runs.labels import checked_text
from phasepanel.runs.models import EXTERNAL, Reply, Run
from phasepanel.studies.models import Study


@dataclass(frozen=True)
class Order:
    """What a researcher asks for. Without `condition`, it is every length that readers get."""

    name: str
    asking: Asking
    condition: str | None = None
    pretrained_on: str | None = None


@dataclass(frozen=True)
class Plan:
    """One length's share of an order. `run` is the run that it goes on with, if there is one."""

    length_s: int
    run: Run | None
    needs: Needs
    # The most pictures in one request.
    frames: int

    @property
    def requests(self) -> int:
        return len(self.needs.sendable)

    @property
    def kept(self) -> int:
        """The replies that the run has already, and that still hold."""
        return self.needs.total - len(self.needs.lacking)

    @property
    def stimuli(self) -> str:
        return stimuli_named(self.length_s)


def stimuli_named(length_s: int) -> str:
    return f"snippets of {length_s} s" if length_s else "stills"


def plan_asking(session: Session, *, study: Study, order: Order) -> list[Plan]:
    """A plan for each length, shortest first. Raises if the order cannot be carried out."""
    namesakes = _namesakes(session, study, own_name(order.name), order.asking)
    plans = []
    for length_s in _lengths_s(study, order.condition):
        run = namesakes.get(length_s)
        needs = needs_of(
            session,
            study=study,
            length_s=length_s,
            asking=order.asking,
            run_id=run.id if run else None,
        )
        if run and needs.lacking:
            require_not_fixed(study, run)
        plans.append(Plan(length_s, run, needs, order.asking.decisive(length_s)["frames"]))
    if not plans[0].needs.wordings:
        raise UserError("The study has no phase, choice, yes or no, or scale to ask a model about.")
    if not plans[0].needs.total:
        raise UserError("The study has no items yet. Prepare it first.")
    if (held_back := _held_back(plans)) and not any(plan.requests for plan in plans):
        raise UserError(held_back_sentence(held_back), Code.NOT_SCREENED, slug=study.slug)
    return plans


def summary(plans: Sequence[Plan], asking: Asking) -> str:
    """How many requests the plans make, and to whom."""
    requests = sum(plan.requests for plan in plans)
    if not requests:
        return "Every item has its reply already, so no request is made."
    pictures, kept = sum(p.requests * p.frames for p in plans), sum(p.kept for p in plans)
    shares = " and ".join(f"{p.requests:,} on {p.stimuli}" for p in plans if p.requests)
    sentences = [
        f"This makes {requests:,} request{'s' * (requests != 1)} to {asking.destination}: "
        f"{shares}, with {pictures:,} picture{'s' * (pictures != 1)} in all.",
        f"Replies that are kept from before: {kept:,}." * bool(kept),
        held_back_sentence(_held_back(plans)) * bool(_held_back(plans)),
    ]
    return " ".join(filter(None, sentences))


def held_back_sentence(items: int) -> str:
    those = "1 item is" if items == 1 else f"{items:,} items are"
    return (
        f"{those} not cut, not screened or flagged. No model is sent those, and a run is not "
        "complete without them."
    )


def require_not_fixed(study: Study, run: Run) -> None:
    """Refuse to change a run whose answers an open study shows to its readers."""
    if run.public_id in (study.suggesting_runs or {}).values():
        raise UserError(
            f"Readers are shown the answers of {run.model}, so those stay as they are. Ask under "
            "another name."
        )


def run_of_plan(session: Session, *, study: Study, order: Order, plan: Plan) -> Run:
    """Add the plan's run, or give its run the order's settings. The study is locked."""
    run = plan.run or Run(
        study_id=study.id,
        model=own_name(order.name),
        recipe=EXTERNAL,
        fraction=1,
        asked_length_s=plan.length_s,
        settings={"per": "item"},
    )
    asking = order.asking
    run.settings = run.settings | {"trunk": asking.model, "asking": asking.model_dump(mode="json")}
    if plan.run is None:
        note_wording(study, run, plan.needs)
    session.add(run)
    session.flush()
    # The runs of one name are one model, and so have seen the same.
    own = session.scalars(select(Run).filter_by(study_id=study.id, model=run.model)).all()
    given = order.pretrained_on and checked_text(order.pretrained_on, "what it was pretrained on")
    seen = given or next(filter(None, (each.pretrained_on for each in own)), None)
    for each in own:
        each.pretrained_on = seen
    return run


def _held_back(plans: Sequence[Plan]) -> int:
    return max(plan.needs.held_back for plan in plans)


def _lengths_s(study: Study, condition: str | None) -> Sequence[int]:
    definition = study.definition
    if condition is None:
        return definition.lengths_s
    if (length_s := definition.length_of(condition)) is None:
        names = ", ".join(each.name for each in definition.conditions)
        raise UserError(f"The study has no condition {condition!r}. Choose from {names}.")
    return [length_s]


def _namesakes(session: Session, study: Study, name: str, asking: Asking) -> dict[int, Run]:
    """The runs of this name, by length. One name never covers the replies of two models."""
    found = {}
    for run in session.scalars(select(Run).filter_by(study_id=study.id, model=name)).all():
        if run.asked_length_s is None:
            raise UserError(f"An imported run is called {name}. Choose another name.")
        found[run.asked_length_s] = run
        then, now = (one.decisive(run.asked_length_s) for one in (Asking.of(run), asking))
        other = [f"{key} {then[key]}" for key in then if then[key] != now[key]]
        if other and session.scalar(select(exists().where(Reply.run_id == run.id))):
            raise UserError(
                f"{name} has replies that were asked for with {' and '.join(other)}. Ask in the "
                f"same way to go on, choose another name, or delete the run {run.public_id}."
            )
    return found
