"""Handing parse work out and taking it back, without Celery."""

import shutil
import zipfile

import pytest
from reportlab.pdfgen.canvas import Canvas

from groundkit_core import Indexer
from groundkit_core.errors import SetupError
from groundkit_core.indexer import dispatching
from groundkit_core.indexer.batching import BatchIndexer
from groundkit_core.settings import validate
from groundkit_core.workers import parcels
from groundkit_core.workers.parcels import FileStore, answer
from tests.indexer.served import exported, statuses
from tests.writing import note, notes, prose, write


@pytest.fixture
def store(api, docs, workdir, monkeypatch):
    monkeypatch.setattr(dispatching, "_SMALLEST_PARCEL", 1)
    monkeypatch.setenv("GROUNDKIT_PARCELS", "3")
    Indexer().add_source(docs)
    return FileStore(validate({"file_store": str(workdir / "store")}))


def test_workers_without_the_files_or_passwords_leave_the_same_collection(store, docs, workdir, monkeypatch):
    monkeypatch.setenv("GROUNDKIT_PASSWORDS", "open-sesame")
    write(docs, notes(4) | {"bad.pdf": b"%PDF-1.4 no more"})
    with zipfile.ZipFile(docs / "box.zip", "w") as archive:
        archive.writestr("inner.md", note("Inner"))
    locked = Canvas(str(docs / "locked.pdf"), encrypt="open-sesame")
    locked.drawString(72, 700, prose(1, 1))
    locked.save()
    indexer = BatchIndexer()
    (batch,) = indexer.discover().batches
    names = indexer.hand_out(batch, store)
    sent = b"".join(file.read_bytes() for file in (workdir / "store").iterdir())
    assert (len(names), b"open-sesame" in sent, b"note-00" in sent) == (3, False, False)

    hidden = shutil.move(docs, workdir / "hidden")
    replies = [answer(store, name) for name in names]
    assert [sum(len(getattr(reply, part)) for reply in replies) for part in ("parsed", "failed")] == [6, 1]
    shutil.move(hidden, docs)
    summary = indexer.take_back(batch, store)
    assert (summary.parsed, summary.quarantined, list((workdir / "store").iterdir())) == (7, 1, [])
    assert (answer(store, names[0]), Indexer().sync().parsed) == (None, 0)
    Indexer("by-hand").sync(docs)
    assert (exported(), statuses()) == (exported("by-hand"), statuses("by-hand"))


def test_a_new_run_keeps_the_replies_of_a_failed_one_except_one_that_was_cut_off(store, docs, workdir):
    write(docs, notes(3))
    indexer = BatchIndexer()
    (batch,) = indexer.discover().batches
    first, second, third = indexer.hand_out(batch, store)
    answer(store, first), answer(store, second)
    (cut := workdir / "store" / f"{second}.reply").write_bytes(cut.read_bytes()[:-9])
    assert set(indexer.hand_out(batch, store)) == {second, third}
    write(workdir / "store", {"another_collections.parcel": b""})
    assert (indexer.sweep(store, busy=[batch]), indexer.sweep(store, busy=[])) == (0, 2)
    assert store.names("") == {"another_collections"}


def test_a_worker_with_another_parser_refuses(store, docs, monkeypatch):
    write(docs, notes(1))
    (name,) = BatchIndexer().hand_out(*Indexer().discover().batches, store)
    monkeypatch.setattr(parcels, "parser_fingerprint", lambda format, options: "older")
    with pytest.raises(SetupError, match="same versions"):
        answer(store, name)
