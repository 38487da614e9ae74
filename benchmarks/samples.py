"""Generated files of each format and of any size, for `formats.py`. The same call gives the same content."""

import csv
import io
import itertools
import json
import random
import zipfile
from collections.abc import Callable, Iterator
from email.message import EmailMessage

SYLLABLES = "re con ter in de pro ment tion al ing er st ex com for an or en at ly ed un per man val port".split()  # noqa: SIM905
COMMON = "the of and to in a is that for it as with was on by at this from are be or".split()  # noqa: SIM905
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table")
)
COLUMNS = ["Id", "Date", "Customer", "Product", "Quantity", "Price", "Region", "Note"]

draw = random.Random(0)
WORDS = COMMON * 40 + ["".join(draw.choices(SYLLABLES, k=draw.randint(1, 3))) for _ in range(3000)]
WEIGHTS = list(itertools.accumulate(1 / (1 + at // 900) for at in range(len(WORDS))))


def words(count: int) -> str:
    return " ".join(draw.choices(WORDS, cum_weights=WEIGHTS, k=count)).capitalize()


def paragraph() -> str:
    return " ".join(f"{words(draw.randint(8, 24))}." for _ in range(5))


def rows(count: int) -> Iterator[list[str | float]]:
    for id in range(count):
        date, price = f"2024-{id % 12 + 1:02}-{id % 28 + 1:02}", draw.randrange(99999) / 100
        yield [id, date, words(2), words(1), draw.randrange(99), price, draw.choice(["North", "South"]), words(5)]


def records(count: int) -> list[dict[str, str | float]]:
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows(count)]


def pages(count: int, heading: str, text: str, item: str, items: str = "{}", row: str = "", cell: str = "") -> str:
    """Each page has a heading, five paragraphs and a list, and every fifth a table, in these templates."""

    def page(number: int) -> Iterator[str]:
        yield heading.format(words(4))
        yield from (text.format(paragraph()) for _ in range(5))
        yield items.format("".join(item.format(words(9)) for _ in range(3)))
        if row and not number % 5:
            around, _, each = row.partition("@")
            yield around.format("".join(each.format("".join(map(cell.format, r))) for r in [COLUMNS, *rows(10)]))

    return "".join(part for number in range(count) for part in page(number))


def html(count: int) -> str:
    text = '<div class="block"><p>{} <a href="/more">more</a> <b>now</b></p></div>\n'
    body = pages(
        count, "<h2>{}</h2>", text, "<li>{}</li>", "<ul>{}</ul>", "<table>{}</table>@<tr>{}</tr>", "<td>{}</td>"
    )
    return f"<html><head><title>Report</title></head><body>{body}</body></html>"


def markdown(count: int) -> str:
    table = "|" * 9 + "\n" + "|-" * 8 + "|\n{}\n@{}|\n"
    return pages(count, "## {}\n\n", "{} See [this](a.md) **now**.\n\n", "- {}\n", "{}\n", table, "| {} ")


def delimited(count: int) -> str:
    csv.writer(text := io.StringIO()).writerows([COLUMNS, *rows(count)])
    return text.getvalue()


def zipped(members: dict[str, str]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def opendocument(kind: str, body: str) -> bytes:
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    content = f"<office:document-content {ODF}>{body}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


ODF_ROW, ODF_CELL = "<table:table-row>{}</table:table-row>", "<table:table-cell><text:p>{}</text:p></table:table-cell>"


def odt(count: int) -> bytes:
    heading, text = '<text:h text:outline-level="1">{}</text:h>', "<text:p>{}</text:p>"
    item, table = f"<text:list-item>{text}</text:list-item>", f"<table:table>{{}}</table:table>@{ODF_ROW}"
    return opendocument("text", pages(count, heading, text, item, "<text:list>{}</text:list>", table, ODF_CELL))


def ods(count: int) -> bytes:
    lines = "".join(ODF_ROW.format("".join(map(ODF_CELL.format, row))) for row in [COLUMNS, *rows(count)])
    return opendocument("spreadsheet", f'<table:table table:name="Sales">{lines}</table:table>')


def docx(count: int) -> bytes:
    """python-docx's template, with its styles, around a body that is written directly."""
    from docx import Document

    def styled(style: str) -> str:
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{{}}</w:t></w:r></w:p>'

    text = "<w:p><w:r><w:t>{}</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>Now.</w:t></w:r></w:p>"
    table, cell = "<w:tbl>{}</w:tbl>@<w:tr>{}</w:tr>", "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>"
    body = pages(count, styled("Heading1"), text, styled("ListNumber"), "{}", table, cell)
    Document().save(file := io.BytesIO())
    with zipfile.ZipFile(file) as blank:
        parts = {name: blank.read(name).decode() for name in blank.namelist() if not name.endswith(".jpeg")}
    return zipped(parts | {"word/document.xml": parts["word/document.xml"].replace("<w:body>", f"<w:body>{body}")})


def pptx(count: int) -> bytes:
    from pptx import Presentation

    deck = Presentation()
    for _ in range(count):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = words(4), "\n".join(words(10) for _ in range(5))
    deck.save(file := io.BytesIO())
    return file.getvalue()


def xlsx(count: int) -> bytes:
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([COLUMNS, *rows(count)]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def epub(count: int) -> bytes:
    chapters = {f"c{number}.xhtml": html(10) for number in range(max(count // 10, 1))}
    items = "".join(f'<item id="{name}" href="{name}" media-type="application/xhtml+xml"/>' for name in chapters)
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    listing = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": f"<package><metadata/><manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    return zipped(listing | chapters)


def jats(count: int) -> str:
    body = pages(
        count, "</sec><sec><title>{}</title>", "<p>{}</p>", "<list-item><p>{}</p></list-item>", "<list>{}</list>"
    )
    title = "<title-group><article-title>Report</article-title></title-group>"
    return f"<article><front><article-meta>{title}</article-meta></front><body><sec>{body}</sec></body></article>"


def notebook(count: int) -> str:
    code = {"cell_type": "code", "source": "print(total)", "outputs": [{"output_type": "stream", "text": "12\n"}]}
    cells = [cell for _ in range(count) for cell in ({"cell_type": "markdown", "source": markdown(1)}, code)]
    return json.dumps({"cells": cells, "nbformat": 4})


def mail(count: int) -> str:
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "a@example.org", words(5), "Mon, 4 Mar 2024 10:00:00 +0000"
    message.set_content("\n\n".join(paragraph() for _ in range(5 * count)))
    return message.as_string()


def each(count: int, make: Callable[[int], str]) -> str:
    return "".join(map(make, range(count)))


def fields(template: str) -> str:
    return "".join(template.format(*field) for field in records(1)[0].items())


SAMPLES: dict[str, tuple[int, str, Callable[[int], str | bytes]]] = {
    "md": (1000, "pages", markdown),
    "txt": (1000, "pages", lambda n: pages(n, "{}\n\n", "{}\n\n", "- {}\n", "{}\n")),
    "log": (200_000, "lines", lambda n: each(n, lambda at: f"2024-03-04 10:{at % 60:02}:00 INFO [{at}] {words(11)}\n")),
    "html": (5000, "pages", html),
    "epub": (1000, "pages", epub),
    "rst": (300, "pages", lambda n: pages(n, "{}\n" + "=" * 60 + "\n\n", "{}\n\n", "- {}\n", "{}\n")),
    "adoc": (300, "pages", lambda n: pages(n, "== {}\n\n", "{}\n\n", "* {}\n", "{}\n")),
    "nxml": (100, "pages", jats),
    "ipynb": (300, "pages", notebook),
    "srt": (5000, "cues", lambda n: each(n, lambda at: f"{at + 1}\n00:00:01,000 --> 00:00:03,000\n{words(9)}.\n\n")),
    "py": (5000, "functions", lambda n: each(n, lambda at: f'def f{at}(x):\n    """{words(9)}"""\n    return x\n\n\n')),
    "json": (100_000, "records", lambda n: json.dumps({"items": records(n)}, indent=1)),
    "jsonl": (100_000, "records", lambda n: "\n".join(map(json.dumps, records(n)))),
    "yaml": (10_000, "records", lambda n: each(n, lambda _: "-\n" + fields("  {}: {}\n"))),
    "xml": (100_000, "records", lambda n: "<a>" + each(n, lambda _: f"<r>{fields('<{0}>{1}</{0}>')}</r>") + "</a>"),
    "csv": (100_000, "rows", delimited),
    "xlsx": (100_000, "rows", xlsx),
    "ods": (100_000, "rows", ods),
    "docx": (300, "pages", docx),
    "odt": (300, "pages", odt),
    "pptx": (300, "slides", pptx),
    "eml": (100, "pages", mail),
    "mbox": (5000, "mails", lambda n: each(n, lambda _: f"From a@example.org Mon Mar  4 10:00:00 2024\n{mail(1)}\n")),
    "zip": (5000, "files", lambda n: zipped({f"{number}.md": markdown(1) for number in range(n)})),
}
"""By extension: how large users' files get, in what unit, and what makes one."""
