"""The procedures of a whole study: five real recordings, or synthetic ones in their place."""

import random

from tests.support.installations import write_annotations, write_card

_PHASES = [
    "Preparation",
    "Calot triangle dissection",
    "Clipping and cutting",
    "Gallbladder dissection",
    "Gallbladder packaging",
    "Cleaning and coagulation",
    "Gallbladder retraction",
]
_PHASE_S = 130  # Seven such phases have room for the preset's 17 items, 30 s apart.


def footage(request, kind, *, synthetic_procedures=5):
    """A folder with `videos/` and `annotations.csv`."""
    if kind == "real":
        return request.getfixturevalue("real_data") / "cholecystectomy"
    folder, spans = request.getfixturevalue("tmp_path") / "synthetic", {}
    for number in range(synthetic_procedures):
        path = folder / f"videos/synthetic{number}.mp4"
        write_card(path, hue=number * 70, seconds=len(_PHASES) * _PHASE_S, rate=2)
        # Each has its own order, so that only a model that saw the procedure can know its phases.
        order = random.Random(number).sample(_PHASES, len(_PHASES))
        spans[path.stem] = [(p, n * _PHASE_S, (n + 1) * _PHASE_S) for n, p in enumerate(order)]
    write_annotations(folder / "annotations.csv", spans)
    return folder
