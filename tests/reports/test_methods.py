"""The methods say what was run, and the CHERRIES checklist says what we know."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from lxml import html
from markdown_it import MarkdownIt
from sqlalchemy import insert, update

from phasepanel.actions.change import Caller
from phasepanel.actions.studies import update_study
from phasepanel.analysis.inputs import inputs_of
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.db.base import utcnow
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.reports import phrases
from phasepanel.reports.document import Results
from phasepanel.reports.files import write_files
from phasepanel.reports.sections import methods
from phasepanel.runs.models import Fold, Run
from phasepanel.studies.models import Cohort, PersonalLink, Study
from phasepanel.survey.models import Participant, Question, Response
from phasepanel.video.probe import probe
from phasepanel.web.survey.common import _KEPT_S
from tests.exports.designs import expert_panel
from tests.exports.panels import add_readers, add_run, change, unanswered
from tests.support.commands import run
from tests.support.filmed import write_footage
from tests.support.studies import add_study

MARKUP = r"<b>x</b> | *a* _b_ `c` [d](http://e.org) www.f.org &amp; ~~g~~ \ # $h$"
SMALL = {"procedures": 3, "sampling": {"items": 7}}


def report(store, study, cohort=Cohort.LIVE):
    """A report that has only the methods' own blocks."""
    with store.read() as session:
        fresh = session.get_one(Study, study.id)
        blocks = methods.blocks(StudyData(Scope.of(session, fresh, cohort)))
        return Results("s", fresh.definition.title, cohort, [], "", {"Methods": blocks}, {})


def text(results, name="methods"):
    return " ".join(results.lines(results.blocks[name]))


def answers(results):
    return {row["topic"]: results.plain(row["answer"]) for row in results.blocks["cherries"].rows}


def test_recordings_dates_and_failures_are_told_from_what_is_stored(store):
    study = add_study(store, **SMALL)
    add_readers(store, study, 3)
    before = text(report(store, study))
    assert "[Authors: the recordings' resolution and frame rate; importing" in before
    assert "[Authors: the ethics committee" in before
    change(
        store,
        update(RecordingPart).values(width=1920, height=1080, fps=25, duration_s=3600),
        update(RecordingPart)
        .where(RecordingPart.procedure_id == 1)
        .values(width=854, height=480, fps=30000 / 1001, duration_s=1800),
        update(Participant).values(started_at=datetime(2025, 3, 9, tzinfo=UTC)),
        update(Response).values(received_at=datetime(2025, 4, 2, tzinfo=UTC)),
        *unanswered("failed", Question.id == 1),
    )
    after = text(report(store, study))
    for words in [
        "3 procedures, 2.5 h in all (median 60.0 min, range 30.0–60.0)",
        "854 × 480 or 1920 × 1080 pixels, at 25 or 29.97 frames per second",
        "from 9 March 2025 to 2 April 2025",
        "The 21 items covered all 7 phases, with 3 in each",
        "On 1 question the stimulus failed to load",
    ]:
        assert words in after


def test_each_run_is_described_from_its_own_record(store):
    study = add_study(store, **SMALL, training={"epochs": 99, "rotation_degrees": 77})
    add_run(store, study, "resnet50", recipe="frozen", fixed_split="1/1/1")
    tuned = add_run(store, study, "lstm10")
    add_run(store, study, "longcontext", pretrained_on="Cholec80")
    own = {"trunk": {"name": "resnet18", "image_size": 96}, "epochs": 4}
    own |= {"trunk_learning_rate": 2e-5, "rotation_degrees": 7.5, "normalisation": "computed"}
    change(store, update(Run).where(Run.id == tuned.id).values(settings=own))
    results = report(store, study)
    told, lstm = text(results), "For lstm10 on resnet18 (paper), "
    for words in [
        f"{lstm}one frame per second was resized to 96 × 96 pixels",
        f"{lstm}training ran for 4 epochs",
        "learning rate 0.001 for the head and 0.00002 for the trunk",
        "rotation by up to 7.5°",
        "If the study's recordings are among those, it has seen them",
        "1 for training, 1 for validation and 1 for testing",
        "the epoch with the best validation accuracy was kept",
        "(learning rate 0.003, cosine decay, weight decay 0.01, gradient norm clipped at 1,",
    ]:
        assert words in told
    assert not re.search(r"\b(99|77)\b", told)

    cited = [int(n) for marks in re.findall(r"\[([\d, ]+)\]", told) for n in marks.split(",")]
    references = results.lines(results.blocks["references"])
    assert list(dict.fromkeys(cited)) == list(range(1, len(references) + 1))
    (number,) = re.findall(r"AdamW (\[\d+\])", told)
    assert f"{number} Loshchilov" in text(results, "references")
    assert "TeCNO" not in text(results, "references")


