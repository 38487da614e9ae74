import gzip
import importlib.util
import random
import subprocess
import sys
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.formats import resolve_format
from groundkit_core.parsing.registry import PARSERS
from tests.parsing.containers.packing import tarred, zipped

JUNK = random.Random(0).randbytes(3000)
PDF = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj"
DOCX = zipped({"[Content_Types].xml": b"", "word/document.xml": b""})
KEY = b"-----BEGIN OPENSSH PRIVATE KEY-----\nnot a real key\n-----END OPENSSH PRIVATE KEY-----\n"

CASES = [
    ("a.txt", PDF, "pdf"),
    ("download", b"HTTP/1.1 200 OK\r\n\r\n" + PDF, "pdf"),
    ("a.md", b"A PDF starts with %PDF-1.7 and so on.", "markdown"),
    ("a.doc", DOCX, "docx"),
    ("a.zip", DOCX, "docx"),
    ("cut.docx", DOCX[:60], "docx"),
    ("a.vsdx", zipped({"[Content_Types].xml": b"", "visio/document.xml": b""}), None),
    ("a.jar", zipped({"a.class": b""}), None),
    ("book", zipped({"mimetype": b"application/epub+zip"}), "epub"),
    ("a.bin", zipped({"a.pdf": PDF}), "zip"),
    ("a.gz", tarred({"a.txt": b"a"}), "tar"),
    ("a.log.gz", gzip.compress(b"a line"), "compressed"),
    ("a.xls", b"<table><tr><td>1</td></tr></table>", "html"),
    ("a.xls", b"a\tb\n1\t2\n", "csv"),
    ("a.doc", b"{\\rtf1 a}", "rtf"),
    ("a.txt", "<!DOCTYPE html><p>Hello there</p>".encode("utf-16"), "html"),
    ("a.md", b'<div align="center">a</div>', "markdown"),
    ("a.php", b"<html><?php ?>", "code"),
    ("a.xml", b'<?xml version="1.0"?><article><front></front></article>', "jats"),
    ("a.json", b'{"cells": [{"cell_type": "code"}]}', "notebook"),
    ("mail", b"From: a@example.org\r\nMessage-ID: <1@example.org>\r\n\r\nHi", "eml"),
    ("memo.txt", b"From: Ann\nTo: Bob\n\nHi", "text"),
    ("README", b"Some words", "text"),
    ("notes", "Some words in a wide encoding".encode("utf-16-le"), "text"),
    ("cars.txt", b"BMW makes cars and motorcycles", "text"),
    ("dir.v2/A.MD", b"# a", "markdown"),
    ("a.txt", JUNK, None),
    ("a.pdf", JUNK, "pdf"),
    ("a.docx", b"not a document", "docx"),
    ("a.pdf", b"", "text"),
    ("backup.txt", KEY, None),
    ("id_rsa", b"anything", None),
    ("prod.env", b"A=1", None),
    ("account.json", b'{"type": "service_account", "private_key": "-----BEGIN PRIVATE KEY-----"}', None),
    ("guide.md", b"# Keys\n\nA key looks like this:\n\n" + KEY, "markdown"),
]


@pytest.mark.parametrize(("name", "data", "format"), CASES, ids=[f"{name}-{format}" for name, _, format in CASES])
def test_content_decides(name, data, format):
    file = BytesIO(data)
    assert resolve_format(name, file) == format
    assert file.tell() == 0


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b\x08", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"]), st.binary())
def test_any_file_has_a_parser_or_is_unsupported(start, rest):
    assert resolve_format("file", BytesIO(start + rest)) in {*PARSERS, None}


def test_every_parser_exists():
    assert all(importlib.util.find_spec(f"groundkit_core.parsing.{parser.module}") for parser in PARSERS.values())


def test_resolving_and_markdown_import_nothing_heavy():
    script = """
import io, sys
from groundkit_core.parsing.formats import resolve_format
resolve_format("a.md", io.BytesIO(b"# a"))
assert "chardet" not in sys.modules
from groundkit_core.parsing.registry import ParseOptions, parse_bytes
parse_bytes(b"# a\\n\\n<div>b</div>", "markdown", ParseOptions())
print(sorted({"docling", "docling_core", "numpy", "pydantic"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
