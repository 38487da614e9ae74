"""EPUB books: the chapters in the order of the spine."""

import posixpath
import zipfile
from io import BytesIO
from urllib.parse import unquote

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.containers.parts import damage_reported
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, ParsedDocument
from groundkit_core.parsing.markup.html import read_page
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.trees import Node, html_tree, local_name, node_text, remove, xml_tree
from groundkit_core.parsing.metadata import clean_title, iso_date
from groundkit_core.parsing.options import ParseOptions

MAX_TEXT_BYTES = 200 * 2**20
"""Of all chapters together, unpacked. A long novel has 2 MB."""

_PAGE_NUMBERS = "//*[@role='doc-pagebreak' or contains(@*[name()='epub:type'], 'pagebreak')]"


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with damage_reported("the book"):
        book = _Book(data)
        package_path = book.xml("META-INF/container.xml").xpath("string(//rootfile/@full-path)")
        package = book.xml(package_path)
        paths = _spine(package, posixpath.dirname(package_path))
        if book.encrypted().intersection(paths):
            raise DocumentError("is protected by DRM; get a copy without it")
        chapters = [book.text(path) for path in paths if path in book.names]
    notes = [f"{len(paths) - len(chapters)} chapters are missing from the book"] * (len(chapters) < len(paths))
    elements: list[Element] = []
    for chapter in map(html_tree, chapters):
        remove(chapter.xpath(f"//nav | {_PAGE_NUMBERS}"))
        found, left_out = read_page(chapter, options, on_site=False)
        elements += found
        notes += left_out
    return outlined(format, elements, clean_title(node_text(package.find(".//title"))), _date(package), notes)


class _Book:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(BytesIO(data))
        self.names = set(self.archive.namelist())
        self.bytes_left = MAX_TEXT_BYTES

    def text(self, path: str) -> str:
        size = self.archive.getinfo(path).file_size
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise DocumentError(f"its text expands past the limit of {MAX_TEXT_BYTES // 2**20} MB; split the book")
        with self.archive.open(path) as file:
            return decode(file.read(size))

    def xml(self, path: str) -> Node:
        return xml_tree(self.text(path))

    def encrypted(self) -> set[str]:
        """Books without DRM list their fonts here too."""
        listing = "META-INF/encryption.xml"
        return set(map(unquote, self.xml(listing).xpath("//CipherReference/@URI"))) if listing in self.names else set()


def _spine(package: Node, folder: str) -> list[str]:
    items = {item.get("id"): item for item in package.iter("item") if "ml" in item.get("media-type", "html")}
    chapters = (items[name] for name in dict.fromkeys(package.xpath("//itemref/@idref")) if name in items)
    return [posixpath.normpath(posixpath.join(folder, unquote(chapter.get("href", "")))) for chapter in chapters]


def _date(package: Node) -> str | None:
    for date in package.iter("date"):
        if not any(local_name(name) == "event" and value == "modification" for name, value in date.items()):
            return iso_date(node_text(date))
    return None
