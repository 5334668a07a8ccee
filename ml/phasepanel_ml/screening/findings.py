"""From the scores of an item's samples to the findings in each of its files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from phasepanel_ml.screening.dino import Floats
from phasepanel_ml.screening.looks import Look
from phasepanel_ml.screening.views import BLANK
from phasepanel_spec.screening import Finding, Rectangle, StimulusFile


class _Trace(NamedTuple):
    """The scenes of an item, or one piece of its text."""

    kind: Literal["scene", "text"]
    # For each sample. 0 is nothing to flag.
    scores: Floats
    rectangle: Rectangle | None = None

    def finding(self, start_s: float, end_s: float, frame_s: float, score: float) -> Finding:
        return Finding(
            kind=self.kind,
            start_s=round(start_s, 3),
            end_s=round(end_s, 3),
            frame_s=round(frame_s, 3),
            score=round(float(score), 3),
            rectangle=self.rectangle,
        )


def findings_of(
    files: Sequence[StimulusFile], look: Look, view_scores: Floats
) -> dict[str, list[Finding]]:
    """The findings in each judged file of an item, by its key."""
    scenes = np.array([0 if view == BLANK else view_scores[view] for view in look.views])
    traces = [_Trace("scene", scenes)]
    for (left, top, right, bottom), scores in zip(look.text_boxes, look.text_scores, strict=True):
        rectangle = Rectangle(x=left, y=top, width=right - left, height=bottom - top)
        traces.append(_Trace("text", scores, rectangle))

    findings = {}
    stills = iter(range(len(look.times_s), len(look.views)))
    for file, end_s in zip(files, look.ends_s, strict=True):
        if file.kind == "still":
            sample = next(stills)
            found = [t.finding(0, 0, 0, t.scores[sample]) for t in traces if t.scores[sample]]
        else:
            times_s = (look.times_s - look.times_s[-1] + end_s).tolist()
            found = [finding for trace in traces for finding in _in_snippet(trace, times_s)]
        if file.judged:
            findings[file.key] = found
    return findings


def _in_snippet(trace: _Trace, times_s: list[float]) -> Iterator[Finding]:
    """`times_s` has the samples on this snippet's clock, so those before its start are negative.

    A finding reaches to the clean samples on both sides, since the frames between went unseen.
    """
    flagged = trace.scores[: len(times_s)] > 0
    runs = [list(run) for is_on, run in groupby(range(len(flagged)), flagged.__getitem__) if is_on]
    if trace.kind == "text" and runs:  # One piece of text is one finding, however it flickers.
        runs = [[sample for run in runs for sample in run]]
    for run in runs:
        start_s = max(0, times_s[run[0] - 1]) if run[0] else 0
        end_s = times_s[min(run[-1] + 1, len(times_s) - 1)]
        within = [sample for sample in run if times_s[sample] > -1e-6]
        if within or end_s > 1e-6:
            best = max(within or run[-1:], key=trace.scores.__getitem__)
            yield trace.finding(start_s, max(0, end_s), max(0, times_s[best]), trace.scores[best])
