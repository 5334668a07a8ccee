from html import unescape

from phasepanel.runs.outdated import Outdated
from tests.runs.test_description import one_run, set_patients
from tests.support.researchers import client_of
from tests.support.studies import add_study


def test_the_pages_give_a_runs_trunk_grouping_and_reason_for_being_outdated(store):
    training = {"group_folds_by": "patient", "trunk": "convnext_tiny"}
    study = add_study(store, procedures=5, training=training)
    set_patients(store, study, "abcde")
    run = one_run(store, study)
    client = client_of(store)

    def page(path):
        return unescape(client.get(f"/admin/studies/{study.slug}/runs{path}").text)

    assert "with the same patient lie in one fold" in page(f"/{run.public_id}")

    set_patients(store, study, "aacde")

    for text in (page(""), page(f"/{run.public_id}")):
        assert "linear head on convnext_tiny (paper)" in text
        assert Outdated.GROUPS_PARTED.sentence in text
        assert "with the same patient" not in text
