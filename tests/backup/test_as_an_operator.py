"""Restores through the command and the REST API alone, so that they can judge any release."""

import pytest

from tests.support.cards import REASON, TIMELINE, annotate, is_black
from tests.support.installations import API, PASSWORD, SLUG

NAME_BOX = {"x": 0.5, "y": 0.1, "width": 0.3, "height": 0.4}


@pytest.fixture
def site(cards, each_database_url):
    """The prepared study of test cards, on each database in turn."""
    if each_database_url:
        backup = back_up(cards)
        lose_the_database(cards, each_database_url)
        cards.run("restore", backup)
    return cards


def back_up(site):
    site.run("backup", "--out", site.folder / "backup.zip")
    return site.folder / "backup.zip"


def lose_the_database(site, empty_one):
    for path in site.media.glob("phasepanel.sqlite3*"):
        path.unlink()
    site.environment["PHASEPANEL_DATABASE_URL"] = empty_one


def test_a_procedure_stays_withdrawn_when_the_backup_has_other_items(site):
    backup = back_up(site)
    moved = [TIMELINE[0], ("Clipping and cutting", 20, 44), ("Gallbladder packaging", 44, 60)]
    annotate(site, op1=moved)
    with site.serving() as owner:
        owner.import_recordings()
        owner.prepare()
        owner.send("POST", "/procedures/op1/withdrawal", REASON)
        site.run("restore", "--replace", backup)
        owner.prepare()
        owner.open_study()
        owner.reader()
        assert not owner.visitor().consent()
        assert [row["procedure"] for row in owner.export("participants")] == ["op2"]


def test_a_mask_made_without_a_server_outlasts_the_database(site, each_database_url, request):
    backup = back_up(site)
    unmasked = {path.read_bytes() for path in site.media.glob("studies/*/stimuli/*/*")}
    site.run("procedures", "masks", SLUG, "op1", ",".join(map(str, NAME_BOX.values())))
    empty_one = request.getfixturevalue("postgres").new_database() if each_database_url else ""
    lose_the_database(site, empty_one)
    site.run("restore", backup)
    kept = {path.read_bytes() for path in site.media.glob("studies/*/stimuli/*/*")}
    assert (len(unmasked), len(kept & unmasked)) == (12, 6)
    with site.serving() as owner:
        owner.wait_for_jobs()
        items = owner.rows("/items", procedure="op1")
        stills = [owner.send("GET", f"/items/{item['id']}/stimuli/frame") for item in items]
    assert [is_black(still.content, NAME_BOX) for still in stills] == [True] * 3


def test_members_passwords_links_and_studies_do_not_come_back(site):
    site.run("study", "create", site.study_file(site.template() | {"slug": "spare"}))
    with site.serving() as owner:
        owner.invite("Removed editor", "editor")
        editor, old_link = owner.invite("Test editor", "editor"), owner.get("/link")["link"]
        backup = back_up(site)
        owner.send("DELETE", owner.member_path("Removed editor"))
        given = {"name": "Test editor", "password": "another long test password"}
        changed = given | {"current_password": PASSWORD}
        editor.client.put("/api/v1/account", json=changed).raise_for_status()
        new_link = owner.send("POST", "/link").json()["link"]
        site.run("study", "delete", "spare", "--yes")

        site.run("restore", "--replace", backup)

        def signs_in(credentials):
            return owner.new_browser().post("/api/v1/session", json=credentials).is_success

        assert {
            "removed member": owner.sign_in("Removed editor").client.get(API).status_code,
            "passwords": [signs_in(given | {"password": PASSWORD}), signs_in(given)],
            "link": owner.get("/link")["link"],
            "deleted study": owner.client.get("/api/v1/studies/spare").status_code,
        } == {
            "removed member": 404,
            "passwords": [False, True],
            "link": new_link,
            "deleted study": 404,
        }
        assert new_link != old_link
