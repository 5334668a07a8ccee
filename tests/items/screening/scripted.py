"""Findings for tests to script."""

from phasepanel_spec.screening import Finding, Rectangle

CORNER = {"x": 0.1, "y": 0.3, "width": 0.3, "height": 0.18}
ELSEWHERE = {"x": 0.7, "y": 0.6, "width": 0.2, "height": 0.18}
SCENE = Finding(kind="scene", start_s=0, end_s=0.5, frame_s=0, score=0.9)


def text(place=CORNER):
    return SCENE.model_copy(update={"kind": "text", "rectangle": Rectangle(**place)})
