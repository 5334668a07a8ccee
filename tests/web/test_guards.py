import pytest

from tests.support.filmed import API
from tests.support.researchers import client_of, owners_link, stranger
from tests.support.studies import add_study


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://testserver"}, 201),
        ({"Sec-Fetch-Site": "same-origin"}, 201),
    ],
)
def test_only_our_own_pages_change_things(store, headers, status):
    response = client_of(store).post("/api/v1/tokens", json={"name": "Script"}, headers=headers)
    assert response.status_code == status


def test_pages_are_not_cached_framed_or_open_to_foreign_script(store):
    headers = stranger(store).get("/admin/sign-in").headers
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]


def test_the_session_cookie_is_secure_over_https(store):
    link = owners_link(store).replace("http:", "https:")
    cookie = stranger(store).post(link, follow_redirects=False).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))


@pytest.mark.parametrize("path", ["/api/v1/session", f"{API}/labels", "/s/cholec80/answers"])
def test_large_bodies_are_refused(store, path):
    add_study(store)
    assert client_of(store).post(path, json={"name": "x" * 2_000_000}).status_code == 413


def test_nul_never_reaches_the_database(postgres_store):
    add_study(postgres_store)
    assert client_of(postgres_store).get(f"{API}/items?phase=%00").status_code == 400
