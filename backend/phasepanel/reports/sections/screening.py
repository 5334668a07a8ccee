"""How the stimuli were screened for faces, rooms and names, and what became of the flags."""

from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.timelines import segment_rows
from phasepanel.items.models import Clearance, FlagKind, FlagState
from phasepanel.reports.content import Block, Table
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
    return [Table("screening", "Screening for faces, rooms and names", STEPS, rows)]


def methods(data: StudyData) -> str:
    """The sentences for the methods paragraph. There are none if nothing was screened."""
    tally, sentences = data.screening, []
    if detected := _detected(data):
        sentences.append(
            f"The stimuli of {detected} items were screened automatically for scenes from outside "
            "the body and for text."
        )
        outcomes = {
            f"found fine{f' ({tally.in_bulk} of them all at once)' * bool(tally.in_bulk)}": (
                FlagState.FINE
            ),
            "masked": FlagState.MASKED,
            "left out": FlagState.LEFT_OUT,
            "still open": FlagState.OPEN,
        }
        counts = [f"{n} {what}" for what, state in outcomes.items() if (n := tally.count(state))]
        total = tally.flags.total()
        raised = f"That raised {total} flag{'s' * (total != 1)}: {', '.join(counts)}."
        sentences.append(raised if total else "That raised no flag.")
    if by_eye := tally.items[Clearance.SIGNED_OFF]:
        sentences.append(
            f"The stimuli of {by_eye} items were checked for faces, rooms and names by eye alone."
        )
    if sentences and (unscreened := tally.items[Clearance.UNSCREENED]):
        sentences.append(f"Items not screened: {unscreened}.")
    if stretches := _stretches(data):
        sentences.append(f"Stretches of video that researchers left out: {stretches}.")
    return " ".join(sentences)


def _stretches(data: StudyData) -> int:
    return sum(row.excluded and row.label == LEFT_OUT for row in segment_rows(data.scope))


def _detected(data: StudyData) -> int:
    return data.screening.items[Clearance.SCREENED] + data.screening.items[Clearance.FLAGGED]


def _of_kind(data: StudyData, kind: FlagKind) -> int:
    return sum(n for (own, _), n in data.screening.flags.items() if own == kind)
