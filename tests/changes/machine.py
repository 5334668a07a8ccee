"""Researchers and readers who do anything, in any order. Add each new action here as a rule.

Which reader gets which procedure is left to chance, so no rule's arguments may depend on the state.
A rule takes a number instead, and picks with it from what there is.
"""

import copy
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from phasepanel.actions.asking import ask_here, order_runs
from phasepanel.actions.change import Caller
from phasepanel.actions.runs import import_run
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.errors import UserError
from phasepanel.runs.asking.function import function_model
from phasepanel.runs.asking.job import ask_model
from phasepanel.runs.asking.plans import Order
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.inputs import sources_of
from phasepanel.worker.execute import execute
from tests.changes import rules
from tests.changes.site import ALIAS, PROCEDURES, Site, first_file
from tests.support.installations import CONFIRMED, SLUG, write_annotations
from tests.support.participants import HttpParticipant
from tests.support.researchers import client_of
from tests.support.screening import CUT_ONLY

REASON = {"reason": "A test"}
MASKS = [{"x": x, "y": 0.3, "width": 0.15, "height": 0.3} for x in (0.2, 0.5, 0.8)]
DECISIONS = ("acceptance", "reopening", "mask", "exclusion")
PROFESSIONS = ("Medical Student", "Consultant")

numbers = st.integers(0, 11)
procedures = st.sampled_from(PROCEDURES)


def pick(things, number):
    return things[number % len(things)] if things else None


def _other_epochs(document):
    document["training"]["epochs"] += 1


def _other_seed(document):
    document["seed"] += 1


def _rename_a_phase(document):
    phase = document["phases"][0]
    phase["aliases"].append(phase["name"])
    phase["name"] += " again"


def _move_the_alias(document):
    for phase in document["phases"][1:]:
        phase["aliases"] = [] if phase["aliases"] else [ALIAS]


def _exclude_students(document):
    plan = document["analysis"]["exclude"]
    plan["profile"] = {} if plan["profile"] else {"profession": ["Medical Student"]}


EDITS = (_other_epochs, _other_seed, _rename_a_phase, _move_the_alias, _exclude_students)