def test_folds_on_either_side_of_the_size_for_sampled_epochs_are_both_described(store):
    study = add_study(store, **SMALL)
    run = add_run(store, study, "lstm60", recipe="frozen")
    own = {"trunk": {"name": "resnet18"}, "sampled_epochs": True}
    record = {"model": "lstm60", "settings": own | {"recipe": "frozen"}, "classes": [], "seed": 1}
    record |= {"base": None, "parameters": 1, "device": "CPU", "versions": {"torch": "2"}}
    record |= {"precision": {"trunk": "float32", "head": "float32"}, "kept_epoch": 30}
    folds = [
        {
            "run_id": run.id,
            "number": n,
            "procedures": {},
            "record": record | {"training_seconds": s},
        }
        for n, s in [(1, 16384), (2, 8000)]
    ]
    change(store, update(Run).values(settings=own), insert(Fold).values(folds))

    told = text(report(store, study))

    assert "each on a random 50% of them or more" in told
    assert re.search(
        r"\(learning rate 0.001, batches of up to 256 frames\); in the larger folds, .* "
        r"\(learning rate 0.003, cosine decay, gradient norm clipped at 1, chrono init",
        told,
    )


def test_simulated_participants_have_no_consent_recruitment_or_dates(store):
    study = add_study(store, **SMALL)
    add_readers(store, study, 2, cohort="simulated")
    results = report(store, study, Cohort.SIMULATED)
    told = text(results)
    assert not re.search("consented online|collected", str(answers(results)))
    assert "no person was recruited" in told
    assert not re.search("consented|Ethics approval|invited|collected|sample size", told)


def test_analyses_that_groups_were_too_small_for_are_not_claimed(store):
    study = add_study(store, **SMALL)
    add_run(store, study, "resnet50")
    add_readers(store, study, 2)
    told = text(report(store, study))
    assert not re.search("Mann|Spearman|subgroup", told)
    assert "Conditions were compared by Wilcoxon" in told


def test_a_study_of_prompts_cites_nothing_on_phases(store):
    results = report(store, expert_panel(store, readers=3))
    assert "There was no reference for “Is it safe to divide?”" in text(results)
    assert "Its training was not verified. [Authors:" in text(results)
    cited = re.findall(r"\] (\w+)", text(results, "references"))
    assert cited == ["Eysenbach", "Obuchowski", "Hillis", "Fleiss", "Hayes"]


def test_the_checklist_has_rates_only_for_personal_links(store):
    study = add_study(store, **SMALL)
    add_readers(store, study, 3)
    change(store, update(Participant).where(Participant.id == 1).values(status="started"))
    shared = answers(report(store, study))
    assert len(shared) == 30
    assert shared["View rate"].startswith("Not known")
    assert shared["Completion rate"].startswith("66.7%: 2 of 3")
    assert shared["Open or closed"].startswith("Open")
    assert f"for {_KEPT_S // (24 * 3600)} days" in shared["Cookies"]
    assert shared["Rewards"].startswith("[Authors:")

    links = [
        {"study_id": study.id, "batch": 1, "code": f"c{n}", "key": f"k{n}"}
        | {"opened": n < 4, "consented": n < 3}
        for n in range(8)
    ]
    access = study.definition.access.model_copy(update={"link": "personal"})
    edited = study.definition.model_copy(update={"access": access})
    closed = update(Study).values(definition=edited, frozen_definition=edited)
    change(store, closed, *(insert(PersonalLink).values(link) for link in links))
    personal = answers(report(store, study))
    assert personal["View rate"] == "50.0%: 4 of 8 personal links were opened."
    assert personal["Participation rate"] == "75.0%: 3 of 4 opened links led to consent."
    assert personal["Open or closed"].startswith("Closed")
    assert "shared" not in " ".join(personal.values())


