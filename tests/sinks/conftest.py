import pytest

from tests import servers
from tests.sinks.stores import Lance, Pgvector, Qdrant

OUTSIDE = [pytest.param("pgvector", marks=pytest.mark.server), "qdrant"]


@pytest.fixture(scope="package")
def postgres():
    with servers.postgres() as url:
        yield url


@pytest.fixture
def pgvector(postgres, api):
    return Pgvector(postgres)


@pytest.fixture
def qdrant(workdir, api):
    return Qdrant(workdir / "qdrant")


@pytest.fixture
def lancedb(api):
    return Lance()


@pytest.fixture(params=["lancedb", *OUTSIDE])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=OUTSIDE)
def outside(request):
    return request.getfixturevalue(request.param)
