"""The upgrade of a run that the first release imported second by second."""

import json
import sqlite3
from contextlib import closing

from sqlalchemy import select

from phasepanel.db.schema import open_store
from phasepanel.runs.models import Prediction
from phasepanel.settings import Settings
from tests.db.test_migrations import DATABASE, load
from tests.db.test_released_study import copy_to_postgresql


def test_an_item_on_an_unanswered_second_becomes_an_abstention(tmp_path, postgres):
    load("0001", tmp_path / "old")
    file, url = tmp_path / "old" / DATABASE, postgres.new_database()
    with closing(sqlite3.connect(file)) as database, database:
        items = "SELECT MIN(id), phase FROM items WHERE procedure_id = 1 GROUP BY phase"
        (abstained, first), (just_drawn, second) = database.execute(items).fetchall()[:2]
        database.execute("UPDATE runs SET phases = ?", [json.dumps([first, second])])
        # Only the first phase has seconds without an answer.
        database.execute("INSERT INTO held_out VALUES (1, 1, NULL, '[[5, 0, 3], [0, 8, 0]]')")
        database.execute("DELETE FROM predictions WHERE item_id IN (?, ?)", [abstained, just_drawn])
    copy_to_postgresql(file, url, "0001")

    for where in ({"database_url": url}, {}):
        with open_store(Settings(media_dir=file.parent, **where)).read() as session:
            answers = dict(session.execute(select(Prediction.item_id, Prediction.answer)).all())
        assert [item for item, answer in answers.items() if answer is None] == [abstained]
        assert just_drawn not in answers
