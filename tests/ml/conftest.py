import pytest
import torch

from tests.ml.folds import Bench
from tests.ml.trunks import write_tiny_trunk


@pytest.fixture(autouse=True)
def seeded():
    """A test draws the same random numbers whatever ran before it."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def trunk_file(tmp_path_factory):
    return write_tiny_trunk(tmp_path_factory.mktemp("trunk"))


@pytest.fixture
def bench(tmp_path, trunk_file):
    return Bench(tmp_path, trunk_file)
