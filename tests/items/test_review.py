from xml.etree import ElementTree

import pytest

from phasepanel.actions.change import Caller
from phasepanel.actions.items import redraw_items
from phasepanel.db.paging import Window
from phasepanel.errors import NotFoundError, UserError
from phasepanel.items.chart import timeline_svg
from phasepanel.items.review import standings, worst_first
from phasepanel.procedures.models import Procedure
from phasepanel.reports.stored import report_file
from tests.items.prepared import (
    add_procedure,
    change,
    files,
    items,
    paths,
    pool,
    prepare_all,
    small_study,
    work,
)
from tests.support.commands import run


def redraw_item(store, study, item):
    return redraw_items(Caller(store, study.id), [item.public_id])[0].new


def test_the_worst_stills_come_first(store):
    study = small_study(store)
    add_procedure(store, study, "fine")
    add_procedure(store, study, "good")
    add_procedure(store, study, "hazy", filters="gblur=sigma=4:enable='gt(t,150)'")
    prepare_all(store, study)
    with store.read() as session:
        ratings = worst_first(session, study=study, window=Window()).rows
        second = worst_first(session, study=study, window=Window(1, 1), procedure="good")
    assert (second.total, second.rows) == (3, [r for r in ratings if r.procedure == "good"][1:2])
    assert len(ratings) == 9
    assert (ratings[0].procedure, ratings[0].flaw) == ("hazy", "blurred")
    assert ratings[0].second > 150
    assert (store.media_dir / ratings[0].path).suffix == ".jpg"


def test_a_redraw_replaces_one_item_and_is_counted(each_store):
    store, study = each_store, small_study(each_store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    old, *others = items(store, procedure)
    new = redraw_item(store, study, old)
    assert pool(store, study) == []
    assert work(store) == []
    assert pool(store, study) == [procedure.id]
    assert new.phase == old.phase
    assert all(abs(new.second - item.second) >= 30 for item in (old, *others))
    assert {item.id for item in items(store, procedure)} == {item.id for item in (new, *others)}
    assert len(files(store)) == 6
    assert not files(store) & set(paths(store, old).values())
    assert all(paths(store, item)["frame"] in files(store) for item in others)
    with store.read() as session:
        (standing,) = standings(session, study=study)
    assert (standing.reason, standing.items, standing.redrawn) == (None, 3, 1)

    with pytest.raises(UserError, match="no longer in use"):
        redraw_item(store, study, old)
    with pytest.raises(NotFoundError):
        redraw_item(store, small_study(store, slug="other"), new)


def test_rule_7_shown_items_cannot_be_redrawn(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    change(store, study, procedure, shown=True)
    with pytest.raises(UserError, match="live participant"):
        redraw_item(store, study, items(store, procedure)[0])


def test_the_timeline_marks_items_and_keeps_names_as_text(store):
    study, name = small_study(store), '<script>"&'
    procedure = add_procedure(store, study, name)
    prepare_all(store, study)
    with store.read() as session:
        svg = timeline_svg(session, study=study, procedure=session.get_one(Procedure, procedure.id))
    picture = ElementTree.fromstring(svg)
    assert name in [text.text for text in picture.findall("{*}text")]
    marks = [circle.findtext("{*}title") for circle in picture.findall(".//{*}circle")]
    assert marks == [f"{item.second} s, active" for item in items(store, procedure)]


def test_the_commands(store):
    study = small_study(store)
    add_procedure(store, study, "long")
    add_procedure(store, study, "short", seconds=60)
    assert "--allow-exclusions" in run(store, "prepare", study.slug, fails=True).stderr
    result = run(store, "prepare", study.slug, "--allow-exclusions", "--cut-only")
    assert result.stdout == "In the pool: 1 of 2 procedures, with 3 items.\n"
    assert "short is not in the pool" in result.stderr
    worst = run(store, "items", "review", study.slug).stdout.splitlines()[1].split()[0]
    report = report_file(store.media_dir, study_id=study.id, cohort="live")
    report.parent.mkdir()
    report.touch()
    assert f"{worst} at " in run(store, "items", "redraw", study.slug, worst).stdout
    assert not report.exists()
    row = run(store, "items", "pool", study.slug).stdout.splitlines()[1]
    assert row.split() == ["long", "3", "1", "0", "yes"]
    assert run(store, "items", "timeline", study.slug, "long").stdout.count("<circle") == 4
