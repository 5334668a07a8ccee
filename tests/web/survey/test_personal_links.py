"""A personal link admits one person, and never leads the team to them."""

import csv
import io
import re

import pytest
from sqlalchemy import select

from phasepanel.backup.restore import restore
from phasepanel.studies.links import coded_path, shared_links
from phasepanel.studies.models import PersonalLink
from tests.backup.helpers import backed_up
from tests.support.researchers import client_of, ok
from tests.survey.readers import rows
from tests.web.survey.site import Site

API = "/api/v1/studies/cholec80"


@pytest.fixture
def site(store):
    return Site(store, procedures=4)


def invite(site, count=1, **given):
    return site.api("POST", "/links", {"count": count} | given)["links"]


def marks(site):
    """Whether each link was opened and finished."""
    return [(row["opened"], row["finished"]) for row in site.api("GET", "/links")["rows"]]


def step_at(site, link):
    """What a browser without cookies is shown."""
    visitor = site.visitor(link["link"])
    visitor.open()
    return visitor.step


def started(site, link, **profile):
    visitor = site.visitor(link["link"])
    assert visitor.consent(**profile), visitor.page
    return visitor


def touch(site, link):
    visitor = site.visitor(link["link"])
    assert visitor.request("POST", f"{visitor.root}/opened", data=visitor.open()).is_success


def test_a_link_is_spent_by_consent_and_not_by_being_fetched_or_opened(site):
    (link,) = invite(site)
    assert [step_at(site, link), step_at(site, link)] == ["consent", "consent"]
    assert marks(site) == [(False, False)]
    touch(site, link)
    assert marks(site) == [(True, False)]
    reader = started(site, link)
    assert (step_at(site, link), marks(site)) == ("used_link", [(True, False)])
    reader.finish()
    assert (step_at(site, link), marks(site)) == ("used_link", [(True, True)])
    assert [person.personal_link_id for person in site.participants] == [None]
    assert site.visitor().consent(), "the shared link works beside it"


def test_a_lost_reply_and_a_second_tab_lead_to_the_same_participant(site):
    (link,) = invite(site)
    visitor, without_cookies = site.visitor(link["link"]), site.visitor(link["link"])
    first_tab, second_tab = visitor.open(), visitor.open()
    assert without_cookies.visit("/start", "POST", data=first_tab) == "begin"
    code = without_cookies.code
    without_cookies.client.cookies.clear()
    assert without_cookies.visit("/start", "POST", data=first_tab) == "begin"
    visitor.visit("/start", "POST", data=second_tab)
    assert "Is this still you?" in visitor.page
    assert (visitor.visit(), visitor.code, without_cookies.code) == ("begin", code, code)
    assert visitor.visit("/leave", "POST") == "signed_out"
    assert len(site.participants) == 1


def test_the_next_person_at_a_shared_computer_uses_their_own_link(site):
    first, second = invite(site, 2)
    browser = started(site, first)
    browser.link = second["link"]
    assert browser.open() is None
    assert browser.visit("/leave", "POST") == "consent"
    assert browser.consent()
    assert marks(site) == [(True, False)] * 2


def test_whoever_withdraws_or_is_ineligible_keeps_the_link_spent_and_gets_no_reminder(store):
    site = Site(store, analysis={"exclude": {"profile": {"took_part_before": ["Yes"]}}})
    links = invite(site, 2)
    reader = started(site, links[0])
    code = {"private_code": reader.code}
    assert reader.visit("/withdraw", "POST", data=code) == "withdrawn"
    assert not site.visitor(links[1]["link"]).consent(took_part_before="Yes")
    assert [step_at(site, link) for link in links] == ["used_link"] * 2
    assert marks(site) == [(True, True)] * 2
    assert [(p.personal_link_id, p.language) for p in site.participants] == [
        (None, "und"),
        (None, "en"),
    ]
    assert reader.visit("/resume", "POST", data=code) == "withdrawn"


