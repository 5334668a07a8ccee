"""What must hold after every change. `Memory` is what the test itself knows to have happened."""

import io
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from phasepanel.reports.files import as_json
from phasepanel.reports.service import build_results
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Assignment, Participant
from tests.changes.site import ALIAS, OUT_OF_BODY
from tests.support.cards import is_black
from tests.support.installations import API


@dataclass
class Reader:
    browser: object
    id: str
    procedure: str
    # Those of their first section.
    questions: list


@dataclass
class Memory:
    """A restore takes back only `frozen` and `runs`. The rest outlasts it."""

    readers: list = field(default_factory=list)
    # Pairs of a procedure, or None for all, and a rectangle.
    masks: list = field(default_factory=list)
    # Pairs of a procedure and a second.
    hidden_seconds: set = field(default_factory=set)
    confirmed: set = field(default_factory=set)
    out_of_body: set = field(default_factory=set)
    withdrawn_procedures: set = field(default_factory=set)
    excluded: set = field(default_factory=set)
    withdrawn: set = field(default_factory=set)
    included_again: int = 0
    # Each removed member's client, and the questions of their preview.
    removed: list = field(default_factory=list)
    old_links: list = field(default_factory=list)
    frozen: dict | None = None
    # What each run was made from, by its id.
    runs: dict = field(default_factory=dict)


def run_inputs(site, memory):
    phases = [phase["name"] for phase in site.get("/definition")["phases"]]
    masks = sorted({json.dumps(mask) for mask in memory.masks})
    return phases, site.export("segments"), masks


def rule_1_seats(site, memory):
    """No seat is held twice, and only by someone who may count."""
    held = select(Assignment.procedure_id, Assignment.seat, Participant).join(Participant)
    with site.store.read() as session:
        rows = session.execute(
            held.where(Assignment.taken_back_at.is_(None), Participant.cohort == "live")
        ).all()
    assert len({(procedure, seat) for procedure, seat, _ in rows}) == len(rows)
    assert all(who.status in ("started", "finished") for *_, who in rows)
    assert not {who.public_id for *_, who in rows} & (memory.excluded | memory.withdrawn)
    seats = site.get("/definition")["design"]["readers_per_procedure"]
    further = (max(n - seats, 0) for n in Counter(procedure for procedure, *_ in rows).values())
    assert sum(further) <= memory.included_again


def rule_3_private(site, memory):
    """A picture goes to its holder alone, and only with its masks."""
    for reader, other in zip(memory.readers, [*memory.readers[1:], None], strict=False):
        for question in reader.questions:
            assert (other.browser if other else site.visitor()).stimulus(
                question
            ).status_code == 404
            picture = reader.browser.stimulus(question)
            if picture.status_code == 200:
                assert reader.id not in memory.excluded | memory.withdrawn
                assert reader.procedure not in memory.withdrawn_procedures
                _assert_masked(picture.content, reader.procedure, memory)
    for client, preview in memory.removed:
        assert client.get(API).status_code in (401, 404)
        assert all(preview.stimulus(one).status_code == 404 for one in preview.first_questions)


def rule_7_frozen(site, memory):
    """Once a live participant has answered, the protocol and the items shown stay as they are."""
    if not site.get("")["frozen_at"]:
        assert memory.frozen is None
        return
    definition = site.get("/definition")
    now = {key: definition[key] for key in ("seed", "sampling", "texts", "design", "profile")}
    now["phases"] = [phase["name"] for phase in definition["phases"]]
    for language in definition["languages"]:
        now["consent", language] = definition["translations"].get(language, {}).get("texts.consent")
    now["hash"] = site.get("/protocol").text.split("`")[1]
    shown = {row["name"] for row in site.rows("/procedures") if row["shown"]}
    for item in site.rows("/items"):
        if item["procedure"] in shown:
            now.setdefault(item["procedure"], []).append(
                (item["id"], item["second"], item["phase"])
            )
    assert all(now[key] == value for key, value in (memory.frozen or {}).items())
    memory.frozen = now


def rule_10_nothing_stale(site, memory):
    """Timelines follow the study file, items their timeline, and runs say when they are behind."""
    phases = site.get("/definition")["phases"]
    meant = next(phase["name"] for phase in phases if ALIAS in phase["aliases"])
    segments = [row for row in site.export("segments") if row["excluded"] == "0"]

    def phase_at(procedure, second):
        spans = (s for s in segments if s["procedure"] == procedure)
        return next(s["label"] for s in spans if float(s["start_s"]) <= second < float(s["end_s"]))

    assert all(phase_at(name, 25) == meant for name in {row["procedure"] for row in segments})
    assert all(
        item["phase"] == phase_at(item["procedure"], item["second"]) for item in site.items()
    )
    runs, inputs = site.rows("/runs"), run_inputs(site, memory)
    asked, runs = ([r for r in runs if (r["origin"] == "asked") == is_] for is_ in (True, False))
    if any(run["complete"] and not run["outdated"] for run in asked):
        replied = {row["item_id"] for row in site.export("replies") if row["reply"]}
        assert replied == {item["id"] for item in site.items()}
    assert {run["id"] for run in runs} == set(memory.runs)
    assert all(run["outdated"] for run in runs if _differ(memory.runs[run["id"]], inputs))


