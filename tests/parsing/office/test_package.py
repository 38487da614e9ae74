import re
from contextlib import suppress
from pathlib import Path

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.errors import DocumentError
from tests.parsing.office.files import content, edited, read, saved, unzipped, word, workbook, zipped

CORPUS = Path(__file__).parents[4] / "shared/corpora/formats/docs"
HELLO = word("<w:p><w:r><w:t>Hello</w:t></w:r></w:p>")
SHEET = workbook(lambda book: book.add_worksheet().write_row(0, 0, ["a", 1]))


@pytest.mark.parametrize("format", ["docx", "pptx", "xlsx", "odt", "ods", "odp", "doc", "ppt", "xls", "rtf"])
@pytest.mark.parametrize("data", [b"\x00junk", HELLO[:-30], zipped({"other.txt": "x"})], ids=["junk", "cut", "zip"])
def test_a_damaged_file_says_so(format, data):
    with pytest.raises(DocumentError, match="is damaged or is not a"):
        read(data, format)


def test_a_zip_bomb_is_refused_unopened():
    with pytest.raises(DocumentError, match="limit of 300 times"):
        read(word("<w:p/>" * 3_000_000), "docx")


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("other file")
    declaration = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><w:document '
    data = edited(edited(HELLO, "word/document.xml", "<w:document ", declaration), "word/document.xml", "Hello", "&e;")
    with pytest.raises(DocumentError, match="declares XML entities"):
        read(data, "docx")


def test_strict_open_xml_is_read():
    usual, strict = "schemas.openxmlformats.org/wordprocessingml/2006/main", "purl.oclc.org/ooxml/wordprocessingml/main"
    assert content(read(edited(HELLO, "word/document.xml", usual, strict), "docx")) == ["Hello"]


def test_broken_properties_do_not_cost_the_text():
    document = docx.Document()
    document.add_paragraph("Hello")
    assert content(read(zipped(unzipped(saved(document)) | {"docProps/core.xml": "<"}), "docx")) == ["Hello"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_a_garbled_value_is_read_or_refused(data):
    parts = unzipped(SHEET)
    name = data.draw(st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"]))
    start, end = data.draw(st.sampled_from([match.span(1) for match in re.finditer(rb'="([^"]*)"', parts[name])]))
    value = data.draw(st.sampled_from([b"", b"-1", b"x", b"9" * 30]))
    with suppress(DocumentError):
        assert read(zipped(parts | {name: parts[name][:start] + value + parts[name][end:]}), "xlsx").format == "xlsx"


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is absent")
@pytest.mark.parametrize(("folder", "part"), [("docx", "word/document.xml"), ("pptx", "ppt/slides/slide")])
def test_no_run_of_text_in_the_corpus_is_lost(folder, part):
    for path in sorted((CORPUS / folder).iterdir()):
        found = str(content(read(path.read_bytes(), folder, include_hidden=True)))
        xml = "".join(data.decode() for name, data in unzipped(path.read_bytes()).items() if name.startswith(part))
        words = re.findall(r"(?<![&\w])[A-Za-z]+", " ".join(re.findall(r"<[wa]:t(?: [^>]*)?>([^<]*)", xml)))
        assert [word for word in words if word not in found] == [], path.name
