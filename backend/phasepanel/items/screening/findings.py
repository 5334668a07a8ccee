"""Turning what the detectors found in an item's stimuli into flags on its procedure."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from fractions import Fraction

from phasepanel.items.models import Flag, FlagKind, FlagState
from phasepanel.items.screening.pictures import Picture, around, covers, likeness
from phasepanel.video.recording import Rect
from phasepanel_spec.screening import Finding

# The review page shows this much more than a flag's stretch and rectangle. So a decision holds
# although a new cut makes the detectors' answer waver a little.
SHOWN_BEYOND_S = 1.0
SHOWN_BEYOND = 0.02
# The crop is rounded to whole pixels, so a stimulus shows a little more than its fractions say.
_CROP_MARGIN = 0.004


def flag_for(
    finding: Finding, picture: Picture, *, second: int, length_s: int, fps: Fraction | None
) -> Flag:
    """A finding in the stimulus of this length, which has no `fps` if it is the still."""

    def in_procedure(time_s: float) -> float:
        if fps is None:
            return second
        frames_back = round(length_s * fps) - 1 - round(time_s * fps)
        # A millisecond into the frame, so that rounding cannot name the one before it.
        return min(second, round(float(second - frames_back / fps) + 0.001, 3))

    rectangle = None
    if finding.rectangle:
        found = picture.before_crop(Rect(**dict(finding.rectangle)))
        rectangle = list(astuple(around([found], margin=_CROP_MARGIN)))
    return Flag(
        second=second,
        view=picture.view,
        masks=picture.masks,
        kind=FlagKind(finding.kind),
        start_s=in_procedure(finding.start_s),
        end_s=in_procedure(finding.end_s),
        frame_s=in_procedure(finding.frame_s),
        score=finding.score,
        rectangle=rectangle,
        state=FlagState.OPEN,
    )


def news(found: Iterable[Sequence[Flag]], known: Sequence[Flag], picture: Picture) -> list[Flag]:
    """One flag for each thing that was found in an item and that none of its `known` ones covers.

    `found` has the flags of each stimulus, longest first. The still is the snippet's last frame, so
    most things are found more than once. Two flags in one stimulus are two things.
    """
    merged: list[Flag] = []
    for flags in found:
        in_longer = merged.copy()
        for flag in flags:
            if same := next((one for one in in_longer if _is_same_thing(one, flag)), None):
                in_longer.remove(same)
                _extend(same, flag)
            else:
                merged.append(flag)
    # A flag that was masked covers nothing: what is found there again has outlasted the mask.
    standing = [
        one
        for one in known
        if one.state in (FlagState.OPEN, FlagState.FINE)
        and picture.shows_no_more_than(one.view, one.masks)
    ]
    return [flag for flag in merged if not any(_covers(one, flag) for one in standing)]


def _is_same_thing(longer: Flag, shorter: Flag) -> bool:
    """Of a flag in a longer stimulus and one in a shorter."""
    if longer.kind != shorter.kind or not longer.start_s <= shorter.frame_s <= longer.end_s:
        return False
    if not (longer.rectangle and shorter.rectangle):
        return True
    one, other = Rect(*longer.rectangle), Rect(*shorter.rectangle)
    return likeness(one, other) >= 0.5 or covers(one, other)


def _extend(flag: Flag, other: Flag) -> None:
    flag.start_s, flag.end_s = min(flag.start_s, other.start_s), max(flag.end_s, other.end_s)
    if flag.rectangle and other.rectangle:
        flag.rectangle = list(astuple(around([Rect(*flag.rectangle), Rect(*other.rectangle)])))


def _covers(known: Flag, new: Flag) -> bool:
    return (
        (known.kind, known.second) == (new.kind, new.second)
        and known.start_s - SHOWN_BEYOND_S <= new.start_s
        and new.end_s <= known.end_s + SHOWN_BEYOND_S
        and (
            not (known.rectangle and new.rectangle)
            or covers(Rect(*known.rectangle), Rect(*new.rectangle), slack=SHOWN_BEYOND)
        )
    )
