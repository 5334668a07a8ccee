import re

import pytest
from sqlalchemy import select, update

from phasepanel.accounts.models import Researcher, Token
from phasepanel.accounts.service import FREE_TRIES
from phasepanel.db.base import utcnow
from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok, owners_link, stranger
from tests.support.studies import add_study

CREDENTIALS = {"name": "Test Owner", "password": "a long test password"}


@pytest.fixture
def owner(store):
    client = stranger(store)
    assert client.post(owners_link(store).partition("8000")[2]).url.path == "/admin/welcome"
    ok(client.put("/api/v1/account", json=CREDENTIALS))
    return client


def signs_in(store, **changes):
    return stranger(store).post("/api/v1/session", json=CREDENTIALS | changes).is_success


def test_a_link_signs_in_once_and_there_is_no_default_password(store):
    link = owners_link(store)
    assert not any(signs_in(store, name="owner", password=guess) for guess in ("", "owner"))
    assert stranger(store).post(link).url.path == "/admin/welcome"
    for again in (stranger(store).get(link), stranger(store).post(link)):
        assert (again.status_code, "has been used" in again.text) == (404, True)


def test_a_mail_scanner_neither_spends_a_link_nor_is_signed_in(store):
    link, scanner = owners_link(store), stranger(store)
    assert [scanner.get(link).status_code for _ in range(2)] == [200, 200]
    assert scanner.get("/api/v1/tokens").status_code == 401
    assert stranger(store).post(link).url.path == "/admin/welcome"


def test_setting_the_password_voids_the_links_in_old_logs(store):
    old = owners_link(store)
    ok(client_of(store).put("/api/v1/account", json=CREDENTIALS))
    assert stranger(store).post(old).status_code == 404


def test_a_link_never_leads_to_another_site(store):
    response = stranger(store).post(
        owners_link(store) + "&next=//example.test", follow_redirects=False
    )
    assert response.headers["location"] == "/admin/welcome"


def test_wrong_passwords_lock_the_account_for_a_while(store, owner):
    assert signs_in(store, name=" test  OWNER ")
    assert not any(signs_in(store, password="a wrong password") for _ in range(FREE_TRIES))
    assert not signs_in(store)
    with store.write() as session:
        session.execute(update(Researcher).values(locked_until=utcnow()))
    assert signs_in(store)
    actions = [event["action"] for event in ok(owner.get("/api/v1/audit"))["rows"]]
    assert actions.count("Gave a wrong password") == FREE_TRIES


def test_a_new_password_needs_the_old_and_signs_others_out(store, owner):
    other = stranger(store)
    ok(other.post("/api/v1/session", json=CREDENTIALS))
    new = CREDENTIALS | {"password": "another long password"}
    assert owner.put("/api/v1/account", json=new).status_code == 400
    ok(owner.put("/api/v1/account", json=new | {"current_password": CREDENTIALS["password"]}))
    assert (owner.get("/api/v1/tokens").status_code, other.get("/api/v1/tokens").status_code) == (
        200,
        401,
    )


def test_a_token_works_until_revoked_and_is_not_stored(store, owner):
    secret = ok(owner.post("/api/v1/tokens", json={"name": "Script"}))["token"]
    program = stranger(store)
    program.headers["Authorization"] = f"Bearer {secret}"
    (token,) = ok(program.get("/api/v1/tokens"))
    with store.read() as session:
        assert secret not in session.scalars(select(Token.hash)).all()
    ok(owner.delete(f"/api/v1/tokens/{token['id']}"))
    assert program.get("/api/v1/tokens").status_code == 401


def test_signing_out_ends_the_session_on_the_server(store, owner):
    kept = stranger(store)
    kept.cookies.update(owner.cookies)
    ok(owner.delete("/api/v1/session"))
    assert kept.get("/api/v1/tokens").status_code == 401


def test_an_invitation_gives_its_role_once(store, owner):
    add_study(store)
    token = ok(owner.post(f"{API}/invitations", json={"role": "viewer"}))["link"].partition("=")[2]
    joining = {"token": token, "name": "Test Viewer", "password": CREDENTIALS["password"]}
    guest = stranger(store)
    assert guest.post("/api/v1/invitations/accept", json=joining | CREDENTIALS).status_code == 400
    ok(guest.post("/api/v1/invitations/accept", json=joining))
    assert ok(guest.get(API))["role"] == "viewer"
    assert stranger(store).post("/api/v1/invitations/accept", json=joining).status_code == 404
    (member,) = ok(owner.get(f"{API}/members"))
    ok(owner.put(f"{API}/members/{member['id']}", json={"role": "editor"}))
    assert ok(guest.get(API))["role"] == "editor"
    ok(owner.delete(f"{API}/members/{member['id']}"))
    assert guest.get(API).status_code == 404


def test_changes_and_exports_are_audited(store):
    study = add_study(store, procedures=1)
    editor = client_of(store, "editor", study)
    ok(editor.put(f"{API}/definition", json=ok(editor.get(f"{API}/definition")) | {"title": "New"}))
    ok(editor.get(f"{API}/exports/items"))
    assert editor.put(f"{API}/status", json={"status": "open"}).status_code == 400
    assert [(e["actor"], e["action"]) for e in ok(editor.get(f"{API}/audit"))["rows"]] == [
        ("Test editor", "Downloaded items-live.csv"),
        ("Test editor", "Edited the study file: title"),
    ]


def test_an_owner_who_tries_an_invitation_leaves_it_unused(store, owner):
    add_study(store)
    link = ok(owner.post(f"{API}/invitations", json={"role": "editor"}))["link"]
    assert "still unused" in owner.get(link).text
    ok(owner.post("/api/v1/invitations/accept", json={"token": link.partition("=")[2]}))
    assert len(ok(owner.get(f"{API}/invitations"))) == 1
    assert len(ok(owner.get(f"{API}/audit"))["rows"]) == 1


def test_an_owner_who_leaves_is_told_of_the_invitations_and_has_a_way_on(store):
    leaving = client_of(store, "owner", add_study(store))
    ok(leaving.post(f"{API}/invitations", json={"role": "viewer"}))
    (member,) = ok(leaving.get(f"{API}/members"))
    assert re.search(
        r'data-then="/admin" data-confirm="You lose[^"]*invitations are cancelled',
        leaving.get(f"{PAGES}/team").text,
    )
    ok(leaving.delete(f"{API}/members/{member['id']}"))
    assert 'href="/admin"' in leaving.get(PAGES, headers={"Accept": "text/html"}).text
    actions = [event["action"] for event in ok(client_of(store).get(f"{API}/audit"))["rows"]]
    assert "Cancelled an invitation" in actions