def test_links_and_quotas_are_those_that_held_while_people_were_recruited(store):
    study = add_study(store, **SMALL, access={"link": "open", "quotas": {"Consultants": 2}})
    add_readers(store, study, 3)
    start = utcnow() - timedelta(days=1)
    change(
        store,
        update(Study).values(frozen_definition=study.definition, frozen_at=start),
        update(Participant).values(started_at=start),
    )

    def edit(**settings):
        access = study.definition.access.model_copy(update=settings)
        edited = study.definition.model_copy(update={"access": access})
        update_study(Caller(store, study.id), edited)
        return report(store, study)

    afterwards = edit(link="personal", quotas={})
    assert "Access was by a public link. Data" in text(afterwards)
    assert "Groups were limited by quotas (Consultants 2)." in text(afterwards)
    assert answers(afterwards)["Open or closed"].startswith("Open")

    edit(link="coded", quotas={"Consultants": 1})
    change(store, update(Participant).where(Participant.id == 3).values(started_at=utcnow()))
    meanwhile = text(report(store, study))
    assert "by a public link at first and by a shared link with an access code later" in meanwhile
    assert "from Consultants 2 at the first answer to Consultants 1 at the last" in meanwhile

    unknown = text(edit(link="personal", quotas={}))
    assert "by a public link. [Authors: the settings for access were edited" in unknown
    assert "At the first answer, groups were limited by quotas (Consultants 2)." in unknown


def test_the_checklist_keeps_text_as_text_and_is_replaced(store, tmp_path):
    study = add_study(store, **SMALL, title=MARKUP, texts={"approval": f"{MARKUP}\n\n# more"})
    write_files(report(store, study), tmp_path)
    file = tmp_path / "checklists/cherries.md"
    parser = MarkdownIt().enable(["table", "strikethrough"])
    page = html.fromstring(parser.render(file.read_text()))
    assert {element.tag for element in page.iterdescendants()} == {
        *("h1", "p", "table", "thead", "tbody", "tr", "th", "td", "strong")
    }
    assert page.find("h1").text == f"CHERRIES checklist: {MARKUP}"
    assert f"“{MARKUP} # more”" in page.xpath("//tr[td='Ethics review']/td[3]")[0].text
    assert [len(row) for row in page.xpath("//tbody/tr")] == [3] * 30
    assert "[2] Eysenbach" in (tmp_path / "methods.txt").read_text()

    add_readers(store, study, 1)
    write_files(report(store, study), tmp_path)
    assert "1 participant started and 1 was analysed" in file.read_text()


@pytest.mark.parametrize(
    ("fraction", "shown"), [(0.9, "90%"), (0.125, "12.5%"), (0.07, "7%"), (1.0, "100%")]
)
def test_a_setting_keeps_its_digits(fraction, shown):
    assert Results("", "", "", [], "", {}, {}).plain(phrases.share(fraction)) == shown


def test_an_import_stores_the_size_and_rate_also_of_files_that_it_knows(store, tmp_path):
    study, footage = add_study(store), write_footage(tmp_path / "footage", names=["op1"])
    run(store, "import", study.slug, "--videos", footage, "--annotations", footage)
    info = probe(next(footage.glob("*.mp4")))
    told = f"{info.width} × {info.height} pixels, at {info.fps} frames per second."
    assert told in text(report(store, study))

    def inputs():
        with store.read() as session:
            return inputs_of(Scope.of(session, session.get_one(Study, study.id)))

    older = update(RecordingPart).values(width=None, height=None, fps=None)
    change(store, older, update(Procedure).values(shown=True))
    before = inputs()
    run(store, "import", study.slug, "--videos", footage, "--annotations", footage)
    assert told in text(report(store, study))
    assert inputs().study != before.study
