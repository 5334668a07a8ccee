"""Rules 1, 3, 7, 10 and 11, and equal numbers everywhere, whatever is done in whatever order."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.changes.machine import EDITS, MASKS, Study
from tests.changes.panel import Panel
from tests.changes.site import write_recordings

ACTIONS = 28


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return write_recordings(tmp_path_factory.mktemp("cards"))


def explore(folder, recordings, *, new_database, studies, steps, from_seed, kind=Study):
    """Returns how often each action was accepted. A failure prints the steps that led to it."""
    taken = Counter()

    @seed(from_seed)
    def machine():
        return kind(folder, recordings, new_database(), taken)

    limits = settings(
        max_examples=studies,
        stateful_step_count=steps,
        # Shrinking would repeat minutes of cutting, and seats are given out by chance.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=limits)
    print(taken)
    return taken


def test_the_rules_hold_in_a_few_short_studies(tmp_path, recordings):
    taken = explore(
        tmp_path, recordings, new_database=lambda: None, studies=4, steps=15, from_seed=1
    )
    assert len(+taken) >= 8, taken


def test_the_rules_hold_on_a_tour_of_every_action(tmp_path, recordings, postgres):
    """A few random studies leave some actions out. This one takes each, and then restores."""
    taken = Counter()
    study = Study(tmp_path, recordings, postgres.new_database(), taken)
    for action, *arguments in [
        (study.mask, "op1", MASKS[0], True, True),
        (study.redraw, 0),
        (study.import_again, 39, {"op2"}),
        (study.translate_and_offer_a_language, "de", 0),
        (study.upload_an_older_file, 0),
        *((study.edit, edit, False) for edit in EDITS[:4]),
        (study.import_again, 40, set()),
        (study.prepare,),
        (study.begin, True),
        (study.add_and_remove_a_member, True),
        (study.answer, 1, True),
        (study.translate_and_offer_a_language, "ja", 1),
        (study.choose_a_model, 0, "secondary"),
        (study.ask_a_model,),
        (study.report,),
        (study.exclude_or_include, 0),
        (study.set_a_quota, 1),
        (study.consent, "Consultant", False, True),
        (study.end_a_personal_link, 0, True),
        (study.mask, "op3", MASKS[1], False, False),
        (study.lift_a_mask, 1),
        (study.withdraw_an_item_or_procedure, 0, False),
        (study.a_participant_withdraws, 1),
        (study.raise_a_flag_and_decide, 0, ["acceptance", "reopening"]),
        (study.leave_a_stretch_out, 1),
        (study.replace_the_link,),
        (study.restore, 1),
        (study.restore, 0),
        (study.prepare,),
    ]:
        action(*arguments)
        study.the_rules_hold()
    study.teardown()
    assert len(+taken) == ACTIONS, taken


@pytest.mark.acceptance
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_rules_hold_in_many_long_studies(tmp_path, recordings, database, request):
    is_sqlite = database == "sqlite"
    new_database = (lambda: None) if is_sqlite else request.getfixturevalue("postgres").new_database
    taken = explore(
        tmp_path,
        recordings,
        new_database=new_database,
        studies=20,
        steps=40,
        from_seed=2 + is_sqlite,
    )
    # Hypothesis switches rules off at random, so it may miss a few. The tour takes them all.
    assert len(+taken) >= ACTIONS - 3, taken


@pytest.mark.acceptance
def test_an_assisted_panel_on_a_tour(tmp_path, recordings):
    taken = Counter()
    panel = Panel(tmp_path, recordings, None, taken)
    for action, *arguments in [
        (panel.add_a_run, 15),
        (panel.delete_a_run, 0),
        (panel.redraw, 0),
        (panel.prepare,),
        (panel.begin, True),
        (panel.back_up,),
        (panel.delete_a_run, 0),
        (panel.mask, "op1", MASKS[0], False, False),
        (panel.consent, "Consultant", False),
        (panel.prepare,),
        (panel.withdraw_an_item_or_procedure, 0, False),
        (panel.consent, "Consultant", False),
        (panel.wait_out_the_washout,),
        (panel.answer, 0, True),
        (panel.restore, 1),
    ]:
        action(*arguments)
        panel.the_rules_hold()
    panel.teardown()
    assert (taken["consent"], taken["delete run"], taken["finish"]) == (3, 1, 1), taken


@pytest.mark.acceptance
def test_the_rules_hold_in_many_assisted_panels(tmp_path, recordings):
    sizes = {"studies": 5, "steps": 25, "from_seed": 4}
    taken = explore(tmp_path, recordings, new_database=lambda: None, kind=Panel, **sizes)
    assert taken["consent"], taken
