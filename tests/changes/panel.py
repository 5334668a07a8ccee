"""The same actions on a panel: all read everything, and after a washout again with a model."""

from collections import defaultdict
from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule
from sqlalchemy import select

from phasepanel.db.base import utcnow
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Run
from phasepanel.studies import models
from phasepanel.survey.models import Assignment, Participant, Question, Suggestion
from tests.changes import rules
from tests.changes.machine import PROFESSIONS, Study, numbers, pick
from tests.changes.site import first_file
from tests.support.installations import CONFIRMED
from tests.survey.readers import change, rows


class Panel(Study):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # Each question's suggestion, as it was first seen.
        self.suggested = {}

    @staticmethod
    def first_file():
        document = first_file()
        document["conditions"][1] |= {"model": "resnet50", "assist": "after"}
        design = {"procedures_per_reader": "all", "readers_per_procedure": 3, "washout_days": 7}
        document["design"] |= design
        return document

    @initialize(is_live=st.booleans())
    def begin(self, is_live):
        self.add_a_run(20)
        if is_live:
            self.consent(PROFESSIONS[1], reopens=True)
            self.answer(0, finishes=True)
            self.add_a_run(25)
            self.consent(PROFESSIONS[0], reopens=False)

    @invariant()
    def the_rules_hold(self):
        for holds in (rules.rule_7_frozen, rules.rule_10_nothing_stale, rules.rule_11_hidden):
            holds(self.site, self.memory)
        with self.site.store.read() as session:
            self._all_have_the_same_procedures(session)
            self._suggestions_are_of_the_fixed_run_and_stay(session)

    def _all_have_the_same_procedures(self, session):
        held = select(Assignment.participant_id, Procedure.id, Assignment.seat).join(Procedure)
        held = held.where(Assignment.taken_back_at.is_(None), Assignment.seat.is_not(None))
        found, theirs = session.execute(held.where(~Procedure.withdrawn)).all(), defaultdict(set)
        for who, procedure, _ in found:
            theirs[who].add(procedure)
        assert len({frozenset(each) for each in theirs.values()}) <= 1
        assert len({row[1:] for row in found}) == len(found)
        assert len(theirs) <= 3 + self.memory.included_again

    def _suggestions_are_of_the_fixed_run_and_stay(self, session):
        fixed = session.get(models.Study, self.site.study.id).suggesting_runs
        query = (
            select(Question.public_id, Question.condition, Participant, Run.public_id)
            .add_columns(Suggestion.value)
            .join_from(Question, Participant)
            .outerjoin(Suggestion, Suggestion.question_id == Question.id)
            .outerjoin(Run, Run.id == Suggestion.run_id)
        )
        for question, condition, who, run, value in session.execute(query):
            assert (value is not None) == (condition == "snippet")
            assert self.suggested.setdefault(question, (run, value)) == (run, value)
            if value and who.cohort == "live" and who.status != "abandoned":
                assert run == fixed["snippet"]

    @rule(profession=st.sampled_from(PROFESSIONS), reopens=st.booleans())
    def consent(self, profession, reopens):
        site = self.site
        if reopens:
            self.sign_off()
            site.attempt("PUT", "/status", {"status": "open", **CONFIRMED})
        browser = site.visitor()
        if self.did("consent", browser.consent(profession=profession)):
            row = site.rows("/participants")[0]
            browser.begin()
            browser.private_code = browser.code
            self.memory.readers.append(rules.Reader(browser, row["id"], "", browser.questions))

    @rule(number=numbers, finishes=st.booleans())
    def answer(self, number, finishes):
        if reader := pick(self.memory.readers, number):
            browser = reader.browser
            while browser.visit() in ("section", "feedback"):
                if browser.step == "feedback":
                    assert browser.feedback().is_success
                else:
                    question, row = browser.questions[0], self._row(reader)
                    assert row.section == 1 or row.section_ended_at < utcnow() - timedelta(days=7)
                    assert self.did("answer", browser.answer(question).is_success)
                    assert row.section == 1 or browser.answer(question, second=True).is_success
                if not finishes:
                    break
            self.did("finish", browser.step == "scores")

    def _row(self, reader):
        return rows(self.site.store, select(Participant).filter_by(public_id=reader.id))[0]

    @rule()
    def wait_out_the_washout(self):
        then, waiting = utcnow() - timedelta(days=8), Participant.section == 2
        change(self.site.store, Participant, waiting, section_ended_at=then)

    @rule(number=numbers)
    def delete_a_run(self, number):
        site, document = self.site, self.site.get("/definition")
        if run := pick(list(self.memory.runs), number):
            document["analysis"]["runs"] = {}
            assert site.attempt("PUT", "/definition", document)
            if self.did("delete run", site.attempt("DELETE", f"/runs/{run}")):
                del self.memory.runs[run]
