"""Every route, as everyone. A route that this table does not know fails the test."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from phasepanel.studies.service import get_study
from phasepanel.web.app import create_app
from tests.support.filmed import API, reader
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study

# Who is let in, as the least that they must be. A is a study's API, P its pages and S its survey.
ROUTES = {
    "anyone": """
        GET /, GET /admin/sign-in, GET /admin/link, GET /admin/invitation, GET /api/v1/docs,
        GET /api/v1/openapi.json, GET /health, GET /health/web, GET /static, POST /api/v1/session,
        POST /admin/link, DELETE /api/v1/session, POST /api/v1/invitations/accept""",
    "holder": """
        GET S, POST S/start, GET S/resume, POST S/resume, POST S/leave, GET S/withdraw,
        POST S/withdraw, GET S/go, POST S/begin, GET S/review, POST S/review, POST S/answers,
        POST S/feedback, GET S/stimuli/{question_id}, GET S/versions, GET S/start, GET S/begin,
        GET S/leave, POST S/opened, GET S/answers, GET S/feedback, GET S/reminder,
        GET S/suggestions/{question_id}""",
    "researcher": """
        GET /admin, GET /admin/welcome, GET /admin/account, GET /api/v1/studies,
        PUT /api/v1/account, GET /api/v1/tokens, POST /api/v1/tokens,
        DELETE /api/v1/tokens/{token_id}""",
    "creator": "POST /api/v1/studies",
    "viewer": """
        GET P, GET P/file, GET P/participants, GET P/results, GET P/report, GET P/team,
        GET P/procedures, GET P/procedures/{name}, GET P/items, GET P/review,
        GET P/items/{item_id}, GET P/runs, GET P/runs/{run_id}, GET P/jobs, GET P/jobs/{job_id},
        GET A, GET A/definition, GET A/file, GET A/protocol, GET A/precision, GET A/procedures,
        GET A/procedures/{name}/timeline.svg, GET A/items, GET A/review, GET A/items/{item_id},
        GET A/items/{item_id}/stimuli/{condition}, POST A/items/{item_id}/maps/{run_id},
        GET A/items/{item_id}/maps/{run_id}, GET A/recruitment, GET A/participants, GET A/runs,
        GET A/models,
        GET A/runs/{run_id}, GET A/jobs, GET A/jobs/{job_id}, GET A/exports/{table},
        GET A/archive, GET A/overview, GET A/report, POST A/report, GET A/members, GET A/audit,
        GET A/features, GET P/languages, GET P/languages/{language}, GET A/languages,
        GET A/languages/{language}/texts,
        GET P/restrictions, GET A/restrictions, GET P/screening, GET A/screening, GET A/flags,
        GET A/flags/{flag_id}/frame.jpg, GET A/flags/{flag_id}/snippet.mp4,
        GET P/item-list, GET A/item-list,
        POST A/maps, GET P/targets, GET A/targets""",
    "editor": """
        PUT A/languages/{language}, DELETE A/languages/{language},
        PATCH A/languages/{language}/texts,
        GET P/checklist, GET P/preview, POST P/preview,
        GET P/import, PUT A/definition, PUT A/file, PUT A/status,
        GET A/link, GET A/qr.svg, OPTIONS A/uploads, POST A/uploads, HEAD A/uploads/{upload_id},
        PATCH A/uploads/{upload_id}, GET A/files, DELETE A/files, POST A/imports, POST A/labels,
        POST A/preparation, GET A/procedures/{name}/frame.jpg, PUT A/procedures/{name}/picture,
        POST A/procedures/{name}/masks, POST A/procedures/{name}/withdrawal,
        DELETE A/procedures/{name}, POST A/items/{item_id}/redraw,
        POST A/items/{item_id}/withdrawal, PUT A/items/{item_id}/label,
        PUT A/participants/{participant_id}/exclusion,
        DELETE A/participants/{participant_id}/exclusion, POST A/runs,
        POST A/runs/{run_id}/cancel, POST A/runs/{run_id}/retry, DELETE A/runs/{run_id},
        POST A/jobs/{job_id}/cancel, POST A/jobs/{job_id}/retry,
        GET A/receivers, POST A/asking, POST A/asking/estimate, GET P/ask,
        POST A/item-list, DELETE A/item-list, DELETE A/item-list/{name}/{second},
        PATCH A/models, POST A/runs/imports, POST A/runs/imports/files,
        POST A/features, DELETE A/features,
        POST A/screening, GET P/procedures/{name}/sign-off, POST A/procedures/{name}/sign-off,
        POST A/procedures/{name}/stretches, POST A/flags/acceptance, POST A/flags/acceptance/all,
        POST A/flags/mask, POST A/flags/exclusion, POST A/flags/reopening,
        DELETE A/restrictions/{restriction_id}, GET A/links, POST A/links, GET A/links.csv,
        GET A/links.html, DELETE A/links/{invitation_id},
        POST A/links/{invitation_id}/replacement, GET P/links, PUT A/quotas""",
    "owner": """
        DELETE A, POST A/link, PUT A/members/{member_id}, DELETE A/members/{member_id},
        GET A/invitations, POST A/invitations, DELETE A/invitations/{invitation_id}""",
    "installation": "GET /api/v1/audit",
}
PREFIXES = {"A": "/api/v1/studies/{slug}", "P": "/admin/studies/{slug}", "S": "/s/{slug}"}
NEEDS = {
    (method, PREFIXES.get(path[0], path[0]) + path[1:]): need
    for need, routes in ROUTES.items()
    for method, path in map(str.split, routes.split(","))
}
MAY = {
    "stranger": {"anyone"},
    "participant": {"anyone"},
    "owner of another study": {"anyone", "researcher", "creator"},
    "viewer": {"anyone", "researcher", "viewer"},
    "editor": {"anyone", "researcher", "viewer", "editor"},
    "owner": {"anyone", "researcher", "creator", "viewer", "editor", "owner"},
}


def test_every_route_is_known(store):
    found = {
        (method, re.sub("^/static.*", "/static", route.path))
        for route in iter_route_contexts(create_app(store).routes)
        for method in (route.methods or {"GET"})
        if method != "HEAD" or "GET" not in route.methods
    }
    assert found == set(NEEDS)


def ids_in(store):
    client = client_of(store)

    def first(what):
        return ok(client.get(f"{API}/{what}"))["rows"][0]

    unknown = dict.fromkeys(
        ("token_id", "upload_id", "member_id", "invitation_id", "restriction_id"), "x0"
    )
    return unknown | {
        "slug": "cholec80",
        "name": first("participants")["procedure"],
        "participant_id": first("participants")["id"],
        "item_id": first("items")["id"],
        "run_id": first("runs")["id"],
        "job_id": first("jobs")["id"],
        "condition": "frame",
        "language": "de",
        "flag_id": "x0",
        "second": "1",
        "table": "responses",
    }


def client_for(store, who):
    if who == "stranger":
        return TestClient(create_app(store))
    if who == "participant":
        return reader(store, client_of(store)).client
    if who == "owner of another study":
        return client_of(store, "owner", add_study(store, preset="rapn"))
    with store.read() as session:
        return client_of(store, who, get_study(session, slug="cholec80"))


def is_refusal(response):
    to_sign_in = response.headers.get("location", "").startswith("/admin/sign-in")
    hidden = response.status_code == 404 and "There is no study" in response.text
    return response.status_code in (401, 403) or to_sign_in or hidden


@pytest.mark.parametrize("who", MAY)
def test_rule_3_each_is_let_in_only_where_they_may(filmed, who):
    ids, client, wrong = ids_in(filmed), client_for(filmed, who), []
    for (method, path), need in NEEDS.items():
        if need == "holder":
            continue
        body = {"slug": "new"} if need == "creator" else None
        response = client.request(method, path.format(**ids), json=body, follow_redirects=False)
        # An answer to HEAD has no text that could tell a missing study from a missing upload.
        refused = is_refusal(response) or (method == "HEAD" and who == "owner of another study")
        crashed = response.status_code >= 500 and path != "/health"
        if crashed or refused == (need in MAY[who]):
            wrong.append((method, path, response.status_code))
    assert wrong == []


@pytest.mark.parametrize("who", MAY)
def test_rule_3_nobody_else_acts_for_a_participant(filmed, who):
    owner = client_of(filmed)
    holder, client = reader(filmed, owner), client_for(filmed, who)
    holder.begin()
    question = holder.questions[0]

    def state():
        rows = ok(owner.get(f"{API}/participants"))["rows"]
        return [row for row in rows if row["status"] == "started"][-1]

    before = state()
    # Only its holder knows the id, which lets a queued answer be sent after they have left.
    assert question not in ok(owner.get(f"{API}/exports/responses")).text
    answer = {"question": "x0", "answer": "Preparation", "confidence": 3, "response_ms": 900}
    for (method, path), need in NEEDS.items():
        if need == "holder" and not (who == "participant" and "withdraw" in path):
            url = path.format(slug="cholec80", question_id=question)
            response = client.request(method, url, json=answer)
            assert response.status_code < 500
            assert "image" not in response.headers.get("content-type", "")
            assert question not in response.text
    assert state() == before
    assert holder.stimulus(question).status_code == 200


def test_ids_of_one_study_open_nothing_through_another(filmed):
    ids = ids_in(filmed) | {"slug": "rapn"}
    client = client_for(filmed, "owner of another study")
    body = {
        "reason": "A test",
        "phase": "Tumor Excision",
        "masks": [{"x": 0, "y": 0, "width": 1, "height": 1}],
        "start_s": 0,
        "end_s": 1,
    }
    for method, path in NEEDS:
        if re.search(r"\{(name|item_id|run_id|job_id|participant_id)\}", path):
            response = client.request(method, path.format(**ids), json=body, params={"second": 0})
            assert response.status_code == 404, (method, path)
    assert (
        client.post("/api/v1/studies", json={"slug": "x", "copy_of": "cholec80"}).status_code == 404
    )
    assert [row["slug"] for row in ok(client.get("/api/v1/studies"))["rows"]] == ["rapn"]


def test_only_the_installations_owner_reaches_server_folders(filmed):
    wanted = {"videos_folder": ".", "annotations_folder": "."}
    assert client_for(filmed, "owner").post(f"{API}/imports", json=wanted).status_code == 403
    for outside in ("..", "/"):
        response = client_of(filmed).post(
            f"{API}/imports", json=wanted | {"videos_folder": outside}
        )
        assert "is no folder within" in response.json()["detail"]
