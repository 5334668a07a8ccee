"""How the stimuli were screened for faces, rooms and names, and what became of the flags."""

from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.timelines import segment_rows
from phasepanel.items.models import Clearance, FlagKind, FlagState
from phasepanel.reports.content import Block, Table
from phasepanel.reports.prose import Prose, See, joined, say
from phasepanel.reports.sections.flow import STEPS
from phasepanel.timeline import LEFT_OUT


def blocks(data: StudyData) -> list[Block]:
    tally = data.screening
    if not _detected(data) + tally.items[Clearance.SIGNED_OFF]:
        return []
    steps = {
        "Items screened automatically": _detected(data),
        "Items signed off by eye instead": tally.items[Clearance.SIGNED_OFF],
        "Items not screened": tally.items[Clearance.UNSCREENED],
        "Flags for an unusual scene": _of_kind(data, FlagKind.SCENE),
        "Flags for text": _of_kind(data, FlagKind.TEXT),
        "Flags found fine": tally.count(FlagState.FINE),
        "Flags found fine, all at once": tally.in_bulk,
        "Flags masked": tally.count(FlagState.MASKED),
        "Flags whose stretch was left out": tally.count(FlagState.LEFT_OUT),
        "Flags still open": tally.count(FlagState.OPEN),
        "Stretches left out, for a flag or otherwise": _stretches(data),
    }
    rows = [{"step": step, "n": n} for step, n in steps.items()]
    title = "Screening for faces, rooms and names"
    # With a single count, the methods have said it all.
    is_stub = sum(map(bool, steps.values())) < 2
    return [Table("screening", title, STEPS, rows, file_only=is_stub, prints=lambda row: row["n"])]


def methods(data: StudyData) -> Prose:
    """The sentences for the methods. There are none if nothing was screened or left out."""
    tally, detected = data.screening, _detected(data)
    by_eye, unscreened = (tally.items[c] for c in (Clearance.SIGNED_OFF, Clearance.UNSCREENED))
    in_bulk = say(" ({n} of them all at once)", n=tally.in_bulk) * bool(tally.in_bulk)
    outcomes = {
        FlagState.FINE: "found fine" + in_bulk,
        FlagState.MASKED: say("masked"),
        FlagState.LEFT_OUT: say("left out"),
        FlagState.OPEN: say("still open"),
    }
    counts = [say("{n} {what}", n=n, what=w) for s, w in outcomes.items() if (n := tally.count(s))]
    flags = tally.flags.total()
    raised = f"{{flags}} flag{'s' * (flags != 1)}: {{outcomes}}" if flags else "no flag"
    templates = [
        "The stimuli of {detected} items were screened automatically for scenes from outside the "
        f"body and for text{{see}}. That raised {raised}." * bool(detected),
        "The stimuli of {by_eye} items were checked for faces, rooms and names by eye alone."
        * bool(by_eye),
        "Items not screened: {unscreened}." * bool(unscreened and detected + by_eye),
        "Stretches of video that researchers left out: {stretches}." * bool(n := _stretches(data)),
    ]
    return say(
        " ".join(filter(None, templates)),
        detected=detected,
        see=See("screening"),
        flags=flags,
        outcomes=joined(counts, ", "),
        by_eye=by_eye,
        unscreened=unscreened,
        stretches=n,
    )


def _stretches(data: StudyData) -> int:
    return sum(row.excluded and row.label == LEFT_OUT for row in segment_rows(data.scope))


def _detected(data: StudyData) -> int:
    return data.screening.items[Clearance.SCREENED] + data.screening.items[Clearance.FLAGGED]


def _of_kind(data: StudyData, kind: FlagKind) -> int:
    return sum(n for (own, _), n in data.screening.flags.items() if own == kind)
