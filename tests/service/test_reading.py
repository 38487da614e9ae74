import re

import pytest

from tests.fake_openai import error
from tests.service.running import FILES, SECRETS

pytestmark = pytest.mark.server


def test_results_cite_source_section_and_page(admin):
    (hit,) = admin.search("parental leave weeks", k=1, neighbours=1)
    assert "Parental leave lasts twenty weeks." in hit["text"]
    assert (hit["source"], hit["source_name"], hit["section"][-1]) == ("hr/leave.md", "docs", "Parents")
    assert re.fullmatch(r"hr/leave\.md, .*Parents", hit["citation"])
    assert len(hit["before"]) == len(hit["after"]) == 1
    assert admin.get(f"/chunks/{hit['id']}", params={"neighbours": 1}).json() == hit | {"score": 1}
    (hit,) = admin.search("dredging", k=1, mode="keyword")
    assert (hit["citation"], hit["pages"], hit["boxes"][0]["page"]) == ("harbour.pdf, p. 1", [1], 1)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"paths": ["finance/*.md"]}, {"finance/merger.md"}),
        ({"metadata": {"team": "people"}}, {"hr/leave.md"}),
        ({"labels": ["finance"]}, {"finance/merger.md"}),
        ({"sources": ["it's another"]}, set()),
        ({"since": "2020"}, set()),
    ],
)
def test_filters(admin, filters, expected):
    assert {hit["source"] for hit in admin.search("twenty", mode="keyword", filters=filters)} == expected


def test_documents_come_in_pages(admin):
    listed, offset = [], 0
    while offset is not None:
        page = admin.get("/documents", params={"limit": 3, "offset": offset}).json()
        listed, offset = listed + [document["source"] for document in page["documents"]], page["next_offset"]
    assert listed == sorted(FILES)
    (broken,) = admin.get("/documents", params={"status": "quarantined"}).json()["documents"]
    assert broken["source"] == "finance/broken.pdf"


def test_every_route_needs_a_valid_token(server):
    client = server.client()
    paths = client.get("/openapi.json").json()["paths"]
    operations = [(method, re.sub(r"{\w+}", "x", path)) for path, methods in paths.items() for method in methods]
    assert len(operations) >= 8
    for method, path in operations:
        for credentials in ("", f"Bearer {SECRETS['admin'][:-1]}", f"Basic {SECRETS['admin']}", "Bearer é".encode()):
            response = client.request(method, path, headers={"Authorization": credentials}, json={"query": "leave"})
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_a_token_with_labels_learns_nothing_of_other_documents(server, admin):
    hr = server.client("hr")
    (hit,) = admin.search("gifts", mode="keyword")
    assert {hit["source"], hit["copies"][0]["source"]} == {"hr/conduct.md", "finance/conduct.md"}
    hits = [hit for mode in ("hybrid", "dense") for hit in hr.search("merger gifts", k=100, mode=mode, neighbours=9)]
    documents, status = hr.get("/documents").json(), hr.get("/status").json()
    seen = repr([hits, documents, status]).replace("hr/finance/payroll.md", "")
    assert not re.search("finance|Contoso|harbour", seen)
    own = {path for path in FILES if path.startswith("hr/")}
    assert {hit["source"] for hit in hits} == {document["source"] for document in documents["documents"]} == own
    assert status["sources"] == {"docs": {"indexed": 3}}
    assert status["chunks"] == sum(document["chunks"] for document in documents["documents"])
    assert status["last_run"] is status["index_is_current"] is None
    assert admin.get("/status").json()["last_run"]["operation"] == "sync"


def test_asking_for_other_labels_or_chunks_gives_nothing(server, admin):
    hr = server.client("hr")
    assert hr.search("merger", filters={"labels": ["finance"]}) == []
    assert hr.search("merger", mode="keyword", filters={"labels": ["finance", "hr"]}) == []
    hidden, absent = hr.get(f"/chunks/{admin.search('Contoso merger')[0]['id']}"), hr.get("/chunks/0123")
    assert (hidden.status_code, hidden.text) == (404, absent.text)
    nobody = server.client("nobody")
    assert nobody.search("leave") == nobody.get("/documents").json()["documents"] == []


def test_a_failure_of_the_collection_is_explained_only_to_those_who_may_see_everything(server, admin, hr, monkeypatch):
    monkeypatch.setattr(server.site.api, "fault", lambda inputs: error(429, "insufficient_quota"))
    full, limited = (client.post("/search", json={"query": "an outage"}) for client in (admin, hr))
    assert full.status_code == limited.status_code == 503
    assert "quota" in full.text
    assert "quota" not in limited.text


@pytest.mark.parametrize(
    "body",
    [
        "{",
        '{"query": "a", "k": 0}',
        '{"query": "a", "k": NaN}',
        '{"query": "a", "filters": {"label": ["hr"]}}',
        '{"query": "a", "filters": {"since": "last week"}}',
        '{"query": "a", "filters": {"sources": ["\\ud800"]}}',
        '{"query": "a", "filters": {"metadata": {"\\ud800": "a"}}}',
        '{"query": "%s"}' % ("a" * 30_000),
    ],
    ids=lambda body: body[:50],
)
def test_a_bad_search_is_refused(admin, body):
    assert admin.post("/search", content=body, headers={"Content-Type": "application/json"}).status_code == 422


def test_a_query_and_the_longest_filters_are_only_text(admin):
    assert admin.search('"leave" AND (x OR \' \\ * \0')
    assert admin.search("leave", filters={"paths": [f"{n}" + "?" * 499 for n in range(8)]}) == []
    assert admin.post("/search", json={"query": "a", "filters": {"paths": ["?" * 500] * 9}}).status_code == 422


def test_json_under_another_type_gets_advice(admin):
    assert "Content-Type" in admin.post("/search", content='{"query": "leave"}').json()["detail"]


def test_a_search_body_is_limited_even_without_a_length(admin):
    endless = (b" " * 65536 for _ in range(20))
    assert admin.post("/search", content=endless, headers={"Content-Type": "application/json"}).status_code == 413


def test_host_and_origin_are_checked(server, admin):
    assert admin.get("/status", headers={"Origin": server.url}).status_code == 200
    assert admin.get("/status", headers={"Host": "localhost"}).status_code == 200
    for headers in ({"Host": "other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}):
        assert admin.get("/status", headers=headers).status_code == 403
        assert admin.get("/docs", headers=headers).status_code == 403


def test_the_api_page_needs_no_token_and_no_other_server(server):
    client = server.client()
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(assets) == 3
    assert all(asset.startswith("/static") and client.get(asset).is_success for asset in assets)
