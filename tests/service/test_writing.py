import io
import shutil
import subprocess
import threading
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundkit_core import Catalog, Indexer
from groundkit_core.service.refusals import RefusalError
from groundkit_core.service.uploads import check_path
from tests.conftest import COMMAND
from tests.fake_openai import error
from tests.service.running import SECRETS, Site
from tests.writing import eventually, note, notes, write

pytestmark = pytest.mark.server


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_an_upload_is_added_replaced_and_deleted(site, admin):
    receipt = admin.upload("guides/café 1.txt", "Walruses may not be fed.")
    assert (receipt["source_name"], receipt["sync"]["state"]) == ("uploads", "finished")
    assert receipt["sync"]["summary"]["indexed"] == 1
    assert admin.found("walruses") == {"guides/café 1.txt"}
    site.api.take_billed()
    admin.upload("guides/café 1.txt", "Walruses may not be fed.")
    assert site.api.take_billed() == []
    assert admin.put("/uploads/guides", content="A folder.").status_code == 409
    assert admin.put("/uploads/guides/café 1.txt/a/b.md", content="A file.").status_code == 409
    admin.upload("guides/café 1.txt", "Narwhals may be fed.")
    assert (admin.found("walruses"), admin.found("narwhals")) == (set(), {"guides/café 1.txt"})
    assert admin.delete("/uploads/guides/café 1.txt").status_code == 204
    assert admin.found("narwhals") == set()
    assert admin.delete("/uploads/guides/café 1.txt").status_code == 404
    assert not (site.folder / ".groundkit/uploads/guides").exists()


def test_deleting_uploads_neither_trips_the_guard_nor_lifts_it_for_other_sources(site, admin):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for number in range(12):
            members.writestr(f"{number}.md", note(f"Quokka {number}"))
    admin.upload("many.zip", archive.getvalue())
    assert len(admin.found("quokka")) == 12
    (site.folder / "docs").rename(site.folder / "unmounted")
    try:
        assert admin.delete("/uploads/many.zip").status_code == 204
        sync = admin.post("/syncs", params={"wait": 60}).json()
    finally:
        (site.folder / "unmounted").rename(site.folder / "docs")
    assert sync["state"] == "failed"
    assert "Nothing was removed" in sync["error"]
    assert (admin.found("quokka"), admin.found("Contoso")) == (set(), {"finance/merger.md"})


def test_a_token_that_only_reads_changes_nothing(server):
    for client in (server.client("reader"), server.client("hr")):
        for route in ("PUT /uploads/hr/a.md", "DELETE /uploads/hr/a.md", "POST /syncs", "GET /syncs/a"):
            assert client.request(*route.split()).status_code == 403


def test_a_token_with_labels_changes_only_its_own(admin, hr):
    theirs = admin.upload("finance/plan.md", note("Axolotl plan"))
    receipt = hr.upload("hr/plan.md", note("Axolotl care"))
    assert (receipt["labels"], receipt["sync"]["state"], receipt["sync"]["summary"]) == (["hr"], "finished", None)
    assert hr.get(f"/syncs/{theirs['sync']['id']}").json()["summary"] is None
    assert hr.found("axolotl") == {"hr/plan.md"}
    paths = ("finance/plan.md", "finance/absent.md", "unlabelled.md", "hr/finance/both.md")
    refusals = [hr.request(method, f"/uploads/{path}") for path in paths for method in ("PUT", "DELETE")]
    assert {(refusal.status_code, refusal.text) for refusal in refusals} == {(403, refusals[0].text)}
    assert hr.post("/syncs").status_code == 403
    assert hr.delete("/uploads/hr/plan.md").status_code == 204
    assert admin.found("axolotl") == {"finance/plan.md"}


