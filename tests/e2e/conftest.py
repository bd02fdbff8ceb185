from contextlib import closing

import pytest

from tests.e2e.clips import make_clip
from tests.e2e.harness import Launcher


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One `keytrack serve` with one worker, shared by the tests that do it no harm."""
    with closing(Launcher(tmp_path_factory.mktemp("service"))) as launcher:
        yield launcher.serve()


@pytest.fixture
def client(service):
    return service.client


@pytest.fixture
def launch(tmp_path):
    """For a test that needs processes of its own."""
    with closing(Launcher(tmp_path)) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("clip") / "square.mp4", frames=40)


@pytest.fixture(scope="session")
def long_clip(tmp_path_factory):
    """Long enough for a test to interfere with its job."""
    return make_clip(tmp_path_factory.mktemp("clip") / "long.mp4", frames=600)
