"""The stored database of format 0001, changed as its release could have changed it.

It has the open study `cholec80`, with `case000` and `case001`. Participant 1 is simulated.
Participant 2 is live, and has finished `case001`, whose items have the ids 3 and 4.
"""

import sqlite3
from contextlib import closing

from phasepanel.backup.format import DATABASE
from phasepanel.settings import Settings
from tests.db.test_migrations import load
from tests.db.test_released_study import copy_to_postgresql


def changed(folder, script):
    """Write it into a new media folder, after running this SQL on it. Returns its mark."""
    mark = load("0001", folder)
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(script)
    return mark


def not_yet_upgraded(folder, script, database_url=None):
    """The settings of such an installation, on SQLite or on the PostgreSQL database given."""
    changed(folder, script)
    if database_url:
        copy_to_postgresql(folder / DATABASE, database_url, "0001")
    return Settings(media_dir=folder, database_url=database_url)
