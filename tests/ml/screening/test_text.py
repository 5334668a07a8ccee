"""Following text through an item's frames, with the real networks."""

import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from phasepanel_ml.screening.lettering import Lettering
from phasepanel_ml.screening.text import TextTracker

SIZE = (480, 352)
TISSUE = Image.fromarray(data.retina()).crop((400, 400, 1000, 850)).resize(SIZE)
LABEL, NAME = "Monopolar shears", "MUSTERMANN 1961"


@pytest.fixture(scope="module")
def lettering():
    return Lettering()


def pieces_in(lettering, texts, size=14):
    """The boxes and scores of frames that show these texts in the same place."""
    tracker = TextTracker(lettering)
    for text in texts:
        picture = TISSUE.copy()
        ImageDraw.Draw(picture).text((130, 150), text, "white", ImageFont.load_default(size))
        tracker.add(picture, search=True)
    return tracker.pieces()


def test_a_name_that_replaces_a_label_is_a_piece_of_its_own(lettering):
    _, scores = pieces_in(lettering, [LABEL, NAME, LABEL])

    assert (scores > 0).tolist() == [[True, False, True], [False, True, False]]


def test_the_best_frame_shows_a_name_that_joins_a_label(lettering):
    _, (scores,) = pieces_in(lettering, [LABEL, f"{LABEL}\n{NAME}", LABEL])

    assert (scores.all(), scores.argmax()) == (True, 1)


def test_large_type_gets_no_margin_that_hides_the_picture(lettering):
    ((left, _, right, _),), _ = pieces_in(lettering, ["MEYER"], size=64)
    width = ImageFont.load_default(64).getlength("MEYER")

    assert 130 - 70 < left * SIZE[0] < 130
    assert 130 + width < right * SIZE[0] < 130 + width + 70


def test_a_rectangle_leaves_no_sliver_at_the_edge(lettering):
    for left in range(20, 44, 3):
        picture, tracker = TISSUE.copy(), TextTracker(lettering)
        ImageDraw.Draw(picture).text((left, 150), NAME, "white", ImageFont.load_default(14))
        tracker.add(picture, search=True)

        assert not 0 < tracker.pieces()[0][0, 0] < 0.02
