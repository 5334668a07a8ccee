"""Stills reach a report only on request, and timelines show a run's own answers."""

import io
from dataclasses import replace
from itertools import combinations, pairwise
from zipfile import ZipFile

import numpy as np
from matplotlib.colors import to_rgb
from sqlalchemy import select, update

from phasepanel.analysis.predicted import examples
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.stills import clearest_and_hardest
from phasepanel.analysis.study_data import StudyData
from phasepanel.items.models import Item, Stimulus
from phasepanel.reports.charts.ribbons import PHASE_COLOURS
from phasepanel.reports.files import write_files
from phasepanel.reports.service import build_results
from phasepanel.reports.stored import STILLS
from phasepanel.studies.models import Cohort, Study
from tests.exports.panels import change
from tests.support.filmed import API, PAGES, work
from tests.support.researchers import client_of, ok


def data_of(session):
    return StudyData(Scope.of(session, session.scalar(select(Study))))


def shown(store):
    with store.read() as session:
        return {still.item for own in clearest_and_hardest(data_of(session)) for still in own}


def test_a_stored_report_has_stills_on_request_and_on_record_until_a_mask(filmed):
    client = client_of(filmed)

    def names():
        return str(ZipFile(io.BytesIO(client.get(f"{API}/report").content)).namelist())

    assert STILLS not in names()
    assert "figure_timelines" in names()
    ok(client.post(f"{API}/report?stills=true"))
    work(filmed, client)
    assert f"{STILLS}.png" in names()
    assert "has patients’ pictures" in ok(client.get(f"{PAGES}/results")).text
    log = ok(client.get(f"{PAGES}/team")).text
    assert "Asked for a report with stills" in log
    assert "report-live-with-stills.zip" in log
    masks = [{"x": 0, "y": 0, "width": 0.5, "height": 0.5}]
    ok(
        client.post(
            f"{API}/procedures/op1/masks",
            json={"masks": masks, "all_procedures": True, "reason": "A name"},
        )
    )
    assert not list(filmed.media_dir.rglob("live.zip"))
    assert not shown(filmed)


def test_only_cleared_current_stills_are_shown(filmed):
    for hide in (
        lambda one: update(Item).where(one).values(clearance="unscreened", carried_over=True),
        lambda one: update(Item).where(one).values(status="withdrawn"),
        lambda one: update(Stimulus).where(Stimulus.item.has(one)).values(path=None),
    ):
        item = min(shown(filmed))
        change(filmed, hide(Item.public_id == item))
        assert item not in shown(filmed)


def test_a_later_report_removes_the_stills_from_its_folder(filmed, tmp_path):
    with filmed.read() as session:
        study, out = session.scalar(select(Study)), tmp_path / "report"
        for stills in (True, False):
            built = build_results(session, study=study, cohort=Cohort.LIVE, stills=stills)
            # Drawing the other figures would take seconds.
            kept = [block for name, block in built.blocks.items() if name == STILLS]
            write_files(replace(built, main={}, supplement={"Examples": kept}), out)
            assert len(list(out.glob(f"figures/{STILLS}.*"))) == 3 * stills
            assert ("word/media" in str(ZipFile(out / "report.docx").namelist())) == stills


def test_timelines_are_ranked_and_show_the_seconds_that_were_scored(filmed):
    with filmed.read() as session:
        data = data_of(session)
        (run,) = data.runs
        found = examples(data, run)
    assert [each.rank for each in found] == ["Best", "Median", "Worst"]
    assert found[0].accuracy >= found[1].accuracy >= found[2].accuracy
    for each in found:
        seconds = zip(each.annotated, each.predicted, strict=True)
        assert np.mean([a == b for a, b in seconds if a]) == each.accuracy


def test_phases_have_distinct_colours_and_neighbours_differ_in_grey():
    colours = np.array([to_rgb(colour) for colour in PHASE_COLOURS])
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 0.14
    assert min(abs(a - b) for a, b in pairwise(colours @ [0.3, 0.59, 0.11])) > 0.25
