import base64
import csv
import re

from phasepanel.db.models import Installation
from phasepanel.survey.qr import qr_image
from tests.support.commands import run
from tests.support.studies import add_study
from tests.survey.readers import change


def table(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_links_are_made_revoked_replaced_listed_and_printed(store, tmp_path):
    add_study(store, status="open", title="<b>Title</b>")
    made = run(store, "invite", "cholec80", "--count", 3, "--group", "Consultants")
    assert made.stdout.splitlines()[0] == "invitation_id,link"
    assert "opens on this machine only" in made.stderr
    kept, revoked, replaced = table(made)
    run(store, "links", "revoke", "cholec80", revoked["invitation_id"])
    change(store, Installation, served_url="https://example.org")
    (fresh,) = table(run(store, "links", "replace", "cholec80", replaced["invitation_id"]))
    listed = table(run(store, "links", "list", "cholec80", "--state", "unfinished"))
    links = [kept["link"].replace("http://127.0.0.1:8000", "https://example.org"), fresh["link"]]
    assert [row["link"] for row in listed] == links

    run(store, "links", "sheet", "cholec80", "--out", tmp_path / "cards.html")
    sheet = (tmp_path / "cards.html").read_text()
    pictures = re.findall(r'base64,([^"]+)', sheet)
    assert [*map(base64.b64decode, pictures)] == [*map(qr_image, links)]
    assert "<b>" not in sheet


def test_recruitment_says_when_no_number_of_readers_is_enough(store):
    add_study(store, procedures=2, status="open", sampling={"items": 1})
    assert "out of reach" in run(store, "recruitment", "cholec80").stdout
