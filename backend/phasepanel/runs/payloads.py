"""The kinds of job that make and use runs. A `recording` here is the key of its pictures."""

from phasepanel.jobs.models import Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.runs.settings import RunSettings, RunTrunk


class FramesJob(Payload):
    """Decode one procedure into the frame cache."""

    kind = "frames"
    queue = Queue.MEDIA

    procedure_id: int
    recording: str
    image_size: int


class AllFramesJob(Payload):
    """Does nothing but wait for many `FramesJob`s, so that a fold has only one job to wait for."""

    kind = "all_frames"
    queue = Queue.MEDIA

    # A digest of the ids of those jobs.
    jobs: str


class FeaturesJob(Payload):
    """Pass some recordings' frames through a frozen trunk, into the feature cache."""

    kind = "features"
    queue = Queue.ML

    recordings: tuple[str, ...]
    trunk: RunTrunk


class FoldJob(Payload):
    """Train one fold of the run with this public id."""

    kind = "fold"
    queue = Queue.ML

    run: str
    fold: int


class ActivationJob(Payload):
    """Draw where one fold of the run with this public id looked in one frame."""

    kind = "activation"
    queue = Queue.ML

    run: str
    fold: int
    recording: str
    second: int


class EstimateJob(Payload):
    """Measure the machine's speed, and log how long this much training will take."""

    kind = "estimate"
    queue = Queue.ML

    settings: RunSettings
    # For each model, the frames that it trains on, summed over folds and epochs.
    trained: dict[str, int]
    # The frames that pass through a trunk outside training steps.
    embedded: int
    # The frames of all procedures, each counted once.
    frames: int
    folds: int
