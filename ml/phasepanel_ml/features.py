"""Filling the feature cache."""

from collections.abc import Callable, Sequence

from phasepanel_ml.caches import FrameFile, write_features
from phasepanel_ml.trunks import Embedder
from phasepanel_spec.events import Progress, Report
from phasepanel_spec.tasks import Recording


def embed_missing(
    recordings: Sequence[Recording], load: Callable[[], Embedder], report: Report
) -> int:
    """Embed the recordings that have no features yet, and return how many there were.

    The trunk is not loaded if there are none.
    """
    missing = [recording for recording in recordings if not recording.features.exists()]
    if not missing:
        return 0
    embedder = load()
    for done, recording in enumerate(missing):

        def on_progress(fraction: float, done: int = done) -> None:
            message = f"Features of recording {done + 1} of {len(missing)}"
            report(Progress.of(done + fraction, len(missing), message))

        # Another worker may have reached it meanwhile.
        if not recording.features.exists():
            features = embedder.recording(FrameFile(recording.frames), on_progress)
            write_features(recording.features, features, precision=embedder.precision)
    return len(missing)
