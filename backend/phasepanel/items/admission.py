"""Leaving short procedures out biases the pool. This measures it and finds settings that do not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from phasepanel.errors import Code, UserError
from phasepanel.items.sampling import Sample, sample
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.sampling import Condition
from phasepanel.timeline import Timeline
from phasepanel_spec.models import lstm

MOST_LEFT_OUT = 0.1
# Spacing and shortest snippet, mildest first. Snippets never overlap.
_STEPS_S = ((20, 10), (15, 10), (10, 5), (5, 5), (3, 3))
_FEWER_ITEMS = (12, 8, 5, 3, 1)
_MOST_TRIED = 200


@dataclass(frozen=True, slots=True)
class Candidate:
    """All that the sampler needs of a procedure."""

    name: str
    timeline: Timeline
    seconds: int

    def sample(self, definition: Definition) -> Sample:
        return sample(self.timeline, name=self.name, seconds=self.seconds, definition=definition)


@dataclass(frozen=True, slots=True)
class Proposal:
    definition: Definition
    admitted: int


class TooManyLeftOutError(UserError):
    """`proposal` holds the study file with the settings that the message proposes."""

    def __init__(self, message: str, proposal: Proposal | None) -> None:
        super().__init__(
            message, Code.OTHER_SETTINGS_PROPOSED if proposal else Code.TOO_MANY_LEFT_OUT
        )
        self.proposal = proposal


def check_admission(
    admitted: Sequence[Candidate],
    left_out: Sequence[Candidate],
    definition: Definition,
    *,
    is_frozen: bool = False,
) -> None:
    """Refuse to leave out too many. Other settings are proposed only while they can change."""
    total = len(admitted) + len(left_out)
    if len(left_out) <= MOST_LEFT_OUT * total:
        return
    lines = [
        f"{len(left_out)} of {total} procedures cannot give {definition.sampling.items} items. "
        "Leaving them out would bias the pool towards long operations.",
        *(
            f"  {title}: {_durations(group)}"
            for title, group in (("In the pool", admitted), ("Left out", left_out))
            if group
        ),
    ]
    if is_frozen:
        raise TooManyLeftOutError("\n".join(lines), None)
    proposal = propose([*admitted, *left_out], definition)
    if proposal and proposal.admitted > len(admitted):
        lines += [
            f"These settings admit {proposal.admitted} of {total}:",
            *_changes(definition, proposal.definition),
        ]
    else:
        proposal = None
        lines.append("No other settings admit more. Check their annotations and time units.")
    raise TooManyLeftOutError("\n".join(lines), proposal)


def propose(candidates: Sequence[Candidate], definition: Definition) -> Proposal | None:
    """The mildest change that admits nearly all the procedures that any change would."""

    def admitted(group: Sequence[Candidate], settings: Definition) -> int:
        return sum(candidate.sample(settings).shortfall is None for candidate in group)

    steps = list(_looser(definition))
    if not steps:
        return None
    tried = candidates[:: math.ceil(len(candidates) / _MOST_TRIED)]
    enough = 0.99 * admitted(tried, steps[-1])
    chosen = next(step for step in steps if admitted(tried, step) >= enough)
    return Proposal(chosen, admitted(candidates, chosen))


def _looser(definition: Definition) -> Iterator[Definition]:
    items = definition.sampling.items
    steps = [(items, *step) for step in _STEPS_S]
    steps += [(fewer, *_STEPS_S[-1]) for fewer in _FEWER_ITEMS if fewer < items]
    shortest_s = min(definition.snippet_lengths_s, default=None)
    for count, spacing_s, length_s in steps:
        sampling = {"items": count, "spacing_s": min(spacing_s, definition.sampling.spacing_s)}
        conditions = tuple(
            _shortened(c, min(length_s, c.length_s)) if c.length_s == shortest_s else c
            for c in definition.conditions
        )
        step = definition.model_copy(
            update={
                "sampling": definition.sampling.model_copy(update=sampling),
                "conditions": conditions,
            }
        )
        if step != definition:
            yield step


def _shortened(condition: Condition, length_s: int) -> Condition:
    """An LSTM that saw as many seconds as readers is shortened with their snippet."""
    is_matched = condition.model == lstm(condition.length_s).name
    model = lstm(length_s).name if is_matched else condition.model
    return condition.model_copy(update={"length_s": length_s, "model": model})


def _durations(group: Sequence[Candidate]) -> str:
    minutes = [candidate.seconds / 60 for candidate in group]
    return (
        f"{len(group)}, median {median(minutes):.1f} minutes "
        f"({min(minutes):.1f} to {max(minutes):.1f})"
    )


def _changes(before: Definition, after: Definition) -> Iterator[str]:
    for key, value in after.sampling:
        if value != getattr(before.sampling, key):
            yield f"  {key} = {value}  (under [sampling])"
    for old, new in zip(before.conditions, after.conditions, strict=True):
        if old != new:
            yield f'  length_s = {new.length_s}  (in the condition "{new.name}")'
        if old.model != new.model:
            yield f'  model = "{new.model}"  (there too, so that it sees what readers see)'
