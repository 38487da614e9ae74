"""Who may see and do what, paging, and the report. `test_inspector_in_a_browser` uses the pages as a person does."""

import html
import json
import re
import shutil

import pytest

from groundkit_core import ReviewQueue
from groundkit_core.review.queue import Selection
from groundkit_core.service.access import Keyring
from groundkit_core.service.inspector import sessions
from groundkit_core.service.refusals import RefusalError
from tests.fake_openai import FakeOpenAI
from tests.service.crowding import crowd
from tests.service.inspected import INSPECTED
from tests.service.running import SECRETS, Site
from tests.writing import eventually

LOG = {"source": "docs", "path": "hr/log.pdf"}
OVERSEEN = ("review", "case", "figure?id=1", "decisions", "quarantine", "job")
ACTIONS = ("", "alarms?source=docs&metric=held_rate", "quarantine", "review", "case?id=1", "decisions")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with FakeOpenAI() as api:
        with pytest.MonkeyPatch.context() as patch:
            site = Site(tmp_path_factory.mktemp("site"), api).ingest(patch, **INSPECTED)
        shutil.copytree(site.folder / ".groundkit", site.folder / "untouched")
        yield site
        api.shutdown()


def inspector(server, token=None):
    client = server.client(token)
    client.base_url, client.headers["Origin"] = f"{server.url}/inspector/", server.url
    return client


def finished(client, response):
    assert response.status_code == 303, response.text
    job = "job?job=" + re.search(r"job=(\w+)", response.headers["location"])[1]
    return eventually(lambda: "Working" not in (text := client.get(job).text) and text, 120)


def test_every_page_needs_a_token_and_has_the_strict_policy(server):
    client = inspector(server)
    pages = ("", "documents", "document", "picture", "search?q=leave", *OVERSEEN)
    for response in [*map(client.get, pages), *map(client.post, ACTIONS)]:
        assert (response.status_code, 'name="token"' in response.text) == (401, True), response.url
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert (response.headers["x-frame-options"], response.headers["cache-control"]) == ("DENY", "no-store")


def test_a_session_is_not_the_token_opens_only_the_inspector_and_ends(server):
    client = inspector(server)
    assert client.post("sign-in", data={"token": "wrong"}).status_code == 401
    response = client.post("sign-in", data={"token": SECRETS["admin"], "then": "//other.example/"})
    cookie = response.headers["set-cookie"]
    assert (response.headers["location"], SECRETS["admin"] in cookie) == ("./", False)
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    kept = {"Cookie": cookie.partition(";")[0]}
    assert client.get("review").status_code == 200
    assert server.client().get("/status", headers=kept).status_code == 401
    client.post("sign-out")
    assert client.get("review", headers=kept).status_code == 401


def test_a_session_expires(monkeypatch):
    monkeypatch.setenv("GROUNDKIT_TOKEN", SECRETS["admin"])
    monkeypatch.setattr(sessions, "LIFETIME_S", -1)
    known = sessions.Sessions(Keyring.of([]))
    with pytest.raises(RefusalError):
        known.access(known.begin(SECRETS["admin"]))


def test_only_its_own_pages_may_post_or_embed(server, admin):
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        assert {admin.post(f"/inspector/{action}", headers=headers).status_code for action in ACTIONS} == {403}
    client = inspector(server, "admin")
    assert client.get("", headers={"Host": "other.example"}).status_code == 403
    for destination, status in (("image", 403), ("iframe", 403), ("document", 200)):
        headers = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": destination}
        assert client.get("documents", headers=headers).status_code == status


@pytest.mark.parametrize("token", ["reader", "hr_writer"])
def test_only_a_token_that_may_write_everything_acts(server, token):
    client = inspector(server, token)
    assert {client.post(action, data={"action": "reject"}).status_code for action in ACTIONS} == {403}
    for page in ("", "review", "case", "quarantine"):
        forms = re.findall(r'method="post" action="([^"]+)"><button', client.get(page, follow_redirects=True).text)
        assert forms == ["./sign-out"]


