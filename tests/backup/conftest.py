import pytest

from phasepanel.db.store import Store
from phasepanel.settings import Settings


@pytest.fixture
def new_store(tmp_path, request):
    """Makes further installations. Nothing has opened them yet."""
    made = []

    def make(database="sqlite", **settings):
        if database == "postgresql":
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
        made.append(Store(Settings(**{"media_dir": tmp_path / f"new{len(made)}"} | settings)))
        return made[-1]

    yield make
    for store in made:
        store.engine.dispose()
