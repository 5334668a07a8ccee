"""`python -m tests.db.store_format` stores a synthetic database of today's format, for a release.

The files of a released format never change: they show that later versions still open it.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from phasepanel.backup.writing import store_in
from tests.db.sample import exports, fill

FORMATS = Path(__file__).with_name("formats")
PUBLIC_TABLES = ("items", "responses", "predictions", "participants", "feedback")

if __name__ == "__main__":
    with TemporaryDirectory() as folder, store_in(Path(folder)) as store:
        fill(store, procedures=2, readers=1)
        with closing(sqlite3.connect(store.engine.url.database)) as database:
            (revision,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
            label = "-- Synthetic: no patient or participant. Written by tests/db/store_format.py."
            (FORMATS / f"{revision}.sql").write_text("\n".join([label, *database.iterdump(), ""]))
        exported = {table: text for table, text in exports(store).items() if table in PUBLIC_TABLES}
        (FORMATS / f"{revision}.json").write_text(json.dumps(exported, indent=1) + "\n")
