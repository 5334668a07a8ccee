"""Screening a small drawn study, with the real networks."""

import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from skimage import data

from benchmarks.footage import recording_of
from phasepanel.video.cut import cut
from phasepanel.video.ffmpeg import encode_rgb
from phasepanel_ml.errors import InputError, WeightsError
from phasepanel_ml.screening import study
from phasepanel_ml.screening.weights import FILE, scene_weights
from phasepanel_spec.events import Failed, Finished
from phasepanel_spec.screening import Screen, StimulusFile

SIZE, FPS, NAME = (480, 360), 10, "MUSTERMANN 1961"
TISSUE = Image.fromarray(data.retina()).crop((400, 400, 1000, 850)).resize(SIZE)
FACE = Image.fromarray(data.astronaut()).crop((130, 40, 330, 190)).resize(SIZE)


def named(place, size=12):
    picture = TISSUE.copy()
    ImageDraw.Draw(picture).text(place, NAME, "white", ImageFont.load_default(size))
    return picture


# What each item's recording shows at a time. Its snippets of 2 and 4 s end at second 4.
ITEMS = {
    "clean": lambda _: TISSUE,
    "blurred": lambda _: TISSUE.filter(ImageFilter.GaussianBlur(0.5)),
    "early face": lambda time_s: FACE if 0.7 <= time_s < 1.2 else TISSUE,
    "last face": lambda time_s: FACE if time_s == 4 else TISSUE,
    "black": lambda time_s: Image.new("RGB", SIZE) if 1 <= time_s < 2 else TISSUE,
    "name": lambda _: named((20, 330)),
    "late name": lambda time_s: named((100, 100), 30) if time_s > 2.5 else TISSUE,
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("stimuli"), []
    for item, picture in ITEMS.items():
        frames = (picture(frame / FPS).tobytes() for frame in range(4 * FPS + 1))
        encode_rgb(frames, folder / "source.mp4", width=SIZE[0], height=SIZE[1], fps=FPS)
        paths = {n: folder / f"{item} {n}.{'mp4' if n else 'jpg'}" for n in (0, 2, 4)}
        snippets = {2: paths[2], 4: paths[4]}
        cut(recording_of(folder / "source.mp4"), 4, still=paths[0], snippets=snippets)
        for length_s, path in paths.items():
            kind = "snippet" if length_s else "still"
            files.append(
                StimulusFile(key=path.stem, procedure="one", item=item, path=path, kind=kind)
            )
    return files


def in_its_process(task, **environment):
    """Everything that the ML process writes: the last event, and all else."""
    with subprocess.Popen(
        [sys.executable, "-X", "importtime", "-m", "phasepanel_ml"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
    ) as child:
        print(task.model_dump_json(), file=child.stdin, flush=True)
        output = child.stdout.read()
    return output.splitlines()[-1], output


@pytest.fixture(scope="module")
def first(files, tmp_path_factory):
    """The findings, all output and the cache of a first screening."""
    cache = tmp_path_factory.mktemp("screened") / "cache"
    last, output = in_its_process(Screen(stimuli=files, cache=cache))
    return Finished.model_validate_json(last).result.findings, output, cache


@pytest.fixture
def screen(first, tmp_path):
    """Screens again, in this process and with a copy of the cache."""
    cache = shutil.copytree(first[2], tmp_path / "cache")
    return lambda files, **options: (
        study.screen(Screen(stimuli=files, cache=cache, **options), lambda _: None).findings
    )


def changed(files, item, **values):
    """The files, with those of one item cut anew."""
    return [
        file.model_copy(update={"key": f"new {file.key}", **values}) if file.item == item else file
        for file in files
    ]


def test_each_file_is_flagged_for_what_it_shows(first, files):
    kinds = {key: [finding.kind for finding in found] for key, found in first[0].items()}

    assert kinds == {file.key: [] for file in files} | {
        "early face 4": ["scene"],
        **{f"last face {length_s}": ["scene"] for length_s in (0, 2, 4)},
        **{f"{item} {n}": ["text"] for item in ("name", "late name") for n in (0, 2, 4)},
    }


def test_a_finding_covers_its_stretch_on_the_clock_of_its_own_file(first):
    # A snippet's first frame is a tenth of a second after a whole second of the recording.
    (face,), (still,) = first[0]["early face 4"], first[0]["last face 0"]
    (long,), (short,) = first[0]["late name 4"], first[0]["late name 2"]

    assert 0.1 <= face.start_s < 0.6 <= face.frame_s < 1.1 <= face.end_s <= 1.6
    assert (still.start_s, still.frame_s, still.end_s) == (0, 0, 0)
    assert 2 <= long.start_s < 2.5 <= long.frame_s <= long.end_s == 3.9
    assert (short.start_s, short.end_s) == pytest.approx((long.start_s - 2, 1.9))


def test_a_names_rectangle_hides_it_and_little_else(first):
    (finding,) = first[0]["name 4"]
    box = finding.rectangle
    left, top, right, bottom = ImageFont.load_default(12).getbbox(NAME)

    assert box.x * SIZE[0] < 20 + left < 20 + right < (box.x + box.width) * SIZE[0]
    assert box.y * SIZE[1] < 330 + top < 330 + bottom < (box.y + box.height) * SIZE[1]
    assert box.width * box.height < 0.04
    assert (finding.start_s, finding.end_s) == (0, 3.9)


def test_nothing_that_was_read_is_written_anywhere(first):
    _, output, cache = first
    written = output.encode() + b"".join(path.read_bytes() for path in cache.iterdir())

    assert len(list(cache.iterdir())) == len(ITEMS)
    for encoding in ("utf-8", "utf-32-le"):
        assert "MUSTER".encode(encoding) not in written.upper()


def test_it_loads_neither_torch_nor_opencv(first):
    modules = {line.rpartition("|")[2].strip() for line in first[1].splitlines()}

    assert "onnxruntime" in modules
    assert not modules & {"torch", "cv2", "rapidocr"}


def test_what_is_cached_needs_neither_its_files_nor_the_weights(first, files, screen, tmp_path):
    gone = [file.model_copy(update={"path": tmp_path / "gone"}) for file in files]

    assert screen(gone, weights=tmp_path / "gone") == first[0]


def test_only_judged_files_are_answered_and_the_cache_keeps_only_what_is_listed(
    files, screen, tmp_path
):
    reference = [file.model_copy(update={"judged": False}) for file in files]
    before = set((tmp_path / "cache").iterdir())

    findings = screen(changed(reference, "last face", judged=True))

    assert {key: len(found) for key, found in findings.items()} == {
        f"new last face {length_s}": 1 for length_s in (0, 2, 4)
    }
    assert len(before ^ set((tmp_path / "cache").iterdir())) == 2


def test_a_damaged_cache_is_made_again(first, files, screen, tmp_path):
    path = next((tmp_path / "cache").iterdir())
    path.write_bytes(path.read_bytes()[:100])

    assert screen(files).keys() == first[0].keys()
    assert path.stat().st_size > 100


def test_a_study_of_stills(files, screen):
    findings = screen([file for file in files if file.kind == "still"])

    assert {key for key, found in findings.items() if found} == {
        "last face 0",
        "name 0",
        "late name 0",
    }


@pytest.mark.parametrize("kept", [0, 0.9])
def test_a_damaged_snippet_is_never_passed_as_clean(files, screen, tmp_path, kept):
    whole = files[2].path.read_bytes()
    (tmp_path / "short.mp4").write_bytes(whole[: round(kept * len(whole))])
    damaged = files[2].model_copy(update={"key": "damaged", "path": tmp_path / "short.mp4"})

    with pytest.raises(InputError, match=r"snippet of one .*short\.mp4 is missing or damaged"):
        screen([damaged, *files[3:]])
    assert len(screen([damaged.model_copy(update={"judged": False}), *files[3:]])) == len(files) - 3


def test_a_local_copy_of_the_weights_serves_and_another_file_does_not(files, screen, tmp_path):
    stills = [file for file in files if file.key == "name 0"]
    with pytest.raises(WeightsError, match="does not exist"):
        screen(stills, weights=tmp_path)
    (tmp_path / FILE).write_text("<html>Blocked by the proxy</html>")
    with pytest.raises(WeightsError, match="holds something else"):
        screen(stills, weights=tmp_path)
    (tmp_path / FILE).unlink()
    (tmp_path / FILE).symlink_to(scene_weights(None))

    assert [finding.kind for finding in screen(stills, weights=tmp_path)["name 0"]] == ["text"]


def test_weights_that_cannot_be_downloaded_fail_with_their_own_code(files, tmp_path):
    task = Screen(stimuli=files, cache=tmp_path / "cache")

    last, _ = in_its_process(task, HF_HUB_CACHE=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")

    failure = Failed.model_validate_json(last)
    assert failure.code == "weights"
    assert FILE in failure.message
