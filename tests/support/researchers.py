"""Clients of the REST API and the dashboard."""

from fastapi.testclient import TestClient

from phasepanel.accounts import members, tokens
from phasepanel.accounts.models import Researcher, StudyRole, TokenKind
from phasepanel.accounts.service import installation_owner, sign_in_link
from phasepanel.db.base import random_id
from phasepanel.web.app import create_app


def token_of(store, role=None, study=None):
    """Of the installation's owner, or of a new researcher with this role in the study."""
    with store.write() as session:
        if role is None:
            researcher = installation_owner(session)
        else:
            researcher = Researcher(name=f"Test {role}", name_key=random_id())
            session.add(researcher)
            session.flush()
            members.grant(session, researcher=researcher, study_id=study.id, role=StudyRole(role))
        return tokens.issue(session, researcher=researcher, kind=TokenKind.API)


def client_of(store, role=None, study=None, *, app=None):
    headers = {"Authorization": f"Bearer {token_of(store, role, study)}"}
    return TestClient(app or create_app(store), headers=headers)


def stranger(store):
    return TestClient(create_app(store))


def owners_link(store):
    with store.write() as session:
        return sign_in_link(
            session, researcher=installation_owner(session), settings=store.settings
        )


def ok(response):
    assert response.is_success, (response.status_code, response.text)
    return (
        response.json()
        if "json" in response.headers.get("content-type", "") and response.content
        else response
    )


def follow_link(page, link):
    """Open a one-time link in a browser, and press its one button."""
    page.goto(link)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
