"""Damaged files of many formats: each is read and chunked whole, or refused with a reason. Nothing else may happen.

FUZZ=5000 tries more of them.
"""

import functools
import io
import os
import random
import re
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import msgspec
import openpyxl
import pptx
import pytest
from reportlab import rl_config

from groundkit_core.chunking.budget import Budget
from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.errors import DocumentError
from groundkit_core.gates.admission import admit
from groundkit_core.gates.doubts import doubts_of
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes
from tests.parsing.office.files import opendocument, workbook, zipped
from tests.printing import english, pdf

EXAMPLES = Path(__file__).parents[2] / "examples"
NUMBERS = (b"0", b"-1", b"99999999999", b"1e309", b"", b"NaN", b"3.5")
TEXTS = {
    "text": "Title\n=====\n\n1. First\n\nSome text. More of it.\n\n  - an item\n  - another\n",
    "rst": "Title\n=====\n\n.. note:: Mind\n\n=== ===\na   b\n=== ===\n1   2\n=== ===\n\n* item [1]_\n\n.. [1] Note\n",
    "asciidoc": "= Title\n:name: value\n\n== Part\n\nText {name}.\n\n|===\n|a |b\n\n|1 |2\n|===\n\n* item\n",
    "json": '{"title": "T", "rows": [{"a": 1, "b": [2, 3]}, {"a": null, "b": {"c": "d"}}]}',
    "yaml": "title: T\ndate: 2025-11-03\nbase: &b {a: 1}\nrows:\n  - *b\n  - c: |\n      text\n",
    "xml": '<?xml version="1.0"?><book id="1"><title>T</title><row><a>1</a><b>2</b></row><row><a>3</a></row></book>',
    "vtt": "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.500\n<v Ann>Hello there.\n\n00:03.000 --> 00:04.000\nGoodbye.\n",
    "notebook": '{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": ["# T"]}, {"cell_type": "code", '
    '"source": "1 + 1", "outputs": [{"output_type": "stream", "text": ["2"]}]}], "metadata": {}}',
}


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def marked(document, fill):
    fill(document)
    return saved(document)


def title_slide(slides):
    slides.slides.add_slide(slides.slide_layouts[1]).shapes.title.text = "Marker"


_CELL = '<table:table-cell table:number-columns-repeated="2"><text:p>Marker</text:p></table:table-cell>'
_TABLE = f'<table:table table:name="Marker"><table:table-row>{_CELL}</table:table-row></table:table>'
_FRAME = '<draw:frame svg:x="1cm" svg:y="2cm"><draw:text-box><text:p>Marker</text:p></draw:text-box></draw:frame>'
_PAGE = b'<html><body><h1>Marker</h1><p>Marker <img alt="Marker" src="a.png"/></p></body></html>'
_ARTICLE = b"""<article><front><article-meta><title-group><article-title>Marker</article-title></title-group>
    <pub-date><year>2020</year></pub-date></article-meta></front><body><sec><title>One</title><p>Marker</p>
    <table-wrap><table><tr><td colspan="2">Marker</td></tr></table></table-wrap></sec></body></article>"""
_BOOK = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container><rootfile full-path="content.xml"/></container>',
    "content.xml": '<package><title>Marker</title><item id="a" href="document.xml"/><itemref idref="a"/></package>',
    "document.xml": _PAGE,
}
XML_BASED = {
    "xml": lambda: b'<book kind="Marker"><title>Marker</title><note>Marker</note></book>',
    "html": lambda: _PAGE,
    "jats": lambda: _ARTICLE,
    "epub": lambda: zipped(_BOOK),
    "docx": lambda: marked(docx.Document(), lambda word: word.add_paragraph("Marker")),
    "pptx": lambda: marked(pptx.Presentation(), title_slide),
    "xlsx": lambda: workbook(lambda book: book.add_worksheet("Marker").write(0, 0, "Marker")),
    "odt": lambda: opendocument("text", f'<text:h text:outline-level="2">Marker</text:h>{_TABLE}'),
    "ods": lambda: opendocument("spreadsheet", _TABLE),
    "odp": lambda: opendocument("presentation", f'<draw:page draw:name="Marker">{_FRAME}</draw:page>'),
}
"""What makes a small file of each such format, with the word `Marker` in its text."""


