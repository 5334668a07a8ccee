import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from phasepanel.actions.change import Caller
from phasepanel.actions.reconciling import reconcile
from phasepanel.actions.screening import sign_off
from phasepanel.errors import UserError
from phasepanel.items import folders
from phasepanel.items.admission import TooManyLeftOutError
from phasepanel.items.folders import cutting_folder
from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.jobs.attempts import SupersededError, claim
from phasepanel.jobs.service import cancel
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.studies.models import Study
from tests.items.prepared import (
    FPS,
    add_procedure,
    change,
    do,
    files,
    items,
    paths,
    pool,
    prepare_all,
    request,
    small_study,
    work,
)
from tests.video.clips import cached_images, number, recording_of, snippet_images

CORNER = [[0.8, 0.75, 0.2, 0.25]]


def is_masked(store, item):
    return np.asarray(Image.open(paths(store, item)["frame"]))[-8:, -8:].max() < 20


def stored_files(store, *procedures):
    found = (item for procedure in procedures for item in items(store, procedure))
    return {path for item in found for path in paths(store, item).values()}


def test_rule_6_still_snippet_and_cache_show_the_item_s_second(each_store, tmp_path):
    store, study = each_store, small_study(each_store)
    procedure = add_procedure(store, study, "op")
    assert prepare_all(store, study) == 1
    assert pool(store, study) == [procedure.id]
    cache = cached_images(recording_of(Path(procedure.parts[0].path)), tmp_path)
    assert len(items(store, procedure)) == 3
    for item in items(store, procedure):
        assert item.phase == study.definition.phase_names[item.second >= 150]
        still, snippet = Image.open(paths(store, item)["frame"]), paths(store, item)["snippet"]
        assert len(frames := snippet_images(snippet)) == 10 * FPS
        assert (
            number(still) == number(frames[-1]) == number(cache[item.second]) == item.second * FPS
        )
    assert files(store) == stored_files(store, procedure)


def test_rule_9_preparing_again_or_adding_a_procedure_changes_nothing(store):
    study = small_study(store)
    first = add_procedure(store, study, "b")
    prepare_all(store, study)
    before = stored_files(store, first)
    assert prepare_all(store, study) == 0
    add_procedure(store, study, "a")
    assert prepare_all(store, study) == 1
    assert stored_files(store, first) == before

    other = small_study(store, slug="other")
    twin = add_procedure(store, other, "b")
    prepare_all(store, other)
    assert [i.second for i in items(store, twin)] == [i.second for i in items(store, first)]


