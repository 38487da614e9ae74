"""A mail's own text, and its attachments as parts."""

import functools
import mimetypes
import re
from collections.abc import Iterator
from email import policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage, MIMEPart
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from io import BytesIO
from typing import Any

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.containers.parts import Part, damage_reported
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.markup.html import read_page
from groundkit_core.parsing.markup.plain import read_plain
from groundkit_core.parsing.markup.trees import html_tree
from groundkit_core.parsing.metadata import iso_date
from groundkit_core.parsing.options import ParseOptions

MAX_NESTING = 50
"""MIME parts within parts."""
LARGEST_LOGO = 250_000
"""Pixels. A smaller picture in the body is a logo or an icon; a larger one may be a pasted screenshot."""

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_SIGNATURES = frozenset({"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"})
_ENVELOPES = frozenset({"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"})
_PAGE_RESOURCES = ("text/css", "font/", "application/font", "application/javascript", "text/javascript")


class _Headers(HeaderRegistry):
    """Addresses and dates are read as plain text, since the strict parsers reject or rewrite many real ones."""

    def __init__(self) -> None:
        super().__init__()
        for name in _SHOWN_HEADERS:
            del self.registry[name.lower()]
        self._parsed = functools.lru_cache(maxsize=256)(super().__call__)

    def __call__(self, name: str, value: Any) -> BaseHeader:
        """`email` parses a header again at each question about it, which would be most of a mail's time."""
        return self._parsed(name, value)


_POLICY = policy.default.clone(header_factory=_Headers(), refold_source="none")
_KNOWN_TYPES = mimetypes.MimeTypes()
"""Python's own list, which is the same on every machine."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """The subject, who wrote to whom, the body once, and the names of the attachments."""
    with damage_reported("the mail"):
        mail = _load(data, format)
        subject = _header(mail, "Subject")
        lines = [f"{name}: {value}" for name in _SHOWN_HEADERS if (value := _header(mail, name))]
        leaves = list(_leaves(mail))
        names = [part.name for part in _attachments(leaves)]
        bodies = [(leaf.get_content_subtype(), _text(leaf)) for leaf in leaves if _is_body(leaf)]
    elements = [Element(Label.TITLE, subject), Element(Label.TEXT, "\n".join(lines))]
    notes: list[str] = []
    for subtype, text in bodies:
        if subtype == "html":
            found, left_out = read_page(html_tree(text), options, on_site="Snapshot-Content-Location" in mail)
            elements += found
            notes += left_out
        else:
            elements += read_plain(text, find_headings=False)
    if names:
        elements.append(Element(Label.TEXT, f"Attachments: {', '.join(names)}"))
    if omitted := len(leaves) - len(bodies) - len(names):
        notes.append(f"{omitted} inline logos, styles or digital signatures left out")
    kept = tuple(element for element in elements if element.text or element.cells)
    return ParsedDocument(format, kept, title=subject, date=_date(mail), notes=tuple(notes))


def parts(data: bytes, format: str, options: ParseOptions) -> Iterator[Part]:
    """The attachments, attached mails among them."""
    with damage_reported("the mail"):
        yield from _attachments(list(_leaves(_load(data, format))))


def _load(data: bytes, format: str) -> EmailMessage:
    if format == "msg":
        from groundkit_core.parsing.containers.outlook import as_mime

        return as_mime(data, _POLICY)
    if b"\0" in data[:4] or data.startswith(b"\xef\xbb\xbf"):  # Saved by a text editor, with a byte order mark.
        data = decode(data).encode()
    mail = BytesParser(EmailMessage, policy=_POLICY).parsebytes(data.lstrip())
    if not mail.keys():
        raise DocumentError("is not a mail, since it has no headers; save it again, or give it its real extension")
    return mail


def _header(mail: MIMEPart, name: str) -> str:
    raw = next((value for key, value in mail.raw_items() if key.lower() == name.lower()), "")
    if re.search("[\udc80-\udcff]", raw):  # Bytes outside ASCII, in an encoding that nothing declares.
        raw = decode(raw.encode(errors="surrogateescape"))
    return " ".join(str(mail.policy.header_fetch_parse(name, raw)).split())


def _date(mail: EmailMessage) -> str | None:
    """The day by the sender's clock."""
    try:
        return iso_date(parsedate_to_datetime(_header(mail, "Date")).date())
    except (ValueError, OverflowError):
        return iso_date(_header(mail, "Date"))


