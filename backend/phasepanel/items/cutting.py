"""Cutting a procedure's stimuli, and drawing again where the picture is flat or black."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from phasepanel.db.base import random_id
from phasepanel.items.rejections import pick_showing, replacement
from phasepanel.items.sampling import Pick, Sample, sample
from phasepanel.studies.definition.document import Definition
from phasepanel.timeline import Span, Timeline
from phasepanel.video.cut import cut
from phasepanel.video.quality import Quality, unusable_stretch
from phasepanel.video.recording import Recording

# Beyond one for each item. A recording that is blank all over could otherwise take hours.
_MOST_UNUSABLE = 20


@dataclass(frozen=True, slots=True)
class Order:
    """All that cutting needs to know of one procedure, as plain values that can be compared."""

    name: str
    timeline: Timeline
    recording: Recording
    definition: Definition
    # None if it has not been sampled yet.
    drawn: Sample | None
    # Picks whose files exist.
    finished: Collection[Pick]
    # Seconds that this draw has given up already.
    avoided: Collection[int]
    # Rejected seconds that this draw has yet to take account of, in the order of their rejection.
    rejected: Sequence[int]
    # Its items were listed, shown or withdrawn, so they stay whatever their picture.
    is_fixed: bool


@dataclass(frozen=True, slots=True)
class Cut:
    """An item's files by length in seconds (0 is the still), and the quality of its still."""

    files: dict[int, Path]
    quality: Quality


@dataclass(slots=True)
class Outcome:
    """The picks that stand in the end, their files, and those given up on the way."""

    drawn: Sample
    cuts: dict[Pick, Cut] = field(default_factory=dict)
    unusable: dict[Pick, Quality] = field(default_factory=dict)
    redrawn: list[Pick] = field(default_factory=list)


def carry_out(order: Order, folder: Path, progress: Callable[[float], None]) -> Outcome:
    """Draw what is missing and cut it into `folder`.

    Rejections are replayed last, as researchers made them, so the same restrictions give the same
    items again. A pick that one of them will replace is never cut.
    """
    definition, timeline = order.definition, order.timeline
    outcome = Outcome(order.drawn or _draw(order, timeline, keep=()))
    while True:
        picks = outcome.drawn.picks
        todo = [pick for pick in picks if pick not in order.finished and pick not in outcome.cuts]
        doomed = {pick_showing(second, picks, definition) for second in order.rejected}
        pick = next((pick for pick in todo if pick not in doomed), None)
        if pick is None and not order.rejected:
            break
        if pick is None:
            order = _replay_rejection(order, timeline, outcome)
            continue
        progress(1 - len(todo) / len(picks))
        # Random names: a file's name says nothing of its second or of its partner.
        snippets = {n: folder / f"{random_id()}.mp4" for n in definition.snippet_lengths_s}
        still = folder / f"{random_id()}.jpg"
        qualities = cut(order.recording, pick.second, still=still, snippets=snippets)
        seen = {second for second, quality in qualities.items() if quality.unusable}
        # A single blank second within a snippet is a flash, or the lens touching tissue.
        blank = [at for at in seen if at == pick.second or at + 1 in seen or at - 1 in seen]
        if order.is_fixed or not blank:
            outcome.cuts[pick] = Cut({0: still, **snippets}, qualities[pick.second])
            continue
        outcome.unusable[pick] = qualities[pick.second]
        if len(outcome.unusable) >= _MOST_UNUSABLE + definition.sampling.items:
            outcome.drawn = Sample((), f"{len(outcome.unusable)} draws had a flat or black picture")
            break
        timeline = replace(timeline, excluded=(*timeline.excluded, _censored(order, blank)))
        keep = [other for other in outcome.drawn.picks if other != pick]
        outcome.drawn = _draw(order, timeline, keep=keep)
    return outcome


def _replay_rejection(order: Order, timeline: Timeline, outcome: Outcome) -> Order:
    """Replace the pick that shows the first rejected second. Returns what is left of the order."""
    second, *later = order.rejected
    order = replace(order, avoided={*order.avoided, second}, rejected=later)
    picks = outcome.drawn.picks
    if gone := pick_showing(second, picks, order.definition):
        outcome.redrawn.append(gone)
        order = replace(order, avoided={*order.avoided, gone.second})
        new = replacement(
            gone,
            picks,
            avoid={*order.avoided, *(pick.second for pick in outcome.unusable)},
            timeline=order.timeline,
            name=order.name,
            seconds=order.recording.seconds,
            definition=order.definition,
        )
        keep = [pick for pick in picks if pick != gone]
        outcome.drawn = (
            replace(outcome.drawn, picks=tuple(sorted([*keep, new])))
            if new
            else _draw(order, timeline, keep=keep)
        )
    return order


def _censored(order: Order, blank: Sequence[int]) -> Span:
    """The whole blank stretch, so that a long one costs one redraw and not one per second."""
    # No snippet fits between two blank seconds that are a snippet's length apart.
    step_s = max(order.definition.snippet_lengths_s, default=1)
    first, last = unusable_stretch(order.recording, max(blank), step_s=step_s)
    return Span("flat or black", min(first, *blank), last + 1)


def _draw(order: Order, timeline: Timeline, *, keep: Sequence[Pick]) -> Sample:
    drawn = sample(
        timeline,
        name=order.name,
        seconds=order.recording.seconds,
        definition=order.definition,
        keep=keep,
        avoid=order.avoided,
    )
    if drawn.shortfall is None:
        return drawn
    if keep:  # They may be what leaves no room.
        return _draw(order, timeline, keep=())
    blanks = ", leaving out flat or black pictures" if timeline != order.timeline else ""
    wanted = order.definition.design.practice_items > 0
    return Sample(drawn.picks if wanted else (), drawn.shortfall + blanks)
