import pytest

from tests.changes.site import Site, write_recordings


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return write_recordings(tmp_path_factory.mktemp("cards"))


@pytest.fixture
def site(tmp_path, recordings):
    site = Site(tmp_path, recordings)
    yield site
    site.close()