def test_to_a_limited_token_other_documents_do_not_exist(server):
    hr, admin = inspector(server, "hr"), inspector(server, "admin")
    assert {hr.get(page).status_code for page in OVERSEEN} == {403}
    assert hr.get("").headers["location"] == "./documents"
    shared, labelled_twice = ("document?source=docs&path=hr/" + name for name in ("conduct.md", "finance/payroll.md"))
    for page in ("documents", "documents?containing=merger", shared, labelled_twice, "search?q=gifts+merger"):
        others = r"(?<!hr/)(?<!hr%2F)finance|harbour\.pdf"
        assert re.search(others, admin.get(page).text)
        assert not re.search(others, hr.get(page).raise_for_status().text), page
    assert re.search(r"All <span>4<", hr.get("documents").text)
    for page in ("document?", "picture?page=1&"):
        hidden, missing = (hr.get(f"{page}source=docs&path={path}") for path in ("harbour.pdf", "absent.pdf"))
        assert (hidden.status_code, hidden.text) == (404, missing.text)
    assert hr.get("picture", params=LOG | {"page": 1}).headers["content-type"] == "image/png"
    assert "No documents yet" in inspector(server, "nobody").get("documents").text


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("documents?start=-1", 422),
        ("documents?order=1;drop", 422),
        ("documents?start=999999&containing=%00'%25%ff", 200),
        ("document?source=docs&path=hr/log.pdf&page=999&chunk=gone&start=500", 200),
        ("document?source=docs&path=finance/broken.pdf", 200),
        ("picture?source=docs&path=hr/log.pdf&page=999", 404),
        ("picture?source=docs&path=long.md&page=1", 404),
        ("search?q=(%5B%5C", 200),
        ("case?id=gone", 409),
        ("quarantine?job=forgotten", 200),
        ("absent", 404),
    ],
)
def test_an_odd_address_gets_a_page(server, page, status):
    response = inspector(server, "admin").get(page)
    assert (response.status_code, "<main" in response.text) == (status, True)


def test_a_long_document_is_paged_and_a_link_opens_at_its_chunk(server, admin):
    client, ids = inspector(server, "admin"), []
    for start in (0, 50):
        ids += re.findall(r'id="c(\w+)"', client.get(f"document?source=docs&path=long.md&start={start}").text)
    (record,) = (each for each in admin.get("/documents").json()["documents"] if each["source"] == "long.md")
    assert len(set(ids)) == len(ids) == record["chunks"] > 50
    assert f'chosen" id="c{ids[-1]}"' in client.get(f"document?source=docs&path=long.md&chunk={ids[-1]}").text


def test_a_page_that_is_out_of_date_decides_nothing(server, site):
    client, queue = inspector(server, "admin"), ReviewQueue(site.folder / ".groundkit")
    state = re.search(r'name="everything" value="(\d+)"', client.get("review?cause=held").text)[1]
    (item,) = queue.items(Selection(paths=["finance/seal.md"]))
    edited = client.post(f"case?id={item.id}", data={"action": "accept", "text": "My own words"})
    assert (edited.status_code, "My own words</textarea>" in edited.text) == (422, True)
    assert "Done" in finished(client, client.post("review", data={"action": "reject", "ticked": item.id}))
    assert client.post("review", data={"action": "accept", "ticked": item.id}).status_code == 409
    assert client.post("review?cause=held", data={"action": "accept", "everything": state}).status_code == 409
    assert [(each.decision.subject.item, each.decision.action) for each in queue.decisions()] == [(item.id, "reject")]


def test_a_replay_takes_only_what_is_in_quarantine(server):
    client = inspector(server, "admin")
    for ticked in ("[", json.dumps(["docs", "long.md"])):
        assert client.post("quarantine", data={"ticked": ticked}).status_code == 400
    assert "1 still in quarantine" in finished(client, client.post("quarantine", data={"everything": "yes"}))


def test_the_queue_in_portions_is_the_backlog(site, tmp_path):
    crowd(shutil.copytree(site.folder / "untouched", tmp_path / "crowded"), 20)
    queue = ReviewQueue(tmp_path / "crowded")
    backlog = queue.backlog()
    assert [item for start in (0, 30, 60) for item in queue.portion(limit=30, offset=start).items] == backlog
    assert (queue.portion(limit=0).causes, len(backlog)) == ({"held": 84, "sample": 2}, 86)
    held = queue.portion("docs", "held", "WALRUS")
    assert (held.items, held.total) == (queue.backlog(Selection(paths=["walrus.md"])), 21)


def test_following_next_lists_every_document_once(server, site):
    crowd(site.folder / ".groundkit", 8)
    client, page, paths = inspector(server, "admin"), "documents?order=confidence", []
    while page:
        text = client.get(page).text
        paths += re.findall(r'class="path" href="([^"]+)"', text)
        page = (link := re.search(r'href="\./([^"]+)">Next<', text)) and html.unescape(link[1])
    assert len(set(paths)) == len(paths) == 9 * len(INSPECTED["files"])


def test_the_report_is_one_file_without_text_or_paths(site, groundkit, workdir):
    groundkit("report", "-c", site.folder / "untouched")
    report = (workdir / "groundkit-report.html").read_text()
    assert f"of {len(INSPECTED['files'])} documents" in report
    assert not re.search(rf"<script|src=|href=|url\(|@import|merger|{site.folder}", report)
    assert "no collection" in groundkit("report", code=1).stderr
    assert (workdir / "groundkit-report.html").read_text() == report
