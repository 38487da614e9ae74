"""Small office files for tests, written as XML where the usual libraries cannot express a feature."""

import hashlib
import zlib
from base64 import b64encode
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

OOXML = "http://schemas.openxmlformats.org"
WORD_NAMESPACES = (
    f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships" '
    f'xmlns:m="{OOXML}/officeDocument/2006/math" xmlns:mc="{OOXML}/markup-compatibility/2006" '
    'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:any"'
)
ODF_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        **{name: name for name in ("office", "text", "table", "style", "presentation")},
        "draw": "drawing",
        "svg": "svg-compatible",
        "dc": "any",
    }.items()
)


def read(data: bytes, format: str, **options: Any) -> ParsedDocument:
    return parse_bytes(data, format, ParseOptions(**options))


def rows(table: Element) -> list[list[str]]:
    width = max(cell.column for cell in table.cells) + 1
    grid = [[""] * width for _ in range(max(cell.row for cell in table.cells) + 1)]
    for cell in table.cells:
        grid[cell.row][cell.column] = cell.text
    return grid


def content(document: ParsedDocument) -> list[Any]:
    """Each element as its text after its marker, or as its rows."""
    return [rows(e) if e.label is Label.TABLE else f"{e.marker} {e.text}".strip() for e in document.elements]


def zipped(parts: Mapping[str, str | bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return buffer.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(data: bytes, part: str, old: str, new: str) -> bytes:
    parts = unzipped(data)
    assert old.encode() in parts[part]
    return zipped(parts | {part: parts[part].replace(old.encode(), new.encode())})


def saved(document: Any) -> bytes:
    buffer = BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def relationships(**targets: str) -> str:
    """Each relationship has its kind for an id."""
    kinds = f"{OOXML}/officeDocument/2006/relationships"
    links = "".join(f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{v}"/>' for k, v in targets.items())
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>'


def word(body: str, files: Mapping[str, str] | None = None, **parts: str) -> bytes:
    """`parts` are the contents of `styles`, `footnotes` and so on; `files` are whole parts, by kind."""
    whole = {kind: f"<w:{kind} {WORD_NAMESPACES}>{xml}</w:{kind}>" for kind, xml in parts.items()} | dict(files or {})
    return zipped(
        {
            "_rels/.rels": relationships(officeDocument="word/document.xml"),
            "word/document.xml": f"<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(**{kind: kind for kind in whole}),
            **{f"word/{kind}": xml for kind, xml in whole.items()},
        }
    )


def workbook(fill: Callable[[Any], object]) -> bytes:
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        fill(book)
    return buffer.getvalue()


def opendocument(kind: str, body: str, styles: str = "") -> bytes:
    inner = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    inner += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    root = f'<?xml version="1.0"?><office:document-content {ODF_NAMESPACES}>{inner}</office:document-content>'
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": root})


def sealed(parts: Mapping[str, bytes], password: str) -> bytes:
    """An OpenDocument package with these parts encrypted."""
    salt = bytes(range(16))
    key = hashlib.pbkdf2_hmac("sha1", hashlib.sha256(password.encode()).digest(), salt, 1000, 32)
    cipher = Cipher(algorithms.AES(key), modes.CBC(salt))
    recipe = f"""<m:encryption-data>
        <m:algorithm m:algorithm-name="xmlenc#aes256-cbc" m:initialisation-vector="{b64encode(salt).decode()}"/>
        <m:key-derivation m:iteration-count="1000" m:salt="{b64encode(salt).decode()}"/></m:encryption-data>"""
    entries = "".join(f'<m:file-entry m:full-path="{name}">{recipe}</m:file-entry>' for name in parts)
    manifest = f'<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">{entries}</m:manifest>'
    locked = {
        name: cipher.encryptor().update(zlib.compress(part, wbits=-15) + bytes(16)) for name, part in parts.items()
    }
    return zipped(locked | {"META-INF/manifest.xml": manifest})