def test_being_turned_away_spends_nothing_and_the_profile_decides_the_group(store):
    site = Site(store, access={"quotas": {"Medical Students": 0}})
    (link,) = invite(site, group="Consultants")
    visitor = site.visitor(link["link"])
    assert (visitor.consent(profession="Medical Student"), visitor.step) == (False, "group_full")
    assert (site.participants, site.held) == ([], [])
    started(site, link, profession="Fellow")
    assert site.api("GET", "/participants")["rows"][0]["group"] == "Surgical Trainees"


def test_rule_8_a_link_waits_out_the_pilot_and_may_be_the_only_way_in(store):
    site = Site(store, status="pilot", access={"link": "personal"})
    (link,) = invite(site)
    assert step_at(site, link) == "not_open"
    assert site.visitor().consent()
    site.set_status("open")
    shared = coded_path(site.study, shared_links(site.study)["live"].code)
    assert [step_at(site, {"link": each}) for each in (shared, "/s/cholec80")] == ["link"] * 2
    started(site, link)
    assert [person.cohort for person in site.participants] == ["pilot", "live"]
    owner = client_of(store)
    assert "personal links only" in owner.get(f"{API}/link").json()["detail"]
    assert "personal links only" in ok(owner.get("/admin/studies/cholec80")).text


def test_a_link_of_one_study_does_not_admit_to_another(site):
    (link,) = invite(site)
    other = Site(site.store, slug="other")
    assert step_at(other, {"link": link["link"].replace("cholec80", "other")}) == "link"
    path = f"/api/v1/studies/other/links/{link['invitation_id']}"
    assert client_of(site.store).delete(path).status_code == 404


def test_revoking_and_replacing_end_the_link_and_not_its_participant(site):
    unused, used, done = invite(site, 3)
    reader, late = started(site, used), site.visitor(unused["link"])
    form = late.open()
    started(site, done).finish()
    site.api("DELETE", f"/links/{unused['invitation_id']}")
    fresh = site.api("POST", f"/links/{used['invitation_id']}/replacement")
    assert late.visit("/start", "POST", data=form) == "link"
    assert [step_at(site, link) for link in (unused, used, fresh)] == ["link", "link", "consent"]
    assert fresh["invitation_id"] == used["invitation_id"]
    assert reader.finish()
    assert step_at(site, fresh) == "used_link", "its holder has finished after all"
    again = client_of(site.store).post(f"{API}/links/{done['invitation_id']}/replacement")
    assert "take part twice" in again.json()["detail"]
    (revoked,) = site.api("GET", "/links?state=revoked")["rows"]
    assert (revoked["invitation_id"], revoked["link"]) == (unused["invitation_id"], None)


def test_whoever_must_start_again_after_a_change_of_protocol_can(site):
    (link,) = invite(site)
    reader = started(site, link)
    site.set_status("paused")
    site.api("PUT", "/definition", site.api("GET", "/definition") | {"texts": {"minutes": 5}})
    site.set_status("open")
    assert reader.visit() == "changed"
    assert reader.visit("/leave", "POST") == "consent"
    assert reader.consent()
    assert step_at(site, link) == "used_link"


@pytest.mark.parametrize("is_lost", [False, True], ids=["replaced", "lost"])
def test_rule_11_a_restore_makes_no_link_fresh(site, is_lost):
    spent, revoked, replaced, unused = invite(site, 4)
    store, backup = site.store, backed_up(site.store)
    later_spent, later = invite(site, 2)
    started(site, spent), started(site, later_spent)
    site.api("DELETE", f"/links/{revoked['invitation_id']}")
    fresh = site.api("POST", f"/links/{replaced['invitation_id']}/replacement")
    if is_lost:
        store.engine.dispose()
        for file in store.media_dir.glob("phasepanel.sqlite3*"):
            file.unlink()
    restore(store.settings, backup=backup, replace=True)
    site.set_status("open")
    steps = [step_at(site, link) for link in (spent, revoked, replaced, unused)]
    assert steps == ["used_link", "link", "link", "consent"]
    steps = [step_at(site, link) for link in (later_spent, later, fresh)]
    assert steps == (["link"] * 3 if is_lost else ["used_link", "consent", "consent"])