@pytest.mark.parametrize("shown", [False, True])
def test_rule_10_a_new_mask_deletes_the_stimuli_and_keeps_the_items(each_store, shown):
    store, study = each_store, small_study(each_store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    before = [(i.id, sorted(s.id for s in i.stimuli)) for i in items(store, procedure)]
    change(store, study, procedure, masks=CORNER, shown=shown)
    assert (files(store), pool(store, study)) == (set(), [])
    assert not any(s.path for item in items(store, procedure) for s in item.stimuli)
    prepare_all(store, study)
    assert [(i.id, sorted(s.id for s in i.stimuli)) for i in items(store, procedure)] == before
    assert all(is_masked(store, item) for item in items(store, procedure))
    assert pool(store, study) == [procedure.id]


def test_rule_10_new_labels_retire_the_items_of_that_procedure(each_store):
    store, study = each_store, small_study(each_store)
    procedure, other = add_procedure(store, study, "a"), add_procedure(store, study, "b")
    prepare_all(store, study)
    phase = study.definition.phase_names[3]
    change(store, study, procedure, segments=[Segment(label=phase, start_s=0, end_s=300)])
    assert files(store) == stored_files(store, other)
    assert prepare_all(store, study) == 1
    assert [item.phase for item in items(store, procedure)] == [phase] * 3
    assert len(items(store, procedure, "outdated")) == 3


def test_rule_10_a_mask_added_while_cutting_is_not_missed(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    request(store, study)
    attempt = claim(store)
    attempt.progress = lambda done: done > 0.5 and change(store, study, procedure, masks=CORNER)
    do(attempt)
    assert [is_masked(store, item) for item in items(store, procedure)] == [True] * 3
    assert files(store) == stored_files(store, procedure)


def test_a_removed_procedure_and_a_killed_worker_leave_no_files(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    shutil.copytree(
        next(iter(files(store))).parent, store.media_dir / cutting_folder(study.id, 1, 1)
    )
    with store.write() as session:
        session.delete(session.get_one(Procedure, procedure.id))
        reconcile(session, study=study)
    assert files(store) == set()


def test_a_folder_that_goes_during_a_sweep_is_no_failure(store, monkeypatch):
    study = small_study(store)
    left = store.media_dir / cutting_folder(study.id, 1, 1)
    left.mkdir(parents=True)
    monkeypatch.setattr(folders, "random_id", left.rmdir)  # between listing and renaming
    folders.sweep(store, study_id=study.id)
    assert list(left.parent.iterdir()) == []


def test_a_cancelled_job_stores_nothing(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    request(store, study)
    attempt = claim(store)
    with store.write() as session:
        cancel(session, job_ids=[attempt.job_id])
    with pytest.raises(SupersededError):
        do(attempt)
    assert (items(store, procedure), files(store)) == ([], set())


def test_a_file_that_has_gone_is_cut_again(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    before = files(store)
    min(before).unlink()
    assert prepare_all(store, study) == 1
    assert files(store) == stored_files(store, procedure)
    assert len(files(store) & before) == 4


def test_a_withdrawn_item_is_never_replaced_or_cut(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    with store.write() as session:
        session.get_one(Item, items(store, procedure)[0].id).status = ItemStatus.WITHDRAWN
    change(store, study, procedure, masks=CORNER)
    assert [prepare_all(store, study), prepare_all(store, study)] == [1, 0]
    assert (len(items(store, procedure)), len(files(store)), pool(store, study)) == (2, 4, [])


def test_a_corrupt_recording_costs_only_its_own_procedure(store):
    study = small_study(store)
    bad, good = add_procedure(store, study, "a"), add_procedure(store, study, "b")
    Path(bad.parts[0].path).write_bytes(b"")
    request(store, study)
    (failure,) = work(store)
    assert "is corrupt" in failure
    assert pool(store, study) == [good.id]


@pytest.mark.parametrize("colour", ["black", "white", "blue"])
def test_a_censored_span_is_in_no_still_and_no_snippet(store, colour):
    study = small_study(store)
    censor = f"format=yuv420p,drawbox=c={colour}:t=fill:enable='between(t,30,125)'"
    procedure = add_procedure(store, study, "op", filters=censor)
    prepare_all(store, study)
    kept = items(store, procedure)
    assert (len(kept), len({item.phase for item in kept})) == (3, 2)
    assert not any(30 <= item.second < 135 for item in kept)
    assert 1 <= len(items(store, procedure, "unusable")) <= 3
    assert files(store) == stored_files(store, procedure)


def test_a_flash_in_a_snippet_is_no_reason_to_redraw(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op", filters="drawbox=t=fill:enable='not(mod(t,7))'")
    prepare_all(store, study)
    assert [item.second % 7 > 0 for item in items(store, procedure)] == [True] * 3
    assert all(item.second % 7 == 0 for item in items(store, procedure, "unusable"))


def test_endless_redraws_are_given_up(store):
    study = small_study(store)
    often = "drawbox=t=fill:enable='lt(mod(t,7),2)'"
    procedure = add_procedure(store, study, "op", seconds=1200, filters=often)
    prepare_all(store, study)
    assert len(items(store, procedure, "unusable")) == 23
    assert (pool(store, study), files(store)) == ([], set())


def test_a_black_recording_stays_out_with_the_reason(store):
    study = small_study(store)
    add_procedure(store, study, "op", filters="drawbox=c=black:t=fill")
    assert [prepare_all(store, study), prepare_all(store, study)] == [1, 0]
    assert (pool(store, study), files(store)) == ([], set())


def test_a_mask_over_everything_leaves_no_item_and_says_so(store):
    study = small_study(store)
    procedure = add_procedure(store, study, "op")
    prepare_all(store, study)
    change(store, study, procedure, masks=[[0, 0, 1, 1]])
    prepare_all(store, study)
    with store.read() as session:
        assert "gave 0 of 3 items" in session.get_one(Draw, procedure.id).shortfall
    assert (pool(store, study), files(store)) == ([], set())


def test_leaving_many_out_stops_with_settings_that_admit_them(store):
    study = small_study(store)
    with pytest.raises(UserError, match="no procedures yet"):
        request(store, study)
    long = add_procedure(store, study, "long")
    short = add_procedure(store, study, "short", seconds=60)
    with pytest.raises(TooManyLeftOutError) as caught:
        request(store, study)
    for words in (
        "1 of 2",
        "median 5.0 minutes",
        "median 1.0 minutes",
        "admit 2 of 2",
        "spacing_s",
    ):
        assert words in str(caught.value)

    prepare_all(store, study, allow_exclusions=True)
    assert (pool(store, study), items(store, short)) == ([long.id], [])
    assert prepare_all(store, study) == 0

    with store.write() as session:
        session.get_one(Study, study.id).definition = caught.value.proposal.definition
    prepare_all(store, study)
    assert pool(store, study) == [long.id, short.id]


def test_a_short_procedure_keeps_its_items_for_practice(store):
    study = small_study(store, design={"practice_items": 1})
    short = add_procedure(store, study, "short", seconds=60)
    prepare_all(store, study, allow_exclusions=True)
    assert pool(store, study) == []
    assert files(store) == stored_files(store, short) != set()


def test_an_item_that_a_new_cut_replaces_is_not_signed_off(store):
    """The left half is black for a while, so a mask on the right leaves no picture there."""
    study = small_study(store)
    dark = "drawbox=w=iw/2:t=fill:enable='between(t,200,250)'"
    procedure = add_procedure(store, study, "op", filters=dark)
    prepare_all(store, study)
    sign_off(Caller(store, study.id), ["op"])
    change(store, study, procedure, masks=[[0, 0, 0.1, 0.1]])
    prepare_all(store, study)
    assert {item.clearance for item in items(store, procedure)} == {"signed_off"}
    change(store, study, procedure, masks=[[0, 0, 0.1, 0.1], [0.5, 0, 0.5, 1]])
    prepare_all(store, study)
    assert items(store, procedure, "unusable")
    assert {item.clearance for item in items(store, procedure)} == {"signed_off", "unscreened"}