def _leaves(part: MIMEPart, depth: int = 0) -> Iterator[MIMEPart]:
    """The parts that a mail program shows. Of alternative bodies that is one, but the attachments of all."""
    if depth > MAX_NESTING:
        raise DocumentError(f"its parts nest past the limit of {MAX_NESTING} levels; save it again")
    if part.get_content_type() in _ENVELOPES and depth == 0:
        raise DocumentError("is encrypted or sealed (S/MIME or PGP); open it in a mail program and save a plain copy")
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    branches = [list(_leaves(child, depth + 1)) for child in part.iter_parts()]
    shown = branches
    if part.get_content_subtype() == "alternative":  # The richest comes last.
        shown = [branch for branch in branches if any(_is_body(leaf) and _text(leaf).strip() for leaf in branch)][-1:]
    for branch in branches:
        yield from (leaf for leaf in branch if shown is branches or branch in shown or not _is_body(leaf))


def _is_body(leaf: MIMEPart) -> bool:
    textual = leaf.get_content_type() in ("text/plain", "text/html") or leaf.get_content_maintype() == "multipart"
    return textual and not leaf.is_attachment() and not leaf.get_filename()


def _enclosed(leaf: MIMEPart) -> list[MIMEPart]:
    """An attached mail, or the blocks of a delivery report."""
    return [inner for inner in leaf.get_payload() if isinstance(inner, MIMEPart)]


def _content(leaf: MIMEPart) -> bytes:
    if leaf.is_multipart():
        return b"".join(inner.as_bytes() for inner in _enclosed(leaf))
    content = leaf.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(leaf: MIMEPart) -> str:
    """By the declared character set if the bytes bear it out, as they often do not."""
    try:
        charset = leaf.get_content_charset("utf-8")
        text = _content(leaf).decode("cp1252" if charset == "iso-8859-1" else charset)
    except (LookupError, ValueError):
        text = decode(_content(leaf))
    text = re.sub(r"\r\n?", "\n", text)
    if str(leaf.get_param("format")).lower() == "flowed":  # A space before a line break marks it as mere wrapping.
        text = re.sub(r"(?<!^--) \n(?:>+ ?)?(?!\n)", "" if leaf.get_param("delsp") == "yes" else " ", text, flags=re.M)
    return text


def _attachments(leaves: list[MIMEPart]) -> Iterator[Part]:
    shown = {name for leaf in leaves if _is_body(leaf) for name in re.findall(r"cid:([^\s\"'>\]]+)", _text(leaf))}
    for leaf in leaves:
        if not _is_body(leaf) and not _is_decoration(leaf, shown):
            yield Part.of(re.sub(r"[/\\]", "-", _file_name(leaf)).lstrip(". "), _content(leaf))


def _file_name(leaf: MIMEPart) -> str:
    name = leaf.get_filename()
    if leaf.get_content_type() == "message/rfc822":
        name = name or next((_header(inner, "Subject") for inner in _enclosed(leaf)), "") or "message"
        return name if name.lower().endswith(".eml") else f"{name}.eml"
    return name or f"attachment{_KNOWN_TYPES.guess_extension(leaf.get_content_type()) or ''}"


def _is_decoration(leaf: MIMEPart, shown: set[str]) -> bool:
    """`shown` holds the identifiers of the pictures that the body refers to."""
    kind = leaf.get_content_type()
    if kind in _SIGNATURES or (kind.startswith(_PAGE_RESOURCES) and not leaf.get_filename()):
        return True
    identifier = _header(leaf, "Content-ID").strip("<>")
    in_body = identifier in shown or (not leaf.is_attachment() and bool(identifier or leaf["Content-Location"]))
    return in_body and kind.startswith("image/") and _pixels(_content(leaf)) < LARGEST_LOGO


def _pixels(picture: bytes) -> float:
    from PIL import Image

    try:
        with Image.open(BytesIO(picture)) as image:
            return image.width * image.height
    except Image.DecompressionBombError:
        return LARGEST_LOGO
    except (OSError, ValueError):
        return 0