def _differ(then, now):
    """An imported run need not cover every procedure, so only those that it had count."""
    had = {row["procedure"] for row in then[1]}
    masks = [[m for m in side[2] if json.loads(m)[0] in (None, *had)] for side in (then, now)]
    segments = [row for row in now[1] if row["procedure"] in had]
    return set(then[0]) != set(now[0]) or then[1] != segments or masks[0] != masks[1]


def rule_11_hidden(site, memory):
    """Whatever was hidden still is."""
    for item in site.items():
        procedure, second = item["procedure"], item["second"]
        assert (procedure, second) not in memory.hidden_seconds
        assert procedure not in memory.withdrawn_procedures
        assert not (procedure in memory.out_of_body and OUT_OF_BODY[0] <= second <= OUT_OF_BODY[1])
        if "frame" in item["conditions"]:
            _assert_masked(
                site.get(f"/items/{item['id']}/stimuli/frame").content, procedure, memory
            )
    excluded = {row["procedure"] for row in site.export("segments") if row["excluded"] == "1"}
    assert memory.out_of_body - memory.withdrawn_procedures <= excluded | _emptied(site)
    standings = {row["participant_id"]: row["standing"] for row in site.export("participants")}
    assert all(standings.get(who, "withdrawn") == "withdrawn" for who in memory.withdrawn)
    assert all(
        standings.get(who, "excluded") == "excluded" for who in memory.excluded - memory.withdrawn
    )
    assert not {row["participant_id"] for row in site.export("responses")} & memory.withdrawn
    for link in memory.old_links:
        visitor = site.visitor(link)
        assert (visitor.open(), visitor.step) == (None, "link")


def _emptied(site):
    """Procedures whose items have all been withdrawn, one by one."""
    return {
        row["name"]
        for row in site.rows("/procedures")
        if row["withdrawn_items"] and not row["items"]
    }


def _assert_masked(picture, procedure, memory):
    for where, mask in memory.masks:
        assert where not in (None, procedure) or is_black(picture, mask), (procedure, mask)


def same_numbers_everywhere(site, _):
    """The overview, the participants page, the exports and the report, against a count of ours."""
    people = site.export("participants")
    standings = Counter(row["standing"] for row in people)
    overview = site.get("/overview")
    assert +Counter(overview["standings"]) == standings
    assert Counter(row["standing"] for row in site.rows("/participants")) == standings

    scores = defaultdict(lambda: defaultdict(list))
    for row in site.export("responses"):
        if row["analysed"] == "1":
            assert row["correct"] == str(int(row["answer"] == row["phase"]))
            scores[row["group"], row["condition"]][row["participant_id"]].append(
                int(row["correct"])
            )
    ours = {key: fmean(map(fmean, readers.values())) for key, readers in scores.items()}
    shown = {
        (a["group"], a["condition"]): a["people"] for a in overview["accuracies"] if a["readers"]
    }
    assert shown == pytest.approx(ours)

    with site.store.read() as session:
        study = session.get_one(Study, site.study.id)
        report = json.loads(
            json.dumps(as_json(build_results(session, study=study, cohort=Cohort.LIVE)))
        )
    flow = {row["step"]: row["n"] for row in report["tables"]["flow_participants"]["rows"]}
    assert (flow["Started"], flow["In the analysis"], flow["Excluded"]) == (
        len(people),
        standings["analysed"],
        standings["excluded"],
    )
    _assert_same_accuracies(site, report, overview, ours)

    stored = site.owner.get(f"{API}/report")
    if stored.is_success and stored.headers["content-disposition"].endswith('report-live.zip"'):
        assert json.loads(ZipFile(io.BytesIO(stored.content)).read("results.json")) == report


def _assert_same_accuracies(site, report, overview, ours):
    """People's accuracy, and that of the run named in the study file on the same stills."""

    def cells(table, column):
        rows = report["tables"].get(table, {}).get("rows", [])
        known = (row for row in rows if row["group"] != EVERYONE and row[column] is not None)
        return {(row["group"], row["condition"]): row[column] for row in known}

    assert cells("table3_performance", "accuracy") == pytest.approx(ours)
    named = site.get("/definition")["analysis"]["runs"].get("resnet50")
    predicted = {p["item_id"]: p for p in site.export("predictions") if p["run_id"] == named}
    paired = defaultdict(list)
    for row in site.export("responses"):
        if row["analysed"] == "1" and row["condition"] == "frame" and row["item_id"] in predicted:
            paired[row["group"], "frame"].append(
                predicted[row["item_id"]]["answer"] == row["phase"]
            )
    models = {key: fmean(scores) for key, scores in paired.items()}
    rows = (row for row in overview["accuracies"] if row["paired_model"] is not None)
    assert {(a["group"], a["condition"]): a["paired_model"] for a in rows} == pytest.approx(models)
    assert cells("people_models", "model_accuracy") == pytest.approx(models)


RULES = (
    rule_1_seats,
    rule_3_private,
    rule_7_frozen,
    rule_10_nothing_stale,
    rule_11_hidden,
    same_numbers_everywhere,
)