def test_a_failed_sync_says_why_and_the_next_one_goes_on(site, admin, hr, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(site.api, "fault", lambda inputs: error(503))
        sync = hr.upload("hr/later.md", note("Pangolin"))["sync"]
    assert sync["state"] == "failed"
    assert "503" not in sync["error"]
    assert "503" in admin.get(f"/syncs/{sync['id']}").json()["error"]
    assert admin.post("/syncs", params={"wait": 60}).json()["state"] == "finished"
    assert hr.found("pangolin") == {"hr/later.md"}
    assert admin.get("/syncs/unknown").status_code == 404


def test_a_request_cannot_name_a_path_outside_the_uploads(site, admin):
    uploads = site.folder / ".groundkit/uploads"
    uploads.mkdir(exist_ok=True)
    (uploads / "link").symlink_to(site.folder / "docs")
    before = files_in(site.folder)
    outside = ["..%2Fgroundkit-collection.json", "%2E%2E/%2E%2E/docs/harbour.pdf", f"{site.folder}/docs/harbour.pdf"]
    for path in (*outside, "link/harbour.pdf", "..%5Ca.md", "a%00.md", "a%FF.md", "a//b.md", "a.zip!/b.md", "a" * 300):
        for method in ("PUT", "DELETE"):
            assert admin.request(method, f"/uploads/{path}", content="Text.").status_code == 400, path
    assert admin.delete("/uploads/harbour.pdf").status_code == 404
    assert files_in(site.folder) == before
    (uploads / "link").unlink()


@given(st.lists(st.sampled_from(["a", "é", ".", "..", "/", "\\", " ", "C:", "~", "\n", "\ud800"])).map("".join))
def test_an_accepted_path_is_plain_and_stays_inside(tmp_path_factory, path):
    root = tmp_path_factory.getbasetemp().resolve() / "uploads"
    try:
        check_path(path)
    except RefusalError:
        return
    assert (root / path).resolve().relative_to(root).as_posix() == path


def test_an_upload_that_would_be_passed_over_or_is_too_large_is_refused_and_leaves_nothing(site, admin):
    before = files_in(site.folder / ".groundkit/uploads")
    for name in (".hidden.md", "~$draft.docx", "old.bak", "groundkit-collection.json"):
        assert admin.put(f"/uploads/{name}", content="Text.").status_code == 400
    assert admin.put("/uploads/form.md", files={"file": b"Text."}).status_code == 415
    for content in (b"a" * (2**20 + 1), (b"a" * 65536 for _ in range(17))):
        response = admin.put("/uploads/large.txt", content=content)
        assert (response.status_code, "1 MB" in response.text) == (413, True)
    assert files_in(site.folder / ".groundkit/uploads") == before


def test_searches_go_on_during_a_sync_and_an_upload_does_not_wait_for_it(site, admin, monkeypatch):
    reached, release = threading.Event(), threading.Event()

    def stall(inputs):
        if any("Okapi" in text for text in inputs):
            reached.set()
            release.wait(50)

    monkeypatch.setattr(site.api, "fault", stall)
    write(site.folder / "docs", {"slow.md": note("Okapi")})
    sync = admin.post("/syncs").json()
    assert reached.wait(60)
    assert admin.search("Contoso merger")[0]["source"] == "finance/merger.md"
    assert admin.upload("quick.md", note("Tapir"))["sync"]["state"] == "finished"
    assert (admin.found("tapir"), admin.found("okapi")) == ({"quick.md"}, set())
    assert admin.get(f"/syncs/{sync['id']}").json()["state"] == "running"
    following = {admin.post("/syncs").json()["id"] for _ in range(3)}
    release.set()
    assert len(following) == 1
    assert admin.get(f"/syncs/{following.pop()}", params={"wait": 60}).json()["state"] == "finished"
    assert admin.found("okapi") == {"slow.md"}


def test_searches_see_the_commits_of_another_process(site, admin, monkeypatch):
    for name, value in site.variables.items():
        monkeypatch.setenv(name, value)
    write(site.folder / "docs", notes(20, "wombat/"))
    with subprocess.Popen([*COMMAND, "ingest"], cwd=site.folder, stdout=subprocess.DEVNULL) as ingest:
        eventually(lambda: admin.found("Contoso") != {"finance/merger.md"} or ingest.poll() is not None, 90)
        assert ingest.poll() == 0
    assert len(admin.found("wombat")) == 20


def test_no_token_is_stored(site, admin):
    admin.post("/syncs", params={"wait": 60, "token": SECRETS["admin"]})
    stored = b"".join(file.read_bytes() for file in files_in(site.folder / ".groundkit"))
    assert not any(secret.encode() in stored for secret in SECRETS.values())


def test_a_server_without_tokens_stops_during_a_sync_and_its_uploads_move_with_the_collection(
    api, workdir, monkeypatch
):
    reached, release = threading.Event(), threading.Event()
    site = Site(workdir, api).ingest(monkeypatch, notes(1), settings="")
    api.fault = lambda inputs: reached.set() or (release.wait(50) and None)
    with site.serving() as server:
        assert server.client().upload("kept.md", note("Kept"), wait=0)["sync"]["state"] in ("queued", "running")
        assert reached.wait(60)
    release.set()
    shutil.move(workdir / ".groundkit", workdir / "moved")
    assert Catalog("moved").status().last_run["outcome"] == "KeyboardInterrupt"
    assert Indexer("moved").sync().indexed == 1
