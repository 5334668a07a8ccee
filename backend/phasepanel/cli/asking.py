"""The command that asks a model the questions that readers get."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phasepanel.cli.common import Slug, caller, reading, say, store
from phasepanel.cli.runs import print_runs
from phasepanel.errors import UserError

if TYPE_CHECKING:
    from phasepanel.runs.asking.replying import Model
    from phasepanel.runs.asking.settings import Asking
    from phasepanel.runs.models import Run


def ask(
    slug: Slug,
    name: Annotated[str, typer.Option(help="What results call this model.")],
    url: Annotated[
        str | None,
        typer.Option(
            help="The base of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1. "
            "Another machine must be named in PHASEPANEL_RECEIVERS."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="The server's name for the model.")] = None,
    python: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION",
            help="Instead of a server, a function of the pictures, the prompt and the options.",
        ),
    ] = None,
    condition: Annotated[
        str | None, typer.Option(help="Only this condition's stimuli. Default: every length.")
    ] = None,
    pretrained_on: Annotated[
        str | None, typer.Option(help="The data that the model has seen, for the report.")
    ] = None,
    frames: Annotated[int | None, typer.Option(help="Frames of a snippet. Default: 8.")] = None,
    parameters: Annotated[
        str | None,
        typer.Option(
            metavar="JSON",
            help='Further fields of each request. Default: {"temperature": 0, "max_tokens": 300}.',
        ),
    ] = None,
    side_by_side: Annotated[
        int | None, typer.Option(help="Requests at once. Default: 4, or 1 for a function.")
    ] = None,
    timeout_s: Annotated[
        float | None, typer.Option(help="How long a server may take to reply. Default: 120.")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only count the requests, and print the prompts.")
    ] = False,
) -> None:
    """Give a model the very stimuli and wording that readers get, and store its replies.

    Run it again to resume: nothing that has a reply is asked again.
    """
    from phasepanel.actions.asking import order_runs
    from phasepanel.runs.asking.plans import Order, plan_asking, summary

    if not (python and not (url or model or parameters)) and not (url and model and not python):
        raise UserError("Give --url with --model and perhaps --parameters, or else --python.")
    given = {"frames": frames, "side_by_side": side_by_side, "timeout_s": timeout_s}
    manner = {key: value for key, value in given.items() if value is not None}
    asking, connect = (
        _function(python, manner) if python else _server(url or "", model or "", parameters, manner)
    )
    order = Order(name, asking, condition, pretrained_on)
    with reading(slug) as (session, study):
        plans = plan_asking(session, study=study, order=order)
    if estimate:
        typer.echo(summary(plans, asking))
        for plan in plans:
            for key, wording in plan.needs.wordings.items():
                typer.echo(f"\n--- {key}, on {plan.stimuli} ---\n{wording.text}")
        return
    say(summary(plans, asking))
    asked = order_runs(caller(slug), order)
    failures = []
    for plan, run in zip(plans, asked, strict=True):
        try:
            _ask(slug, run, asking, connect())
        except UserError as error:
            # Items that screening holds back end every length's job, but stop none of the others.
            if not plan.needs.held_back:
                raise
            failures.append(error)
    print_runs(slug, only={run.id for run in asked})
    if failures:
        raise failures[0]


def _server(
    url: str, model: str, parameters: str | None, manner: dict[str, Any]
) -> "tuple[Asking, Callable[[], Model]]":
    import json

    from phasepanel.runs.asking.receivers import receiver_at
    from phasepanel.runs.asking.server import served_model

    receiver = receiver_at(store().settings, url)
    try:
        manner |= {"parameters": json.loads(parameters)} if parameters else {}
    except ValueError as error:
        raise UserError(f"--parameters is not JSON: {error}.") from None
    asking = _checked(model=model, url=receiver.url, receiver=receiver.name, **manner)
    return asking, lambda: served_model(receiver, asking)


def _function(name: str, manner: dict[str, Any]) -> "tuple[Asking, Callable[[], Model]]":
    from phasepanel.runs.asking.function import function_model, load_function

    asking = _checked(model=name, parameters={}, **{"side_by_side": 1} | manner)
    function = load_function(name)
    return asking, lambda: function_model(function)


def _checked(**values: Any) -> "Asking":
    from pydantic import ValidationError

    from phasepanel.runs.asking.settings import Asking

    try:
        return Asking(**values)
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        raise UserError(f"--{option}: {first['msg'].removeprefix('Value error, ')}.") from None


def _ask(slug: str, run: "Run", asking: "Asking", model: "Model") -> None:
    """Do the run's job in this process, and show its progress."""
    from functools import partial
    from threading import Thread

    from phasepanel.actions.asking import ask_here
    from phasepanel.cli.progress import wait
    from phasepanel.runs.asking.job import ask_model
    from phasepanel.worker.execute import execute

    attempt = ask_here(caller(slug), run)
    handler = partial(ask_model, run=run, asking=asking, model=model)
    working = Thread(target=execute, args=[attempt, handler], daemon=True)
    working.start()
    try:
        wait([attempt.job_id])
    finally:
        attempt.stopped.set()
        working.join()
