"""Cutting real items, planting scenes and text in them, and counting what screening finds."""

import csv
import random
import shutil
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import av
from PIL import Image

from benchmarks.footage import recording_of
from phasepanel.items.sampling import sample
from phasepanel.ml_process import perform
from phasepanel.studies.file import preset_text, validate
from phasepanel.timeline import Span, Timeline
from phasepanel.video.crop import detect_crop
from phasepanel.video.cut import cut
from phasepanel.video.ffmpeg import encode_rgb
from phasepanel_spec.screening import Screen, StimulusFile
from tests.screening.planting import SCENE_KINDS, caption, scene

SNIPPET_S, SCENE_S, TEXT_S = 10, 0.5, 2


@dataclass(frozen=True)
class Plant:
    """Something planted in a snippet. Text has its edges, in fractions of the picture."""

    kind: str
    start_s: float
    end_s: float
    edges: tuple[float, ...] | None = None

    def is_among(self, findings) -> bool:
        """Whether one finding spans its middle and, for text, would mask all of it."""
        return any(
            finding.kind == ("text" if self.edges else "scene")
            and finding.start_s <= (self.start_s + self.end_s) / 2 <= finding.end_s
            and (not self.edges or self._is_within(finding.rectangle))
            for finding in findings
        )

    def _is_within(self, box) -> bool:
        left, top, right, bottom = self.edges
        across = box.x <= left and right <= box.x + box.width + 1e-6
        return across and box.y <= top and bottom <= box.y + box.height + 1e-6


@dataclass(frozen=True)
class Item:
    procedure: str
    still: Path
    snippet: Path
    plants: tuple[Plant, ...] = ()

    def files(self) -> list[StimulusFile]:
        shared = {"procedure": self.procedure, "item": self.still.stem}
        return [
            StimulusFile(key=path.name, path=path, kind=kind, **shared)
            for kind, path in (("still", self.still), ("snippet", self.snippet))
        ]


def cut_item(procedure, recording, second, path: Path, length_s=SNIPPET_S) -> Item:
    item = Item(procedure, path.with_suffix(".jpg"), path.with_suffix(".mp4"))
    cut(recording, second, still=item.still, snippets={length_s: item.snippet})
    return item


def cholecystectomy_items(real_data: Path, folder: Path, seed: int, masks=()) -> list[Item]:
    """The 85 items that the `cholec80` preset draws from the five recordings."""
    document = tomllib.loads(preset_text("cholec80"))
    document["seed"] = seed
    definition = validate(document, name="The trial")
    with (real_data / "cholecystectomy" / "annotations.csv").open() as file:
        rows = list(csv.DictReader(file))
    items = []
    for video in sorted((real_data / "cholecystectomy" / "videos").iterdir()):
        name, recording = video.stem, recording_of(video)
        recording = replace(recording, crop=detect_crop(recording))
        if masks:  # Each procedure gets another, and keeps its black borders.
            recording = replace(recording, crop=None, masks=(masks[len(items) % len(masks)],))
        own = [row for row in rows if row["procedure"] == name]
        spans = (Span(row["phase"], float(row["start_s"]), float(row["end_s"])) for row in own)
        timeline = Timeline(tuple(spans))
        drawn = sample(timeline, name=name, seconds=recording.seconds, definition=definition)
        for second, _ in drawn.picks:
            items.append(cut_item(name, recording, second, folder / f"{name}-{seed}-{second}"))
    return items


def painted(item: Item, name: str, paint) -> Item:
    """The item cut anew from its own snippet, after `paint(picture, time_s)` on each frame."""
    with av.open(item.snippet) as file:
        stream = file.streams.video[0]
        fps, width, height = stream.base_rate, stream.cctx.width, stream.cctx.height
        frames = [paint(frame.to_image(), frame.time).tobytes() for frame in file.decode(stream)]
    source = item.snippet.with_name("source.mp4")
    encode_rgb([frames[0], *frames], source, width=width, height=height, fps=fps)
    length_s = round(len(frames) / fps)
    path = item.snippet.with_name(f"{item.snippet.stem}-{name}")
    return cut_item(item.procedure, recording_of(source), length_s, path, length_s)


def with_brief_plants(item: Item, material, chance: random.Random) -> Item:
    """With a scene of half a second, and at another time two seconds of text."""
    size, kind = Image.open(item.still).size, chance.choice(SCENE_KINDS)
    photograph, layer = scene(material, kind, size, chance), caption(material, size, chance)
    text_s = scene_s = chance.uniform(0, SNIPPET_S - TEXT_S)
    while text_s - SCENE_S < scene_s < text_s + TEXT_S:
        scene_s = chance.uniform(0, SNIPPET_S - SCENE_S)

    def paint(picture, time_s):
        if text_s <= time_s < text_s + TEXT_S:
            picture.paste(layer, mask=layer)
        return photograph if scene_s <= time_s < scene_s + SCENE_S else picture

    edges = tuple(edge / side for edge, side in zip(layer.getbbox(), size * 2, strict=True))
    plants = Plant(kind, scene_s, scene_s + SCENE_S), Plant("text", text_s, text_s + TEXT_S, edges)
    return replace(painted(item, f"{chance.getrandbits(32):x}", paint), plants=plants)


def out_of_body(item: Item, photograph: Image.Image, name: str) -> Item:
    """With one photograph from its first frame to its last."""
    photograph = photograph.resize(Image.open(item.still).size)
    whole = painted(item, name, lambda *_: photograph)
    return replace(whole, plants=(Plant("whole snippet", 0, SNIPPET_S),))


def screened(items: list[Item], cache: Path) -> dict[Item, list]:
    """Each item's findings, its snippet's and its still's, when these items are a study.

    Studies share the cache, which screening alone would clear of the others' items.
    """
    own = cache.with_name("this study")
    cache.mkdir(exist_ok=True)
    shutil.copytree(cache, own, dirs_exist_ok=True)
    files = [file for item in items for file in item.files()]
    found = perform(Screen(stimuli=files, cache=own), lambda *_: None).findings
    shutil.copytree(own, cache, dirs_exist_ok=True)
    return {item: found[item.snippet.name] + found[item.still.name] for item in items}