@functools.cache
def seeds():
    word, book, slides, mail = docx.Document(), openpyxl.Workbook(), pptx.Presentation(), EmailMessage()
    word.add_heading("Heading", 1)
    word.add_paragraph(english(1), "List Number")
    word.add_table(2, 2).cell(0, 0).merge(word.tables[0].cell(0, 1)).text = "merged"
    for row in (["Name", "Sum"], ["a", 1.5], ["b", "=B2*2"]):
        book.active.append(row)
    book.active.merge_cells("A4:B5")
    slides.slides.add_slide(slides.slide_layouts[1]).shapes.title.text = "Slide"
    mail["Subject"], mail["Date"] = "=?utf-8?q?Gr=C3=BC=C3=9Fe?=", "Mon, 3 Nov 2025 10:00:00 +0100"
    mail.set_content(english(2))
    mail.add_alternative("<p>Some <b>text</b></p>", subtype="html")
    mail.set_boundary("boundary")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rl_config, "pageCompression", 0)
        plain = pdf(english(3, 30), english(4))
    examples = {"markdown": "workshop-handbook.md", "html": "returns-policy.html", "csv": "service-prices.csv"}
    made = {"docx": saved(word), "xlsx": saved(book), "pptx": saved(slides), "eml": bytes(mail), "pdf": plain}
    return (
        {format: make() for format, make in XML_BASED.items()}
        | made
        | {key: text.encode() for key, text in TEXTS.items()}
        | {key: (EXAMPLES / name).read_bytes() for key, name in examples.items()}
    )


def mutated(data, draw):
    for _ in range(draw.randint(1, 4)):
        start = draw.randrange(len(data) + 1)
        end = start + draw.randint(1, 40)
        numbers = list(re.finditer(rb"\d+", data))
        if numbers and draw.random() < 0.4:
            start, end = draw.choice(numbers).span()
            new = draw.choice(NUMBERS)
        else:
            new = draw.choice([b"", data[start:end] * draw.randint(2, 50), draw.randbytes(3), data[-end:][:30]])
        data = data[:start] + new + data[end:]
    return data


def damaged(data, draw):
    """In a package, the damage is done within one part."""
    if not data.startswith(b"PK"):
        return mutated(data, draw)
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        parts = [
            name for name in old.namelist() if re.search(r"(document|numbering|sheet1|slide1|core|content)\.xml$", name)
        ]
        victim = draw.choice(parts or old.namelist())
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), draw) if name == victim else old.read(name))
    return file.getvalue()


def survives(data, format):
    try:
        document = parse_bytes(data, format, ParseOptions(ocr=False))
    except DocumentError as refusal:
        assert len(str(refusal)) > 15  # noqa: PT017
        return False
    stored = msgspec.json.decode(msgspec.json.encode(document), type=ParsedDocument)
    list(doubts_of(stored))
    chunks = chunk_document(admit(stored, 0).admitted, Budget(lambda text: len(text) // 3, 100)).chunks
    assert all(chunk.tokens <= 100 for chunk in chunks)
    return True


@pytest.mark.parametrize("format", [*(TEXTS | XML_BASED), "markdown", "csv", "eml", "pdf"])
def test_damage_is_read_or_refused(format):
    assert survives(seeds()[format], format)
    for seed in range(int(os.environ.get("FUZZ", 25))):
        survives(damaged(seeds()[format], random.Random(seed)), format)


def test_a_page_of_an_impossible_size_is_not_drawn():
    assert survives(damaged(seeds()["pdf"], random.Random(290)), "pdf")
