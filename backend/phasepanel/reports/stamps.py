"""Which of a report's labels go on which of its tables and figures."""

from collections.abc import Iterable

from phasepanel.analysis.notices import Notice

# How the names start of the blocks that rest on no participant's answer.
_WITHOUT_PARTICIPANTS = (
    "calibration_model",
    "figure_calibration_models",
    "figure_confusion_models",
    "figure_models_between",
    "figure_timelines",
    "models_between",
    "phase_descriptions",
    "table1_phase_durations",
    "table4_models",
    "tableS7_models_per_video",
)


def has_participants(name: str) -> bool:
    """Whether the block of this name rests on what participants did."""
    return not (name.startswith(_WITHOUT_PARTICIPANTS) or name == "figure_training_data")


def stamp(notices: Iterable[Notice], *, participants: bool = True) -> str:
    """The notices in short. Those on participants are left off where there are none."""
    return " · ".join(each.stamp for each in notices if participants or not each.on_participants)
