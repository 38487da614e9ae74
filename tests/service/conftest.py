import pytest

from tests.fake_openai import FakeOpenAI
from tests.service.running import SECRETS, Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with FakeOpenAI() as api:
        with pytest.MonkeyPatch.context() as patch:
            site = Site(tmp_path_factory.mktemp("site"), api).ingest(patch)
        yield site
        api.shutdown()


@pytest.fixture(scope="module")
def server(site):
    with site.serving(GROUNDKIT_TOKEN=SECRETS["admin"]) as server:
        yield server


@pytest.fixture
def admin(server):
    with server.client("admin") as client:
        yield client


@pytest.fixture
def hr(server):
    """May read and write what is labelled `hr`."""
    with server.client("hr_writer") as client:
        yield client
