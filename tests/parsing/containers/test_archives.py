import bz2
import gzip
import lzma
import random
import stat
import zipfile
from io import BytesIO

import pytest
import pyzipper

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.containers import members, unpack
from groundkit_core.parsing.options import ParseOptions
from tests.parsing.containers.packing import tarred, zipped
from tests.parsing.markup.reading import read


def unpacked(data, format="zip", **options):
    return {member.path: member for member in unpack(data, format, ParseOptions(**options))}


def test_inner_containers_are_members_and_are_expanded():
    data = zipped({"a.md": b"# a", "d/in.tgz": tarred({"./b.txt": b"b"}), "c.bin": b"\0\1\2\3\xff" * 9})
    found = unpacked(data)
    assert [(path, member.format) for path, member in found.items()] == [
        ("a.md", "markdown"),
        ("d/in.tgz", "tar"),
        ("d/in.tgz!/b.txt", "text"),
        ("c.bin", None),
    ]
    assert found["d/in.tgz!/b.txt"].data == b"b"
    assert read(data, "zip").elements == ()


def test_paths_are_relative_and_distinct():
    names = ["a.txt", "/a.txt", "../a.txt", "a (2).txt", "d\\b.txt", "x.zip!/c.txt"]
    found = unpacked(zipped(dict.fromkeys(names, b"a")))
    assert list(found) == ["a.txt", "a (2).txt", "a (3).txt", "a (2) (2).txt", "d/b.txt", "x.zip/c.txt"]


def test_hidden_files_folders_and_links_are_skipped():
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {".git/config": b"a", "__MACOSX/a.txt": b"a", "d/": b"", link: b"a.txt", "a.txt": b"a"}
    assert list(unpacked(zipped(files))) == ["a.txt"]
    assert list(unpacked(tarred({"a.txt": b"a"}, links={"b.txt": "a.txt"}), "tar")) == ["a.txt"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("年間売上報告書.txt", "cp932"), ("Übersicht Größe.txt", "cp850"), ("Müller.txt", "utf-8")]
)
def test_names_without_the_unicode_flag(name, encoding):
    raw = name.encode(encoding)
    stand_in = "x" * len(raw)
    assert list(unpacked(zipped({stand_in: b"a"}).replace(stand_in.encode(), raw))) == [name]


def test_a_locked_member_needs_one_of_the_passwords():
    buffer = BytesIO()
    with pyzipper.AESZipFile(buffer, "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(b"right")
        archive.writestr("a.txt", b"words")
    locked = unpacked(buffer.getvalue(), passwords=("wrong",))["a.txt"]
    assert (locked.data, locked.lacks) == (b"", "password")
    assert "wrong" not in locked.problem
    assert unpacked(buffer.getvalue(), passwords=("wrong", "right"))["a.txt"].data == b"words"


def test_a_damaged_member_costs_only_itself():
    data = bytearray(zipped({"a.txt": random.Random(0).randbytes(500), "in.zip": b"PK\x03\x04 cut", "b.txt": b"b"}))
    data[200] ^= 0xFF
    found = unpacked(bytes(data))
    assert "damaged" in found["a.txt"].problem
    assert "damaged" in found["in.zip"].problem
    assert found["b.txt"].data == b"b"


@pytest.mark.parametrize("format", ["zip", "tar", "compressed"])
def test_junk_is_refused(format):
    with pytest.raises(DocumentError, match="damaged"):
        read(b"junk" * 200, format)


def test_a_truncated_tar_is_reported():
    data = tarred({name: random.Random(0).randbytes(50_000) for name in "ab"})
    with pytest.raises(DocumentError, match="damaged"):
        unpacked(data[:70_000], "tar")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_has_one_member_and_a_limit(compress, monkeypatch):
    monkeypatch.setattr(members, "MAX_TOTAL_BYTES", 2**20)
    assert unpacked(compress(b"words"), "compressed")["content"].data == b"words"
    with pytest.raises(DocumentError, match="limit of 1 MB"):
        unpacked(compress(bytes(2**21)), "compressed")


@pytest.mark.parametrize(("limit", "value"), [("MAX_TOTAL_BYTES", 25), ("MAX_MEMBERS", 2)])
def test_a_zip_past_a_limit_is_refused_before_its_first_member(limit, value, monkeypatch):
    monkeypatch.setattr(members, limit, value)
    with pytest.raises(DocumentError, match="limit of"):
        next(unpack(zipped(dict.fromkeys("abc", b"0123456789")), "zip", ParseOptions()))


def test_an_inner_archive_past_a_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(members, "MAX_TOTAL_BYTES", 2**20)
    found = unpacked(zipped({"big.zip": zipped({"a": bytes(2**21)}), "b.txt": b"b"}))
    assert list(found) == ["big.zip", "b.txt"]
    assert "limit of 1 MB" in found["big.zip"].problem


def test_nesting_stops_at_the_limit():
    data = b"words"
    for _ in range(members.MAX_DEPTH + 3):
        data = zipped({"in.zip": data})
    *outer, innermost = unpacked(data).values()
    assert [member.problem for member in outer] == [None] * (members.MAX_DEPTH - 1)
    assert f"limit of {members.MAX_DEPTH} levels" in innermost.problem


def test_mails_in_a_mailbox_keep_their_names_when_one_is_deleted():
    first, second = (b"From a@example.org Mon Jan  1 00:00:00 2024\nSubject: %d\n\n>From me\n\n" % n for n in (1, 2))
    both = unpacked(first + second, "mbox")
    assert list(both)[1:] == list(unpacked(second, "mbox"))
    assert [member.data for member in both.values()] == [b"Subject: 1\n\nFrom me\n", b"Subject: 2\n\nFrom me\n"]
