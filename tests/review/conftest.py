"""A review tool's test module defines a `Desk`, and gets its server and a reviewer at it from here."""

import pytest

from tests.review.exchanging import configure


@pytest.fixture(scope="module")
def url(request):
    with request.module.Desk.server() as url:
        yield url


@pytest.fixture
def desk(request, url, monkeypatch):
    desk = request.module.Desk(url)
    configure(monkeypatch, desk.tool, url)
    with desk.http:
        yield desk
