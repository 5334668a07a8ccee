"""A cut snippet as a few pictures, for a model that takes no video."""

from io import BytesIO
from pathlib import Path

import av
import numpy as np

_JPEG_QUALITY = 92


def evenly_spaced(snippet: Path, count: int) -> list[bytes]:
    """JPEGs of `count` frames, from the first to the last. A snippet with fewer gives them all."""
    pictures = []
    with snippet.open("rb") as file, av.open(file, "r") as container:
        stream = container.streams.video[0]
        wanted = set(np.linspace(0, stream.frames - 1, count).round().astype(int).tolist())
        for index, frame in enumerate(container.decode(stream)):
            if index in wanted:
                picture = BytesIO()
                frame.to_image().save(picture, "JPEG", quality=_JPEG_QUALITY)
                pictures.append(picture.getvalue())
    return pictures