class Study(RuleBasedStateMachine):
    """`taken` counts what was accepted, so that a test can tell that the actions were reached."""

    first_file = staticmethod(first_file)

    def __init__(self, folder, recordings, database_url, taken):
        super().__init__()
        folder = Path(tempfile.mkdtemp(dir=folder))
        self.site = Site(folder, recordings, database_url, self.first_file())
        self.memory, self.taken = rules.Memory(), taken
        # A new site has signed its items off.
        self.memory.confirmed = {item["id"] for item in self.site.items() if item["conditions"]}
        self.files, self.backups = [self.first_file()], []
        self.back_up()

    def teardown(self):
        self.site.close()

    def did(self, what, is_accepted=True):
        self.taken[what] += bool(is_accepted)
        return is_accepted

    @initialize(is_live=st.booleans())
    def begin(self, is_live):
        if is_live:
            self.consent(PROFESSIONS[1], reopens=True)
            self.answer(0, finishes=True)
            self.consent(PROFESSIONS[0], reopens=False)
            self.add_a_run(20)

    @invariant()
    def the_rules_hold(self):
        for holds in rules.RULES:
            holds(self.site, self.memory)

    # The study file, the annotations and the items

    @rule(change=st.sampled_from(EDITS), pauses=st.booleans())
    def edit(self, change, pauses):
        if pauses:
            self.site.attempt("PUT", "/status", {"status": "paused"})
        document = self.site.get("/definition")
        change(document)
        if self.did("edit", self.site.attempt("PUT", "/definition", document)):
            self.files.append(self.site.get("/file").text)

    @rule(number=numbers)
    def upload_an_older_file(self, number):
        older = pick(self.files, number)
        text = older if isinstance(older, str) else tomli_w.dumps(older)
        headers = {"Content-Type": "application/octet-stream"}
        if self.did("older file", self.site.attempt("PUT", "/file", content=text, headers=headers)):
            # It may name a mask that was lifted since, which is then in force again.
            masks = self.site.get("/definition")["picture"]["masks"]
            self.memory.masks += [(None, m) for m in masks if (None, m) not in self.memory.masks]

    @rule(language=st.sampled_from(("de", "ja")), number=numbers)
    def translate_and_offer_a_language(self, language, number):
        texts = {"texts": {"texts.consent": f"Version {number}"}}
        self.did("translate", self.site.attempt("PATCH", f"/languages/{language}/texts", texts))
        self.did("language", self.site.attempt("PUT", f"/languages/{language}"))

    @rule(end_s=st.sampled_from((39, 40)), out_of_body=st.sets(procedures, max_size=1))
    def import_again(self, end_s, out_of_body):
        self.site.import_annotations(end_s=end_s, out_of_body=out_of_body)
        segments = self.site.export("segments")
        # A stretch that a researcher left out is excluded too, but lies elsewhere.
        self.memory.out_of_body |= {r["procedure"] for r in segments if r["label"] == "out of body"}
        self.did("import")

    @rule()
    def prepare(self):
        self.site.attempt("POST", "/preparation", {"allow_exclusions": True, **CUT_ONLY})
        self.site.work()
        self.did("prepare")

    @rule()
    def sign_off(self):
        self.site.sign_off()
        self.memory.confirmed |= {item["id"] for item in self.site.items() if item["conditions"]}
        self.did("sign off")

    @rule(name=procedures, mask=st.sampled_from(MASKS), on_all=st.booleans(), waits=st.booleans())
    def mask(self, name, mask, on_all, waits):
        body = {"masks": [mask], "all_procedures": on_all, **REASON}
        assert self.did("mask", self.site.attempt("POST", f"/procedures/{name}/masks", body))
        if (added := (None if on_all else name, mask)) not in self.memory.masks:
            self.memory.masks.append(added)
        if waits:
            self.site.work()

    @rule(number=numbers)
    def lift_a_mask(self, number):
        if row := pick(self.site.rows("/restrictions", kind="mask"), number):
            assert self.did("lift", self.site.attempt("DELETE", f"/restrictions/{row['id']}"))
            mask = next(m for m in MASKS if f"at {m['x']}," in row["description"])
            self.memory.masks.remove((row["procedure"], mask))

    @rule(number=numbers)
    def redraw(self, number):
        item = pick(self.site.items(), number)
        if item and self.did("redraw", self.site.attempt("POST", f"/items/{item['id']}/redraw")):
            self.memory.hidden_seconds.add((item["procedure"], item["second"]))

    @rule(number=numbers)
    def leave_a_stretch_out(self, number):
        if item := pick(self.site.items(), number):
            stretch = {"start_s": item["second"], "end_s": item["second"] + 1, **REASON}
            path = f"/procedures/{item['procedure']}/stretches"
            assert self.did("leave out", self.site.attempt("POST", path, stretch))
            self.memory.hidden_seconds.add((item["procedure"], item["second"]))

    @rule(number=numbers, decisions=st.lists(st.sampled_from(DECISIONS), max_size=2))
    def raise_a_flag_and_decide(self, number, decisions):
        site, memory = self.site, self.memory
        if item := pick(site.items(), number):
            body = {"flags": [site.raise_flag(item, MASKS[0])], "rectangle": MASKS[0], **REASON}
            self.did("flag")
            for decision in decisions:
                # Reopening would lift what was hidden, which `memory` does not follow.
                if site.attempt("POST", f"/flags/{decision}", body) and decision in DECISIONS[2:]:
                    if decision == "mask":
                        added = (item["procedure"], MASKS[0])
                        memory.masks += [added] * (added not in memory.masks)
                    else:
                        memory.hidden_seconds.add((item["procedure"], item["second"]))
                    break

    @rule(number=numbers, whole=st.booleans())
    def withdraw_an_item_or_procedure(self, number, whole):
        if item := pick(self.site.items(), number):
            path = f"/procedures/{item['procedure']}" if whole else f"/items/{item['id']}"
            assert self.did("withdraw", self.site.attempt("POST", f"{path}/withdrawal", REASON))
            self.memory.hidden_seconds.add((item["procedure"], item["second"]))
            self.memory.withdrawn_procedures |= {item["procedure"]} if whole else set()

    # People

    @rule(profession=st.sampled_from(PROFESSIONS), reopens=st.booleans(), invited=st.booleans())
    def consent(self, profession, reopens, invited=False):
        site, memory = self.site, self.memory
        if reopens:
            self.sign_off()
            site.attempt("PUT", "/status", {"status": "open", **CONFIRMED})
        if invited:
            assert self.did("invite", site.attempt("POST", "/links", {"count": 1}))
        browser = site.visitor(site.rows("/links")[-1]["link"] if invited else None)
        if self.did("consent", browser.consent(profession=profession)):
            row = site.rows("/participants")[0]
            theirs = {item["id"] for item in site.items() if item["procedure"] == row["procedure"]}
            assert theirs <= memory.confirmed
            assert row["procedure"] not in {flag["procedure"] for flag in site.rows("/flags")}
            assert browser.begin() == "section"
            assert len(browser.questions) == 2
            browser.private_code = browser.code
            memory.readers.append(
                rules.Reader(browser, row["id"], row["procedure"], browser.questions)
            )

    @rule(number=numbers, finishes=st.booleans())
    def answer(self, number, finishes):
        if reader := pick(self.memory.readers, number):
            browser = reader.browser
            while browser.visit() in ("section", "feedback"):
                is_question = browser.step == "section"
                reply = browser.answer(browser.questions[0]) if is_question else browser.feedback()
                assert self.did("answer", reply.is_success), reply.text
                if not finishes:
                    break

    @rule(number=numbers)
    def exclude_or_include(self, number):
        present = {row["id"] for row in self.site.rows("/participants")} - self.memory.withdrawn
        if who := pick([r.id for r in self.memory.readers if r.id in present], number):
            was_excluded = who in self.memory.excluded
            method, path = "DELETE" if was_excluded else "PUT", f"/participants/{who}/exclusion"
            assert self.did("exclude", self.site.attempt(method, path, REASON))
            self.memory.excluded ^= {who}
            self.memory.included_again += was_excluded

    @rule(number=numbers)
    def a_participant_withdraws(self, number):
        if reader := pick(self.memory.readers, number):
            code = {"private_code": reader.browser.private_code}
            if self.did(
                "leave", reader.browser.visit("/withdraw", "POST", data=code) == "withdrawn"
            ):
                self.memory.withdrawn.add(reader.id)

    @rule(backs_up=st.booleans())
    def add_and_remove_a_member(self, backs_up):
        site = self.site
        client = client_of(site.store, "editor", site.study, app=site.app)
        preview = HttpParticipant(client, f"/s/{SLUG}")
        preview.page = preview.request("POST", f"/admin/studies/{SLUG}/preview").text
        has_begun = preview.step == "begin" and preview.begin() == "section"
        preview.first_questions = preview.questions if has_begun else []
        if backs_up:
            self.back_up()
        (member,) = site.get("/members")
        assert self.did("remove member", site.attempt("DELETE", f"/members/{member['id']}"))
        self.memory.removed.append((client, preview))

    @rule()
    def replace_the_link(self):
        self.memory.old_links.append(self.site.get("/link")["link"])
        assert self.did("new link", self.site.attempt("POST", "/link"))

    @rule(number=numbers, replaces=st.booleans())
    def end_a_personal_link(self, number, replaces):
        if row := pick(self.site.rows("/links", state="unfinished"), number):
            path = f"/links/{row['invitation_id']}"
            request = ("POST", f"{path}/replacement") if replaces else ("DELETE", path)
            assert self.did("end link", self.site.attempt(*request))
            self.memory.old_links.append(row["link"])

    @rule(students=st.integers(0, 3))
    def set_a_quota(self, students):
        self.did("quota", self.site.attempt("PUT", "/quotas", {"Medical Students": students}))

    # Runs, reports and backups

    @rule(turn_s=st.integers(10, 30))
    def add_a_run(self, turn_s):
        site, document = self.site, self.site.get("/definition")
        first, second, _ = (phase["name"] for phase in document["phases"])
        path = site.folder / "predictions.csv"
        write_annotations(
            path, dict.fromkeys(PROCEDURES, ((first, 0, turn_s), (second, turn_s, 40)))
        )
        caller, name = Caller(site.store, site.study.id), f"turns-at-{turn_s}"
        run = import_run(caller, path, name=name, options=ReadOptions(), findings=Findings())
        if self.did("run", run):
            self.memory.runs[run.public_id] = rules.run_inputs(site, self.memory)
            document["analysis"]["runs"] = {"resnet50": run.public_id}
            assert site.attempt("PUT", "/definition", document)

    @rule(number=numbers, part=st.sampled_from(("secondary", "off")))
    def choose_a_model(self, number, part):
        if row := pick(self.site.get("/models"), number):
            chosen = {
                "model": row["model"],
                "conditions": {row["conditions"][0]["condition"]: part},
            }
            self.did("choose", self.site.attempt("PATCH", "/models", {"models": [chosen]}))

    @rule(seed=numbers, delete=st.booleans())
    def import_features(self, seed, delete):
        site, draw = self.site, np.random.default_rng(seed)
        with site.store.read() as session:
            sources = sources_of(session, study=site.study)
        (folder := site.folder / "own-features").mkdir(exist_ok=True)
        for name, source in sources.items():
            np.save(folder / f"{name}.npy", draw.random((source.recording.seconds, 4)))
        if site.attempt("POST", "/features", {"folder": str(folder), "trunk": "own"}) and delete:
            assert site.attempt("DELETE", "/features?trunk=own")

    @rule()
    def ask_a_model(self):
        caller, asking, sent = Caller(self.site.store, self.site.study.id), Asking(model="m:f"), []
        cleared = {item["id"] for item in self.site.items()} & self.memory.confirmed
        with suppress(UserError):
            run, *_ = order_runs(caller, Order("asked", asking, condition="frame"))
            model = function_model(lambda pictures, _, options: sent.append(pictures) or options[0])
            execute(ask_here(caller, run), partial(ask_model, run=run, asking=asking, model=model))
        assert len(sent) <= len(cleared) * len(self.site.get("/definition")["prompts"] + ["phase"])
        self.did("ask", sent)

    @rule()
    def report(self):
        assert self.did("report", self.site.attempt("POST", "/report"))
        self.site.work()
        assert self.site.get("/report").headers["content-disposition"].endswith('report-live.zip"')

    @rule()
    def back_up(self):
        path = self.site.folder / f"backup{len(self.backups)}.zip"
        write_backup(self.site.store, out=path)
        self.backups.append((path, copy.deepcopy((self.memory.frozen, self.memory.runs))))
        self.did("backup")

    @rule(number=numbers)
    def restore(self, number):
        path, then = pick(self.backups, number)
        restore(self.site.store.settings, backup=path, replace=True)
        self.memory.frozen, self.memory.runs = copy.deepcopy(then)
        self.did("restore")
