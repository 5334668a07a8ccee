"""The files that `predict` writes."""

from pathlib import Path

from phasepanel.exports.formats import csv_lines
from phasepanel.files import written_aside
from phasepanel.items.chart import chart_svg
from phasepanel.runs.recognition import Recognition


def write_recognition(found: Recognition, *, name: str, folder: Path) -> list[Path]:
    """Write the timeline, as `import` and `score` read it, its picture and the probabilities."""
    spans = [(name, one.label, one.start_s, round(one.end_s, 3)) for one in found.timeline.segments]
    seconds = [
        [second, *(round(share, 4) for share in row)]
        for second, row in enumerate(found.probabilities.tolist())
    ]
    picture = chart_svg(name, found.timeline, phases=found.phases, duration_s=found.duration_s)
    contents = {
        "predicted.csv": csv_lines([("procedure", "phase", "start_s", "end_s"), *spans]),
        "predicted.svg": picture.encode(),
        "probabilities.csv": csv_lines([["second", *found.phases], *seconds]),
    }
    for ending, content in contents.items():
        with written_aside(folder / f"{name}-{ending}") as aside:
            aside.write_bytes(content)
    return [folder / f"{name}-{ending}" for ending in contents]
