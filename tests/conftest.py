import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from tests.support import services

pytest_plugins = ["tests.support.cards", "tests.support.filmed"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A developer's own installation must never be touched.
for name in Settings.model_fields:
    os.environ.pop(f"PHASEPANEL_{name.upper()}", None)


# Slow repeats of a test on another database, screen or route. `make test` runs the first variant
# of each, and leaves these to `make acceptance`.
REPEATS = (
    r"tests/backup/test_(as_an_operator|restrictions|deleted_studies|slips|first_rel).*postgresql",
    r"tests/db/test_released_study.*postgresql",
    r"test_what_is_planted_is_flagged_and_reaches_no_participant",
    r"(survey/test_interruptions.*|test_axe_finds_nothing_on_any_page)\[laptop",
    r"test_an_older_study_file_saves.*\[(?!command-frozen|file-draft|definition-open)",
    r"test_a_broken_run_ends_with.*\[(lstm60|longcontext|resnet50-frozen|tecno-paper)",
    r"under_each_design.*postgresql",
)
# These start first, so that no worker is left alone with one of them at the end.
LONGEST = ("tests/whole/", "tests/changes/", "tests/faults/", "tests/db/test_released_study")


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))
    for item in items:
        if any(re.search(pattern, item.nodeid) for pattern in REPEATS):
            item.add_marker(pytest.mark.acceptance)
    if not os.environ.get("PHASEPANEL_REAL_DATA"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("real_data")])
        items[:] = [item for item in items if not item.get_closest_marker("real_data")]


@pytest.fixture(scope="session")
def real_data():
    return Path(os.environ["PHASEPANEL_REAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def postgres():
    with services.Postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with services.Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


def _opened(**values):
    store = open_store(Settings(**values))
    yield store
    store.engine.dispose()


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """The media folder of an empty installation. Copying it is far quicker than migrating."""
    folder = tmp_path_factory.mktemp("migrated")
    open_store(Settings(media_dir=folder)).engine.dispose()
    return folder


@pytest.fixture
def store(tmp_path, migrated):
    """An empty installation on SQLite."""
    yield from _opened(media_dir=shutil.copytree(migrated, tmp_path / "media"))


@pytest.fixture
def postgres_store(tmp_path, postgres):
    yield from _opened(media_dir=tmp_path / "media", database_url=postgres.new_database())


@pytest.fixture(params=["store", "postgres_store"], ids=["sqlite", "postgresql"])
def each_store(request):
    """An empty installation on each database in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database_url(request):
    """None for SQLite, and then the address of an empty PostgreSQL database."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
