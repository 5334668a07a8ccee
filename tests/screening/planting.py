"""Photographs and made-up names to plant in video, since we have no real out-of-body footage.

The thresholds were chosen on `TUNING`. `HELD_OUT` shares no photograph, face, font or name with it.
"""

import random
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

SCENE_KINDS = ("surroundings", "face", "skin")
TEXT_HEIGHT = 0.03

_SKIMAGE = files("skimage") / "data"
_SKLEARN = files("sklearn") / "datasets" / "images"
_MATPLOTLIB = files("matplotlib") / "mpl-data"
_COLOURS = ("white", "white", "yellow", "#40ff40", "cyan", "#c8c8c8")
_SKIN_TONES = ("#f6d2b8", "#e0ac8a", "#b98060", "#8a5a40")


@dataclass(frozen=True)
class Material:
    surroundings: tuple
    portrait: object
    # Left, top, right and bottom of the portrait's face.
    face: tuple[int, int, int, int]
    # Which of scikit-image's small grey faces.
    small_faces: range
    fonts: tuple[str, ...]
    names: tuple[str, ...]


TUNING = Material(
    surroundings=(
        _SKIMAGE / "coffee.png",
        _SKIMAGE / "rocket.jpg",
        _SKIMAGE / "brick.png",
        _SKLEARN / "china.jpg",
        _MATPLOTLIB / "sample_data" / "grace_hopper.jpg",
    ),
    portrait=_MATPLOTLIB / "sample_data" / "grace_hopper.jpg",
    face=(175, 140, 350, 330),
    small_faces=range(50),
    fonts=("DejaVuSans.ttf", "DejaVuSerif-Bold.ttf", "cmtt10.ttf", "STIXGeneralItalic.ttf"),
    names=("DOE, JANE", "Max Mustermann", "ID 0048213", "12.03.1961", "Roe R. 1957-08-30", "Wu Li"),
)
HELD_OUT = Material(
    surroundings=(
        _SKIMAGE / "astronaut.png",
        _SKIMAGE / "camera.png",
        _SKIMAGE / "chelsea.png",
        _SKIMAGE / "motorcycle_left.png",
        _SKIMAGE / "coins.png",
        _SKLEARN / "flower.jpg",
    ),
    portrait=_SKIMAGE / "astronaut.png",
    face=(178, 70, 272, 180),
    small_faces=range(50, 100),
    fonts=("DejaVuSansMono.ttf", "DejaVuSans-Bold.ttf", "STIXGeneral.ttf", "cmss10.ttf"),
    names=("BLOGGS, JOE", "Erika Musterfrau", "MRN 7730915", "04/11/1948", "Poe P. F 63", "A. Kim"),
)


@cache
def _photograph(path):
    return Image.open(path).convert("RGB")


def _part(picture, box, share, aspect, chance):
    """A random part of `box` in the picture, `share` of its width wide."""
    left, top, right, bottom = box
    width = min((right - left) * share, (bottom - top) * aspect)
    x, y = chance.uniform(left, right - width), chance.uniform(top, bottom - width / aspect)
    return picture.crop((x, y, x + width, y + width / aspect))


def scene(material: Material, kind: str, size, chance: random.Random) -> Image.Image:
    """A photograph as a scope might show it: part of it, out of focus, and dark at the rim."""
    aspect = size[0] / size[1]
    portrait = _photograph(material.portrait)
    if kind == "surroundings":
        whole = _photograph(chance.choice(material.surroundings))
        picture = _part(whole, (0, 0, *whole.size), chance.uniform(0.5, 1), aspect, chance)
    elif kind == "skin":
        picture = _part(portrait, material.face, chance.uniform(0.3, 0.7), aspect, chance)
    elif chance.random() < 0.5:
        left, top, right, bottom = material.face
        around = (left - (right - left) // 2, top - 20, right + (right - left) // 2, bottom + 20)
        picture = _part(portrait, around, chance.uniform(0.6, 1), aspect, chance)
    else:
        grey = np.load(_SKIMAGE / "lfw_subset.npy")[chance.choice(material.small_faces)]
        face = Image.fromarray((grey * 255).astype(np.uint8))
        picture = ImageOps.colorize(face, "#1c0e08", chance.choice(_SKIN_TONES))
    picture = picture.resize(size, Image.Resampling.BICUBIC)
    blur = chance.choice((0, 0.005, 0.01, 0.02)) * size[1]
    picture = picture.filter(ImageFilter.GaussianBlur(blur))
    picture = ImageEnhance.Brightness(picture).enhance(chance.uniform(0.6, 1.2))
    rows, columns = np.ogrid[: size[1], : size[0]]
    radius = np.hypot(rows - size[1] / 2, columns - size[0] / 2) / size[0]
    rim = chance.uniform(0.36, 0.55)
    light = np.clip((rim - radius) * 60, 0, 1) * (1 - chance.uniform(0, 0.6) * (radius / rim) ** 2)
    return Image.fromarray((np.asarray(picture) * light[..., None].clip(0)).astype(np.uint8))


def caption(material: Material, size, chance: random.Random, height=TEXT_HEIGHT) -> Image.Image:
    """A clear layer with one name or date, in a corner or anywhere, in type `height` of it high.

    That is the size of the type, so its capitals are only about 0.7 times as high.
    """
    path = _MATPLOTLIB / "fonts" / "ttf" / chance.choice(material.fonts)
    font = ImageFont.truetype(str(path), height * size[1])
    name = chance.choice(material.names)
    room = (size[0] - font.getlength(name) - 8, size[1] * (1 - 1.3 * height) - 8)
    in_corner = chance.random() < 0.5
    place = [4 + side * (chance.choice((0, 1)) if in_corner else chance.random()) for side in room]
    layer = Image.new("RGBA", size)
    ImageDraw.Draw(layer).text(place, name, chance.choice(_COLOURS), font)
    return layer
