"""The three kinds of failure, the gate, and lockstep."""

import errno
import io
import os
import time

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from groundkit_core import Catalog, Indexer
from groundkit_core.embedding.binding import BindingError
from groundkit_core.errors import SetupError
from tests.fake_openai import KEY, error
from tests.indexer.served import exported, found, reason, statuses
from tests.writing import note, notes, prose, write

CORRUPT = b"%PDF-1.7\n" + bytes(range(256)) * 8
GARBLE = "\ufffd\ue001\ufffd \ufffd\ufffd\ue002 " * 60


def pdf(text, password=None):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, encrypt=password and StandardEncryption(password))
    canvas.drawString(72, 700, text)
    canvas.save()
    return buffer.getvalue()


def test_every_file_is_accounted_for_and_only_sound_text_is_embedded(api, docs):
    write(
        docs,
        notes(1)
        | {"bad.pdf": CORRUPT, "garbled.txt": GARBLE, "empty.md": "", "tool.bin": b"\x93\x07\xe1\x5c" + bytes(99)},
    )
    summary = Indexer().sync(docs)
    assert statuses() == {
        "note-00.md": "indexed",
        "bad.pdf": "quarantined",
        "garbled.txt": "held",
        "empty.md": "empty",
        "tool.bin": "unsupported",
    }
    assert (summary.discovered, summary.indexed, summary.quarantined, summary.held) == (5, 1, 1, 1)
    assert all(record.reason for record in Catalog().documents() if record.status != "indexed")
    assert "PDF" in reason("bad.pdf")
    assert len(api.billed) == 1


def test_a_quarantined_file_is_tried_again_only_on_replay_or_with_new_bytes(api, docs):
    Indexer().sync(write(docs, {"bad.pdf": CORRUPT}))
    (first,) = Catalog().quarantine()
    Indexer().sync()
    assert Catalog().quarantine() == [first]
    assert Indexer().replay([("docs", "bad.pdf")]).quarantined == 1
    assert Catalog().quarantine()[0]["since"] > first["since"]
    write(docs, {"bad.pdf": pdf("The mended report mentions a narwhal.")})
    Indexer().sync()
    assert (Catalog().quarantine(), found("narwhal")) == ([], {"bad.pdf"})


def test_a_locked_file_is_tried_again_with_a_new_password_that_is_never_stored(api, docs, workdir):
    write(docs, {"locked.pdf": pdf("The vault holds a pangolin.", "hunter-two")})
    assert Indexer(passwords=["wrong-guess"]).sync(docs).quarantined == 1
    assert "password" in reason("locked.pdf")
    assert Indexer(passwords=["hunter-two"]).sync().indexed == 1
    assert Indexer().sync().unchanged == 1
    stored = b"".join(file.read_bytes() for file in (workdir / ".groundkit").rglob("*") if file.is_file())
    assert not any(secret.encode() in stored for secret in ("hunter-two", "wrong-guess", KEY))


def test_a_file_past_the_size_limit_is_refused_until_the_limit_is_raised(api, docs):
    write(docs, {"big.txt": "One line.\n" + " " * (1 << 20)})
    assert Indexer(max_file_mb=1).sync(docs).quarantined == 1
    assert "max_file_mb" in reason("big.txt")
    assert Indexer(max_file_mb=2).sync().indexed == 1


@pytest.mark.parametrize("content", [CORRUPT, GARBLE, ""], ids=["quarantined", "held", "empty"])
def test_an_old_version_is_withdrawn_when_the_new_one_cannot_be_served(api, docs, content):
    Indexer().sync(write(docs, {"a.txt": "The secret is a tapir."}))
    write(docs, {"a.txt": content})
    Indexer().sync()
    assert (found("tapir"), exported()) == (set(), [])


