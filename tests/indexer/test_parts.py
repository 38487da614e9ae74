"""The parts of archives and mails are documents of their own."""

import io
import zipfile
from email.message import EmailMessage

import pytest
import pyzipper

from groundkit_core import Catalog, Indexer, IngestionPipeline
from tests.indexer.served import found, reason, statuses
from tests.writing import note, notes, write

pytestmark = pytest.mark.usefixtures("api")


def archive(files, password=None):
    buffer = io.BytesIO()
    with (
        pyzipper.AESZipFile(buffer, "w", encryption=pyzipper.WZ_AES) if password else zipfile.ZipFile(buffer, "w") as z
    ):
        z.setpassword(password)
        for name, content in files.items():
            z.writestr(name, content)
    return buffer.getvalue()


def test_parts_name_their_parent_change_alone_and_go_with_it(docs):
    inner = archive({"b.md": note("B", "A bison.")})
    Indexer().sync(write(docs, {"all.zip": archive({"a.md": note("A", "An auk."), "inner.zip": inner})}))
    assert {record.source: (record.status, record.parent) for record in Catalog().documents()} == {
        "all.zip": ("empty", None),
        "all.zip!/a.md": ("indexed", "all.zip"),
        "all.zip!/inner.zip": ("empty", "all.zip"),
        "all.zip!/inner.zip!/b.md": ("indexed", "all.zip!/inner.zip"),
    }
    assert "parts" in reason("all.zip")
    write(docs, {"all.zip": archive({"a.md": note("A", "An adder."), "inner.zip": inner})})
    summary = Indexer().sync()
    assert (summary.indexed, summary.unchanged, summary.chunks_embedded) == (1, 1, 1)
    (docs / "all.zip").unlink()
    assert Indexer().sync().removed == 2
    assert (statuses(), found("bison")) == ({}, set())


def test_a_mail_and_its_attachment_are_both_searchable(docs):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "a@example.com", "b@example.com", "Minutes"
    mail.set_content("See the lemur in the attachment.")
    mail.add_attachment(note("Minutes", "We adopted a marmot."), subtype="markdown", filename="minutes.md")
    Indexer().sync(write(docs, {"m.eml": bytes(mail)}))
    assert (found("lemur"), found("marmot")) == ({"m.eml"}, {"m.eml!/minutes.md"})


def test_a_damaged_archive_is_quarantined_and_can_be_replayed(docs):
    Indexer().sync(write(docs, {"cut.zip": archive({"a.md": note("A")})[:200]}))
    assert statuses() == {"cut.zip": "quarantined"}
    assert Indexer().replay([("docs", "cut.zip")]).quarantined == 1


def test_a_locked_archive_opens_with_a_password_and_stays_open_without(docs):
    Indexer().sync(write(docs, {"safe.zip": archive({"a.md": note("A", "A gecko.")}, b"sesame")}))
    assert "password" in reason("safe.zip!/a.md")
    Indexer(passwords=["sesame"]).sync()
    Indexer().sync()
    assert found("gecko") == {"safe.zip!/a.md"}


def test_labels_and_metadata_reach_parts_and_change_for_free(docs):
    write(docs, {"hr/pay.zip": archive({"a.md": note("Pay")}), "open.md": note("Open")})
    Indexer().sync(docs)
    summary = Indexer(attach=[{"paths": ["hr/*.zip"], "labels": ["hr"], "metadata": {"team": "people"}}]).sync()
    assert (summary.indexed, summary.parsed, summary.chunked, summary.chunks_embedded) == (1, 0, 0, 0)
    assert [(chunk.labels, chunk.metadata) for chunk in Catalog().export()] == [(("hr",), {"team": "people"}), ((), {})]
    assert [record.source for record in Catalog().documents(labels=["hr"])] == ["hr/pay.zip", "hr/pay.zip!/a.md"]


def test_an_exclusion_reaches_parts(docs):
    write(docs, {"all.zip": archive({"pay/salaries.md": note("Pay"), "menu.md": note("Menu")})})
    Indexer(exclude=["pay/"]).sync(docs)
    chunked = {outcome.source for outcome in IngestionPipeline().ingest_directory(docs, exclude="salaries.md")}
    assert set(statuses()) == chunked == {"all.zip", "all.zip!/menu.md"}


def test_an_archive_that_gets_damaged_is_quarantined_however_many_parts_it_had(docs):
    whole = archive(notes(13))
    Indexer().sync(write(docs, {"all.zip": whole}))
    Indexer().sync(write(docs, {"all.zip": whole[:300]}))
    assert statuses() == {"all.zip": "quarantined"}
