import io
import random
import uuid
import zipfile
from pathlib import Path

import pytest

from groundkit_core import Indexer
from groundkit_core.collection import documents
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.originals import origin_of
from groundkit_core.errors import MassDeleteError, PassingError, SetupError
from groundkit_core.settings import Source
from groundkit_core.sources.remote import Remote
from tests import s3
from tests.indexer.served import exported, found, reason, statuses
from tests.sources.relay import Relay
from tests.writing import note, notes

pytestmark = pytest.mark.server


class Prefix:
    def __init__(self, client, relay):
        self._client, self.relay, self._name = client, relay, uuid.uuid4().hex
        self.url = f"s3://{s3.BUCKET}/{self._name}"

    def put(self, objects):
        for key, body in objects.items():
            self._client.put_object(Bucket=s3.BUCKET, Key=f"{self._name}/{key}", Body=body)
        return self.url

    def delete(self, keys):
        for key in keys:
            self._client.delete_object(Bucket=s3.BUCKET, Key=f"{self._name}/{key}")

    def downloads(self):
        """Since the last call."""
        taken, self.relay.downloads = self.relay.downloads, []
        return sorted(taken)


@pytest.fixture(scope="module")
def server():
    with s3.s3() as variables:
        yield variables


@pytest.fixture
def prefix(server, api, monkeypatch):
    with Relay(server["AWS_ENDPOINT_URL"]) as relay:
        for name, value in (server | {"AWS_ENDPOINT_URL": relay.url, "AWS_MAX_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
        yield Prefix(s3.client(server), relay)
        relay.shutdown()


def spooled():
    return list(Path(".groundkit/spool").glob("*"))


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def origin(path):
    folder = Folder()
    settings = folder.settings({})
    with Manifest(folder).transaction() as manifest:
        document = documents.at(manifest, *settings.sources, path)
    return origin_of(document, settings, folder)


def test_an_object_is_downloaded_once_for_each_change(prefix, groundkit, server):
    odd = "ä, 100%25 +#?&\n.md"
    objects = {"a.md": note("A", "A heron."), f"sub/{odd}": note("B"), "box.zip": zipped(notes(2)), "c.bin": b"\0\1"}
    output = groundkit("ingest", prefix.put(objects), "--name", "bucket")
    assert prefix.downloads() == sorted(objects)
    assert {c.source for c in exported()} == {"a.md", f"sub/{odd}", "box.zip!/note-00.md", "box.zip!/note-01.md"}
    assert (Indexer().sync().unchanged, prefix.downloads()) == (4, [])

    prefix.put({"a.md": note("A", "A stork."), "moved.md": note("B")})
    prefix.delete([f"sub/{odd}"])
    summary = Indexer().sync()
    assert (summary.parsed, summary.removed, prefix.downloads()) == (1, 1, ["a.md", "moved.md"])
    assert (found("stork"), found("heron"), spooled()) == ({"a.md"}, set(), [])
    kept = b"".join(file.read_bytes() for file in Path(".groundkit").rglob("*") if file.is_file())
    assert server["AWS_SECRET_ACCESS_KEY"].encode() not in kept + (output.stdout + output.stderr).encode()


def test_every_page_is_listed_and_a_listing_that_fails_deletes_nothing(prefix):
    prefix.put({f"m/{number}.log": b"" for number in range(1001)} | {"a.md": note("A"), "z.md": note("Z")})
    indexer = Indexer(include=["*.md"])
    assert indexer.sync(prefix.url).indexed == 2
    assert any("continuation-token" in target for target in prefix.relay.listings)
    prefix.relay.fault = lambda target: (500, "InternalError") if "continuation-token" in target else None
    with pytest.raises(PassingError, match="Nothing was removed"):
        indexer.sync(confirm_deletes=True)
    assert statuses() == {"a.md": "indexed", "z.md": "indexed"}


def test_wrong_credentials_and_an_emptied_prefix_delete_nothing(prefix, monkeypatch):
    Indexer().sync(prefix.put(notes(11)))
    before = exported()
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(SetupError, match="Check the credentials"):
            Indexer().sync(confirm_deletes=True)
    prefix.delete(notes(11))
    with pytest.raises(MassDeleteError, match="11 of the 11 documents in s3://"):
        Indexer().sync()
    assert exported() == before
    assert Indexer().sync(confirm_deletes=True).removed == 11


def test_a_mistyped_url_is_not_remembered(prefix):
    for url, message in {prefix.url: "There is nothing at", "s3://no-such-bucket/docs": "does not exist"}.items():
        with pytest.raises(SetupError, match=message):
            Indexer().sync(url)
    assert not Folder().exists()


def test_the_rules_of_a_folder_apply(prefix):
    skipped = [".git/config", "~$a.docx", "drafts/a.md", "store/groundkit-collection.json", "store/a.json", "b.txt"]
    prefix.put(dict.fromkeys([*skipped, "a.md", "x/A.MD", "a.md?versionId=.md"], "x") | {"e/": b"", "x_$folder$": b""})
    with Remote(Source(path=prefix.url)) as remote:
        listing = remote.listing(exclude=["drafts/", "*.txt"])
    assert [file.path for file in listing.files] == ["a.md", "x/A.MD"]
    assert list(listing.passed_over) == ["a.md?versionId=.md"]


def test_a_settings_file_names_one_object_and_its_endpoint(prefix, monkeypatch, server):
    monkeypatch.setenv("AWS_ENDPOINT_URL", server["AWS_ENDPOINT_URL"])
    url = prefix.put({"box.zip": zipped(notes(1)), "box.zip.md": note("Other")})
    Path("groundkit.toml").write_text(
        f'[sources.one]\npath = "{url}/box.zip"\noptions = {{ endpoint_url = "{prefix.relay.url}", region = "x" }}'
    )
    Indexer().sync()
    assert ([chunk.source for chunk in exported()], prefix.downloads()) == (["box.zip!/note-00.md"], ["box.zip"])


def test_what_is_too_large_or_no_document_is_not_downloaded(prefix):
    film = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(2 << 20)
    indexer = Indexer(max_file_mb=1)
    indexer.sync(prefix.put({"film.mp4": film, "long.txt": "word " * (1 << 19)}))
    assert statuses() == {"film.mp4": "unsupported", "long.txt": "quarantined"}
    assert "max_file_mb" in reason("long.txt")
    assert prefix.relay.bytes < 1 << 19
    prefix.downloads()
    indexer.sync()
    assert prefix.downloads() == []


def test_a_failed_download_waits_and_keeps_the_old_version(prefix):
    Indexer().sync(prefix.put({"a.md": note("A", "A heron.")}))
    prefix.put({"a.md": note("A", "A stork."), "b.md": note("B"), "private.md": note("P")})
    faults = {"a.md": (500, "InternalError"), "b.md": (500, "InternalError"), "private.md": (403, "AccessDenied")}
    prefix.relay.fault = lambda target: faults.get(target.rpartition("/")[2])
    assert len(Indexer().sync().faults) == 2
    assert statuses() == {"a.md": "stale", "b.md": "pending", "private.md": "quarantined"}
    assert found("heron") == {"a.md"}
    faults.clear()
    assert Indexer().sync().indexed == 3


def test_a_store_that_is_down_is_not_asked_for_every_object(prefix):
    prefix.put(notes(40))
    prefix.relay.fault = lambda target: None if "list-type" in target else (500, "InternalError")
    assert Indexer(downloads=2).sync(prefix.url).pending == 40
    assert len(set(prefix.downloads())) < 12


def test_more_than_the_spool_holds_is_fetched_again_in_turns(prefix):
    padding = random.Random(0).randbytes(300_000)
    objects = {f"{n}.zip": zipped({"a.md": note(f"Note {n}"), "pad.bin": b"\0" + padding}) for n in range(6)}
    sizes = []
    indexer = Indexer(spool_mb=1, watcher=lambda _: sizes.append(sum(f.stat().st_size for f in spooled() if f.suffix)))
    summary = indexer.sync(prefix.put(objects))
    assert (summary.indexed, summary.faults, spooled()) == (6, (), [])
    assert 1 << 19 < max(sizes) <= 1 << 20


def test_stages_share_one_download_and_later_readers_get_checked_bytes(prefix):
    indexer = Indexer()
    indexer.add_source(prefix.put({"a.md": note("A"), "box.zip": zipped(notes(1))}))
    (batch,) = indexer.discover(glance=True).batches
    assert len(indexer.members(batch)) == 3
    assert (indexer.parse(batch).parsed, prefix.downloads(), spooled()) == (3, ["a.md", "box.zip"], [])

    assert Path(origin("a.md").location).read_text() == note("A")
    prefix.put({"box.zip": zipped(notes(2))})
    with pytest.raises(PassingError, match=r"box\.zip has changed since it was listed"):
        origin("box.zip!/note-00.md")
    assert len(spooled()) == 1
    indexer.collect_garbage()
    assert spooled() == []


def test_forget_leaves_nothing_in_the_spool(prefix):
    secret, indexer = note("Secret", "A wombat."), Indexer()
    name = indexer.add_source(prefix.put({"a.md": secret, "b.md": note("B"), "box.zip": zipped({"c.md": secret})}))
    indexer.discover()
    assert len(spooled()) == 3
    indexer.forget([(name, "a.md")])
    prefix.put({"a.md": note("Secret", "Another wombat.")})
    indexer.discover()
    assert [file.read_text() for file in spooled()] == [note("B")]
