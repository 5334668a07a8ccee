import numpy as np
import segno
from PIL import Image

from phasepanel.db.models import Installation
from phasepanel.survey.qr import qr_image
from tests.support.commands import run
from tests.support.studies import add_study
from tests.survey.readers import change


def test_the_command_draws_the_link_but_not_one_that_no_phone_can_open(store, tmp_path):
    study, out = add_study(store, status="open"), tmp_path / "poster.PNG"
    refusal = run(store, "qr", study.slug, "--out", out, fails=True)
    assert "PHASEPANEL_PUBLIC_URL" in refusal.stderr
    change(store, Installation, served_url="https://example.org")
    link = run(store, "qr", study.slug, "--out", out).stdout.strip()
    assert link == f"https://example.org/s/cholec80?code={study.links[0].code}"
    dark = np.array(Image.open(out).convert("L"))[12::24, 12::24] == 0
    assert np.array_equal(dark[4:-4, 4:-4], segno.make_qr(link, error="m").matrix)


def test_the_svg_scales_to_its_place():
    assert b"viewBox" in qr_image("https://example.org/s/a")
