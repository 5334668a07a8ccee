"""How models were asked: the methods, what came of their replies, and the prompts as sent."""

import json
from collections.abc import Sequence

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Row, Table, Text, count
from phasepanel.reports.phrases import date
from phasepanel.reports.prose import Prose, joined, say
from phasepanel.runs.asking.plans import stimuli_named
from phasepanel.runs.asking.replies import served_models, verdicts
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.models import Origin, Run, Verdict
from phasepanel.runs.service import get_run

_FOR_ALL = (
    "Each request held one stimulus as participants got it, masks included, and one prompt with "
    "the participants' descriptions and options. Requests were independent and in random order, "
    "and held no example, reference, time or identifier. A reply counted as an answer only if the "
    "whole of it was one option; abstentions and all other replies counted as wrong. Requests "
    "that got no reply were repeated, and none that had one was."
)
_VERDICTS = {
    Verdict.ANSWERED: "Answers",
    Verdict.ABSTAINED: "Abstentions",
    Verdict.UNUSABLE: "Unusable",
    Verdict.CUT_OFF: "Cut off",
}


def blocks(data: StudyData) -> list[Block]:
    session = data.scope.session
    rows = [row for row in data.runs if row.origin == Origin.ASKED]
    if not (asked := [(row, get_run(session, public_id=row.id)) for row in rows]):
        return []
    told = [_how(data, row, run) for row, run in asked]
    return [
        Text("asking_methods", "How models were asked", [joined([*told, _FOR_ALL])]),
        Table(
            "asked_replies",
            "Replies of the models that were asked",
            [Field("Model", "model"), *(Field(v, k.value, count) for k, v in _VERDICTS.items())],
            [_counts(data, row, run) for row, run in asked],
            note="A reply is to one prompt about one item. All but the answers count as wrong. An "
            "unusable reply is not exactly one option, and the server ended those cut off.",
        ),
        _prompts(asked),
    ]


def _counts(data: StudyData, row: RunRow, run: Run) -> Row:
    counts = verdicts(data.scope.session, run=run)
    return {"model": row.title, "run_id": row.id} | {k.value: counts[k] for k in _VERDICTS}


def _how(data: StudyData, row: RunRow, run: Run) -> Prose:
    asking, length_s = Asking.of(run), run.asked_length_s or 0
    served = [name for name in served_models(data.scope.session, run=run) if name != asking.model]
    parameters = ", ".join(f"{key} {json.dumps(value)}" for key, value in asking.parameters.items())
    template = "{title} was {model}{alias}, sent {shown} through an OpenAI-compatible server, with "
    template += "{parameters}."
    if asking.url is None:
        template = "{title} was the Python function {model}, given {shown}."
    frames = say(" as up to {n} evenly spaced frames ending on the item's still", n=asking.frames)
    assert run.completed_at
    return say(
        template + " The last reply came by {day}.",
        title=row.title,
        model=asking.model,
        alias=f" (reported by the server as {' and '.join(served)})" * bool(served),
        shown=f"the {stimuli_named(length_s)}" + frames * bool(length_s),
        parameters=parameters or "its default settings",
        day=date(run.completed_at),
    )


def _prompts(asked: Sequence[tuple[RunRow, Run]]) -> Table:
    models: dict[tuple[str, str], list[str]] = {}
    for row, run in asked:
        for prompt, text in run.settings["wording"].items():
            models.setdefault((prompt, text), []).append(row.title)
    on_one_line = {text: " / ".join(filter(None, text.splitlines())) for _, text in models}
    return Table(
        "asked_prompts",
        "Prompts as they were sent",
        [
            Field("Model", "models", prose=True),
            Field("Prompt", "prompt"),
            Field("Text after the pictures", "text", prose=True, names=on_one_line),
        ],
        [
            {"models": "; ".join(titles), "prompt": prompt, "text": text}
            for (prompt, text), titles in models.items()
        ],
        note="A slash stands for a line break. The table's CSV file has the exact text.",
    )
