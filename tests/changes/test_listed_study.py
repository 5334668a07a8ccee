"""The rules hold in a study whose items are listed, through changes of the list and restores."""

from collections import Counter

import pytest

from tests.changes.machine import EDITS, MASKS, Study
from tests.changes.site import PROCEDURES, write_recordings

AS_FILE = {"Content-Type": "application/octet-stream"}


@pytest.mark.acceptance
def test_the_rules_hold_with_a_list_of_items(tmp_path, postgres):
    (tmp_path / "cards").mkdir()
    recordings = write_recordings(tmp_path / "cards")
    study = Study(tmp_path, recordings, postgres.new_database(), Counter())
    site = study.site

    def add(*seconds):
        rows = [f"{name},{second}" for name in PROCEDURES for second in seconds]
        table = "\n".join(["procedure,second", *rows])
        assert site.attempt("POST", "/item-list", content=table, headers=AS_FILE)

    def delete(path):
        assert site.attempt("DELETE", f"/item-list{path}")

    for action, *arguments in [
        (add, 14),
        (delete, ""),
        (add, 12, 30, 32),
        (delete, "/op1/32"),
        (study.edit, EDITS[2], False),
        (study.import_again, 39, set()),
        (study.prepare,),
        (study.back_up,),
        (study.leave_a_stretch_out, 0),
        (study.mask, "op2", MASKS[0], False, True),
        (study.restore, 1),
        (study.prepare,),
    ]:
        action(*arguments)
        study.the_rules_hold()

    listed = {(name, second) for name in PROCEDURES for second in (12, 30, 32)}
    shown = {(item["procedure"], item["second"]) for item in site.items() if item["conditions"]}
    assert shown == listed - {("op1", 12), ("op1", 32)}
    study.teardown()
