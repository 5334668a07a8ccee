import pytest

from phasepanel.runs.asking import sending
from tests.runs.asking.site import Site
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def site(filmed, server, monkeypatch):
    """The filmed study, whose installation has `server` as its receiver, and waits only briefly."""
    monkeypatch.setattr(sending, "FIRST_WAIT_S", 0.005)
    site = Site(filmed, server)
    yield site
    site.store.engine.dispose()
