import pytest
from playwright.sync_api import expect

from tests.support.participants import EXPECT_MS


@pytest.fixture
def long_waits():
    """Lets a page take minutes to show what is expected, for one test only."""
    expect.set_options(timeout=300_000)
    yield
    expect.set_options(timeout=EXPECT_MS)
