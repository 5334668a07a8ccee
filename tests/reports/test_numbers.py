"""Each number in the prose of the three documents is one of results.json's, in the same order."""

import json
import re
from dataclasses import replace
from importlib.metadata import version

import pytest
from sqlalchemy import insert, select, update

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.db.base import utcnow
from phasepanel.items.models import Reference
from phasepanel.procedures.models import RecordingPart
from phasepanel.reports.content import Field, Table, Text, percent
from phasepanel.reports.document import Results
from phasepanel.reports.files import as_json
from phasepanel.reports.prose import say
from phasepanel.reports.sections.methods.sources import Source
from phasepanel.reports.service import build_results
from phasepanel.studies.models import Cohort, PersonalLink, Study
from tests.exports.designs import AFTER, assisted_study, expert_panel
from tests.exports.panels import add_run, change
from tests.reports.documents import html_prose, latex_prose, word_prose
from tests.reports.reading import paper_like

# Names and scales, which are the same in every study.
FIXED = r"(Table|Figure) S?\d+|95%|\bF1\b|\b0 to 1\b|\b1 to 5\b|add up to 100%|\w+/\w+\.(csv|pdf)"
NUMBER = r"[+−<]?\d(?:[\d,]*\d)?(?:\.\d+)?"
READERS = [html_prose, word_prose, latex_prose]


def with_more_runs_and_a_correction(store):
    study = paper_like(store, 8)
    add_run(store, study, "lstm60")
    add_run(store, study, "resnet50", fraction=0.5)
    corrected = {"item_id": 2, "prompt": "phase", "source": "correction", "value": "Preparation"}
    change(store, insert(Reference).values(**corrected))


def with_much_to_say_in_the_methods(store):
    study = paper_like(
        store,
        8,
        languages=["en", "de"],
        sampling={"items": 7},
        design={"practice_items": 2, "anchor_items": 3, "washout_days": 14},
        analysis={"exclude": {"median_response_under_ms": 1500, "failures_over_fraction": 0.25}},
    )
    add_run(store, study, "longcontext", recipe="frozen")
    plan = study.definition.analysis.model_copy(update={"margin_points": 7.5, "alpha": 0.01})
    first = study.definition.model_copy(update={"analysis": plan})
    change(
        store,
        update(Study).values(frozen_definition=first, frozen_at=utcnow()),
        update(RecordingPart).values(width=1920, height=1080, fps=29.97),
        insert(PersonalLink).values(study_id=study.id, batch=1, code="c", key="k"),
    )


STUDIES = {
    "varied": with_much_to_say_in_the_methods,
    "paper": with_more_runs_and_a_correction,
    "assisted": lambda store: assisted_study(store, [AFTER], readers=6, procedures=6),
    "panel": lambda store: expert_panel(store, readers=3),
}


def users_text(data):
    """What the study's authors named, taken from the study and not from the report."""
    definition = data.definition
    questions = [*definition.profile, *definition.feedback]
    return [
        *(name for run in data.runs for name in (run.title, run.model, run.id)),
        *(name for c in definition.conditions for name in (c.name, c.model or c.name)),
        *(f"{length_s} s snippets" for length_s in definition.snippet_lengths_s),
        *(text for question in questions for text in (question.label, *question.options)),
        *(prompt.label for prompt in definition.prompts),
        *(procedure.name for procedure in data.procedures),
        *definition.phase_names,
        *data.groups,
        *(name for run in data.runs for name in (run.trunk, run.pretrained_on) if name),
    ]


def unaccounted(results, read, names=()):
    """The blocks whose printed numbers are not their values, each with both lists."""
    stored = json.loads(json.dumps(as_json(results)))
    found = {}
    for name, text in read(results).items():
        rows = stored["tables"].get(name, {}).get("rows", [])
        # A footnote is a row's `remark`, and a reason is in `not_computed`, word for word.
        quoted = [row["remark"] for row in rows if row.get("remark")]
        quoted += stored["not_computed"].values() if name == "left_out" else []
        for words in sorted([*quoted, *names], key=len, reverse=True):
            if not re.fullmatch(NUMBER, words):
                text = text.replace(words, " ")
        printed = re.findall(NUMBER, re.sub(FIXED, " ", text))
        values = stored["values"].get(name, [])
        if len(printed) != len(values) or not all(map(is_rounded, printed, values)):
            found[name] = printed, [value["text"] for value in values]
        for value in (value for value in values if value["cell"]):
            cell = value["cell"]
            assert (
                stored["tables"][cell["table"]]["rows"][cell["row"]][cell["column"]]
                == value["value"]
            )
    return found


def is_rounded(printed, stored):
    """Whether the printed number is the stored one, to as many digits as are printed."""
    value = stored["value"] * stored["format"]["scale"]
    number = float(printed.lstrip("<").replace("−", "-").replace(",", ""))
    if printed.startswith("<"):
        return value < number
    return abs(number - value) <= 0.5 * 10 ** -len(printed.partition(".")[2]) + 1e-9


@pytest.mark.parametrize("design", STUDIES)
def test_each_number_in_the_prose_is_in_results_json(store, design):
    STUDIES[design](store)
    with store.read() as session:
        study = session.scalars(select(Study)).one()
        results = build_results(session, study=study, cohort=Cohort.LIVE)
        names = users_text(StudyData(Scope.of(session, study, Cohort.LIVE)))
    names += [*Source, f"PhasePanel {version('phasepanel')}"]
    printed = {block.name for section in results.sections for block in section.blocks}
    for read in READERS:
        assert set(read(results)) == printed
        assert unaccounted(results, read, names) == {}
    if design == "assisted":
        assert all(value["cell"] for value in as_json(results)["values"]["assistance_findings"])


@pytest.mark.parametrize("read", READERS)
def test_a_number_that_is_only_text_is_found(read):
    table = Table("scores", "Scores", [Field("Right", "right", percent)], [{"right": 0.5534}])
    typed = say("Of {n}, {share}% were right.", n=1200, share=table.value(table.rows[0], "right"))
    blocks = [Text("good", "Good", [typed]), Text("bad", "Bad", [typed + " So were 7 more."])]
    blocks.append(replace(table, note="Over 12 readers."))
    assert unaccounted(Results("s", "T", "live", [], "", {"Results": blocks}, {}), read) == {
        "bad": (["1,200", "55.3", "7"], ["1,200", "55.3"]),
        "scores": (["12"], []),
    }
