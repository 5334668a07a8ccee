"""A planted name and a planted scene, from `prepare` and its real detectors to a participant."""

import io
import json

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from phasepanel.video.ffmpeg import encode_rgb
from tests.items.screening.test_review_page import PAGES, press
from tests.support.installations import CONFIRMED, SLUG, Installation, write_annotations

SIZE, FPS, SECONDS = (480, 270), 4, 40
NAME, NAME_BOX = "DOE JANE 1961", (20, 20, 200, 46)
ROOM_S = (8, 10)


def tissue(seed):
    """Synthetic frames: red speckles that drift by."""
    shades = np.random.default_rng(seed).uniform(0.5, 1, (45, 150, 1)) * (220, 90, 80)
    wide = Image.fromarray(shades.astype(np.uint8)).resize((900, SIZE[1]), Image.BICUBIC)
    return [wide.crop((2 * n, 0, 2 * n + SIZE[0], SIZE[1])) for n in range(SECONDS * FPS)]


def room():
    """A drawn wall with a door, a window and a figure."""
    picture = Image.new("RGB", SIZE, "#cfe3e8")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 210, 480, 270), "#56707a")
    draw.rectangle((30, 50, 120, 210), "#2b5d8a", "white", 4)
    draw.rectangle((330, 40, 450, 130), "white", "#333", 5)
    draw.rounded_rectangle((180, 120, 280, 270), 30, "#2f8f6b")
    draw.ellipse((200, 50, 260, 125), "#e0b090")
    return picture


def plant(site):
    """op1 has the name throughout, op2 the room within its first snippet, and op3 neither."""
    frames = {f"op{number}": tissue(number) for number in (1, 2, 3)}
    for frame in frames["op1"]:
        ImageDraw.Draw(frame).text(NAME_BOX[:2], NAME, "white", ImageFont.load_default(22))
    first, last = (FPS * at for at in ROOM_S)
    frames["op2"][first:last] = [room()] * (last - first)
    site.recordings.mkdir()
    for name, pictures in frames.items():
        path = site.recordings / f"{name}.mp4"
        encode_rgb((p.tobytes() for p in pictures), path, width=SIZE[0], height=SIZE[1], fps=FPS)
    timeline = [("Preparation", 0, 20), ("Clipping and cutting", 20, 40)]
    write_annotations(site.recordings / "phases.csv", dict.fromkeys(frames, timeline))
    document = site.template()
    document["sampling"] |= {"items": 2, "spacing_s": 3, "sd_fraction": 0.001}
    document["conditions"][1]["length_s"] = 3
    site.run("study", "create", site.study_file(document))
    table = site.recordings / "phases.csv"
    site.run("import", SLUG, "--videos", site.recordings, "--annotations", table)


def test_what_is_planted_is_flagged_and_reaches_no_participant(browser, tmp_path):
    site = Installation(tmp_path)
    plant(site)
    assert "op1, op2 yet" in site.run("prepare", SLUG).stderr
    flags = json.loads(site.run("screen", SLUG, "--json").stdout)
    found = [(flag["procedure"], flag["kind"]) for flag in flags]
    assert found == [("op1", "text"), ("op1", "text"), ("op2", "scene")]
    assert flags[2]["start_s"] <= ROOM_S[0] <= flags[2]["frame_s"] < ROOM_S[1]
    assert "3 flags are open" in site.run("study", "open", SLUG, "--confirm", fails=True).stderr

    with site.serving() as owner:
        headers = {"Authorization": f"Bearer {site.token}"}
        with browser.new_context(extra_http_headers=headers) as context:
            page = context.new_page()
            page.goto(f"{owner.url}{PAGES}/screening")
            press(page, "m", "m", counts="2 decided, 1 open")
            press(page, "l", "l", counts="3 decided, 0 open")
            owner.wait_for_jobs()
            expect(page.get_by_role("link", name="Go to the checklist")).to_be_visible()
        owner.send("PUT", "/status", {"status": "open", **CONFIRMED})
        for _ in range(3):
            reader = owner.reader()
            reader.begin()
            name = owner.rows("/participants")[0]["procedure"]
            for question in reader.questions:
                still = Image.open(io.BytesIO(reader.stimulus(question).content))
                assert (np.asarray(still.crop(NAME_BOX)).max() < 60) == (name == "op1")
                assert np.asarray(still)[..., 2].max() < 150, "Only the name and the room have blue"
        seconds = [item["second"] for item in owner.rows("/items", procedure="op2")]
        assert not [at for at in seconds if ROOM_S[0] <= at < ROOM_S[1] + 3]
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in stored if b"DOE JANE" in path.read_bytes()]