def test_an_outage_leaves_work_pending_and_serves_the_old_version_whole(api, docs):
    paragraphs = [prose(seed) for seed in range(12)]
    Indexer(embed_batch=1, embed_retries=0).sync(write(docs, {"a.md": note("A", "Old ibex.", *paragraphs)}))
    before = exported()
    write(docs, {"a.md": note("A", "New okapi.", *paragraphs, "New zebu."), "b.md": note("B", "Also a zebu.")})
    api.take_billed()
    api.fault = lambda inputs: error(503) if "zebu" in inputs[0] else None
    summary = Indexer().sync()
    assert (summary.pending, summary.quarantined) == (2, 0)
    assert "HTTP 503" in summary.faults[0]
    assert (statuses(), exported()) == ({"a.md": "stale", "b.md": "pending"}, before)
    api.fault = lambda inputs: None
    assert Indexer().sync().parsed == 0
    assert len(api.billed) == len(set(api.billed))
    assert (found("okapi"), found("ibex")) == ({"a.md"}, set())


def test_a_total_outage_is_not_tried_for_every_batch(api, docs):
    # Failing ever more slowly leaves a slow machine minutes in which to notice.
    api.fault = lambda inputs: time.sleep(max(len(api.requests) - 12, 0)) or error(500)
    summary = Indexer(embed_batch=1, embed_retries=1, embed_concurrency=2).sync(write(docs, notes(40)))
    assert summary.pending == 40
    assert len(api.requests) < 30


def test_a_wrong_key_stops_the_run_and_quarantines_nothing(api, docs, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0000")
    with pytest.raises(SetupError, match="OPENAI_API_KEY") as stopped:
        Indexer().sync(write(docs, notes(3)))
    assert "sk-wrong" not in str(stopped.value)
    assert set(statuses().values()) == {"pending"}
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Indexer().sync().indexed == 3


def test_a_spent_quota_keeps_and_serves_what_was_paid_for(api, docs):
    api.fault = lambda inputs: error(429, "insufficient_quota") if len(api.billed) >= 2 else None
    with pytest.raises(SetupError, match="quota"):
        Indexer(embed_batch=1, embed_concurrency=1).sync(write(docs, notes(5)))
    assert (len(exported()), len(api.requests)) == (2, 3)
    api.fault = lambda inputs: None
    assert Indexer().sync().chunks_embedded == 3


def test_one_input_that_is_refused_costs_only_its_document(api, docs):
    api.fault = lambda inputs: error(400, message="no jackals") if any("jackal" in text for text in inputs) else None
    summary = Indexer().sync(write(docs, notes(9) | {"odd.md": note("Odd", "A jackal.")}))
    assert (summary.indexed, summary.quarantined) == (9, 1)
    assert "no jackals" in reason("odd.md")
    api.fault = lambda inputs: None
    assert Indexer().replay([("docs", "odd.md")]).chunks_embedded == 1


def test_a_full_disk_is_a_clear_stop(api, docs, monkeypatch):
    indexer = Indexer()
    indexer.add_source(write(docs, notes(2)))

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SetupError, match="No space left"):  # noqa: PT012
        patch.setattr(os, "fsync", full)
        indexer.sync()
    assert indexer.sync().indexed == 2


def test_a_file_that_changes_while_being_read_waits_for_the_next_run(api, docs):
    indexer = Indexer()
    indexer.add_source(write(docs, {"a.md": note("First", "A heron.")}))
    indexer.discover()
    write(docs, {"a.md": note("Second", "A stork.")})
    assert "changed while" in indexer.parse().faults[0]
    indexer.sync()
    assert (found("stork"), found("heron")) == ({"a.md"}, set())


@pytest.mark.parametrize("other", [{"embedder": "openai:text-embedding-3-large"}, {"dimensions": 256}])
def test_a_collection_is_bound_to_its_model(api, docs, other):
    Indexer().sync(write(docs, notes(1)))
    with pytest.raises(BindingError, match="groundkit migrate"):
        Indexer(**other).sync()
    assert Indexer(dimensions=1536).sync().unchanged == 1


def test_a_model_that_never_gave_a_vector_does_not_bind(api, docs):
    with pytest.raises(SetupError, match="404"):
        Indexer(embedder="openai:text-embeding").sync(write(docs, notes(1)))
    Indexer(embedder="openai:text-embedding-3-large", dimensions=64).sync()
    assert Catalog().status().dimensions == 64