@pytest.mark.parametrize("way", ["older file", "restore"])
def test_rule_11_a_shared_link_that_was_turned_off_stays_dead(site, way):
    shared, older, backup = (
        site.api("GET", "/link"),
        site.api("GET", "/definition"),
        backed_up(site.store),
    )
    site.api("PUT", "/definition", older | {"access": {"link": "personal"}})
    if way == "restore":
        restore(site.store.settings, backup=backup, replace=True)
        site.set_status("open")
    else:
        site.api("PUT", "/definition", older)
    assert [step_at(site, link) for link in (shared, site.api("GET", "/link"))] == [
        "link",
        "consent",
    ]


def test_nothing_that_the_team_is_shown_joins_a_link_to_a_participant(site):
    links, owner = invite(site, 3), client_of(site.store)
    logs = ("/audit", "/restrictions")
    before = [site.api("GET", path) for path in logs]
    started(site, links[2]).finish()
    reader = started(site, links[0])
    assert [site.api("GET", path) for path in logs] == before

    def texts(*paths):
        return "".join(ok(owner.get(path)) and owner.get(path).text for path in paths)

    tables = ("participants", "responses", "feedback", "codebook")
    about_people = texts(
        *(f"{API}/exports/{table}" for table in tables),
        *(f"{API}/{path}" for path in ("participants", "recruitment")),
        "/admin/studies/cholec80/participants",
    )
    for link in rows(site.store, select(PersonalLink)):
        assert not any(each in about_people for each in (link.public_id, link.code, link.key))
    about_links = texts(f"{API}/links", f"{API}/links.csv", "/admin/studies/cholec80/links")
    assert not any(person.public_id in about_links for person in site.participants)
    assert not re.search(r"\d\d:\d\d", about_links)
    listed = list(csv.DictReader(io.StringIO(texts(f"{API}/links.csv"))))
    assert [row["link"] for row in listed] == [link["link"] for link in links]
    assert ",".join(listed[0]) == "invitation_id,link,group,batch,opened,finished,revoked"

    # Acting on a participant changes no link, and opening a link gives no session.
    seen = marks(site)
    site.api("PUT", f"/participants/{site.participants[1].public_id}/exclusion", {"reason": "Test"})
    assert marks(site) == seen
    pages = [site.visitor(link["link"]) for link in (links[0], links[2])]
    assert [page.open() for page in pages] == [None, None]
    assert pages[0].page == pages[1].page
    assert reader.code not in pages[0].page
    assert pages[0].visit() == "signed_out"


def test_the_funnel_counts_links_by_their_group_and_people_by_their_profile(site):
    links = invite(site, 5, group="Consultants") + invite(site)
    started(site, links[0], profession="Consultant").finish()
    started(site, links[1], profession="Resident")
    touch(site, links[2])
    site.api("DELETE", f"/links/{links[3]['invitation_id']}")
    leaver = site.reader()
    leaver.visit("/withdraw", "POST", data={"private_code": leaver.code})
    funnel = site.api("GET", "/recruitment")["funnel"]
    assert [*funnel["total"].values()] == [5, 3, 2, 3, 1, 1, 3 / 5, 2 / 3, 1 / 3]
    assert {group: [*row.values()][:6] for group, row in funnel["by_group"].items()} == {
        "Medical Students": [None, None, None, 0, 0, 0],
        "Surgical Trainees": [None, None, None, 1, 0, 0],
        "Consultants": [4, 3, 2, 1, 1, 1],
        "Unknown": [1, 0, 0, 1, 0, 0],
    }
    assert {code: row["consented"] for code, row in funnel["by_language"].items()} == {
        "en": 2,
        "Unknown": 1,
    }
    assert site.api("GET", "/recruitment?cohort=pilot")["funnel"]["total"]["invited"] is None


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"count": 0}, "between 1 and 10,000"),
        ({"count": 10_001}, "between 1 and 10,000"),
        ({"count": 1, "group": "Fellow"}, "Choose from Medical Students, Surgical Trainees"),
    ],
)
def test_a_mistake_makes_no_link(site, given, advice):
    assert advice in client_of(site.store).post(f"{API}/links", json=given).json()["detail"]
    assert marks(site) == []
