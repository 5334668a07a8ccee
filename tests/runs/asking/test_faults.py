"""A server that misbehaves costs no stored answer, and adds no false one."""

import json
import threading
import time
from collections import Counter

import pytest
from sqlalchemy import select

from phasepanel.runs.models import Prediction, Run
from tests.runs.asking.site import ITEMS, KEY
from tests.support.model_server import (
    ModelServer,
    completion,
    hangs,
    hangs_up,
    responds,
    trickles,
)

WRONG = json.dumps(completion("Gallbladder packaging")).encode()


def stored(site):
    with site.store.read() as session:
        return Counter(session.scalars(select(Prediction.answer).join(Run).filter_by(model="vlm")))


def test_a_fault_of_transport_is_tried_again_and_is_never_an_answer(site, server):
    faults = [
        hangs,
        trickles,
        hangs_up,
        responds(200, WRONG, Content_Length=len(WRONG) + 1),
        responds(200, WRONG[:-3]),
        responds(200, WRONG + b" " * 2**20),
        responds(200, b"<html>Gallbladder packaging</html>"),
        responds(200, {"error": {"message": "Gallbladder packaging"}}),
        responds(200, {"choices": []}),
        responds(200, completion(None, finish_reason=None)),
        responds(200, completion("Gallbladder packaging", finish_reason="abort")),
        responds(500, WRONG),
        responds(503, None, Retry_After="soon"),
        responds(408),
    ]
    tries, lock = Counter(), threading.Lock()

    def script(number, seen):
        with lock:
            tries[seen.raw] += 1
            return faults.pop() if faults and tries[seen.raw] <= 2 else "Preparation"

    server.script = script
    job = site.ask(timeout_s=2, side_by_side=8)
    assert (job["status"], faults) == ("done", [])
    assert stored(site) == {"Preparation": ITEMS}
    (sent,) = site.audit("pictures_sent")
    assert sent["details"]["requests"] >= len(server.seen) >= ITEMS + 14


def test_a_throttle_is_waited_out_for_as_long_as_the_server_says(site, server):
    times = []

    def script(number, seen):
        times.append(time.monotonic())
        return responds(429, None, Retry_After=1) if number == 3 else "Preparation"

    server.script = script
    assert site.ask(side_by_side=1)["status"] == "done"
    assert times[3] - times[2] >= 1
    assert (stored(site), len(times)) == ({"Preparation": ITEMS}, ITEMS + 1)


def test_a_reply_that_is_no_answer_is_kept_and_counts_as_wrong(site, server):
    replies = [
        "Could be Preparation, though the clips suggest otherwise.",
        "I cannot tell",
        "=1+1",
        f"\0\ud800<script>{KEY}",
        "Preparation" + " " * 60_000 + "or not",
        responds(200, completion("Preparation", finish_reason="length")),
        responds(200, completion(None, refusal="I cannot help with that.")),
        "",
    ]
    server.script = lambda number, seen: replies[number - 1]
    assert site.ask()["status"] == "done"
    (run,) = site.runs()
    assert (run["item_accuracy"], run["item_abstentions"]) == (0, ITEMS)
    rows = site.export("replies")
    assert Counter(row["verdict"] for row in rows) == {"unusable": 4, "abstained": 1, "cut_off": 3}
    assert {replies[0], "\ufffd?<script>[key]"} <= {row["reply"] for row in rows}
    assert "'=1+1" in site.get("/exports/replies", format="csv").text


@pytest.mark.parametrize(
    ("reply", "most", "message"),
    [
        (responds(401, {"error": {"message": f"Bad key {KEY[:9]}***"}}), 1, "Check its key"),
        (responds(404, {"error": f"No model for {KEY}"}), 1, "has the model tiny"),
        (responds(400, {"detail": "Unknown model tiny"}), 3, "400: Unknown model tiny"),
        (responds(429, None, Retry_After=86_400), 1, "pause of 86,400 s"),
    ],
)
def test_a_refusal_stops_the_job_at_once_and_says_why(site, server, reply, most, message):
    server.script = lambda number, seen: reply
    job = site.ask(side_by_side=1)
    assert (job["status"], len(server.seen), stored(site)) == ("failed", most, {})
    assert message in job["message"]
    assert KEY[:9] not in json.dumps([job, site.get("/audit")])
    assert [run["status"] for run in site.runs()] == ["failed"]


def test_rule_3_no_redirect_and_no_proxy_takes_pictures_elsewhere(site, server, monkeypatch):
    with ModelServer() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        server.script = lambda *_: responds(307, None, Location=f"{other.url}/chat/completions")
        job = site.ask(side_by_side=1)
    assert "redirect" in job["message"]
    assert (len(server.seen), other.seen, stored(site)) == (1, [], {})


def test_a_server_that_dies_half_way_loses_nothing_and_nothing_is_asked_twice(site, server):
    server.script = lambda number, seen: "Preparation" if number <= 3 else hangs_up
    job = site.ask(side_by_side=1)
    answered = {seen.raw for seen in server.seen[:3]}
    assert (job["status"], stored(site)) == ("failed", {"Preparation": 3})
    assert not site.runs()[0]["complete"]
    assert site.export("replies") == []

    server.script, server.seen = lambda *_: "Clipping and cutting", []
    assert site.post("/asking/estimate", site.inquiry())["requests"] == ITEMS - 3
    site.post(f"/runs/{site.runs()[0]['id']}/retry")
    site.work()
    assert stored(site) == {"Preparation": 3, "Clipping and cutting": ITEMS - 3}
    assert len({seen.raw for seen in server.seen} - answered) == len(server.seen) == ITEMS - 3

    server.die()
    assert site.ask()["status"] == "done"
    assert [run["complete"] for run in site.runs()] == [True]
    assert "connection" in site.ask(name="other")["message"]


def test_one_picture_that_is_always_refused_does_not_hold_up_the_others(site, server):
    def script(number, seen):
        return responds(400) if seen.raw == server.seen[0].raw else "Preparation"

    server.script = script
    assert "1 of 8 requests failed" in site.ask()["message"]
    assert stored(site) == {"Preparation": ITEMS - 1}


def test_requests_go_side_by_side_and_cancelling_does_not_wait_for_them(site, server):
    def script(number, seen):
        if number == 5:  # Two have their reply, and three are under way.
            site.post(f"/runs/{site.runs()[0]['id']}/cancel")
        return "Preparation" if number <= 2 else hangs

    server.script = script
    assert site.ask(side_by_side=3, timeout_s=600)["status"] == "cancelled"
    assert (stored(site), len(server.seen)) == ({"Preparation": 2}, 5)
    assert site.audit("pictures_sent")[0]["details"]["pictures"] == 5
