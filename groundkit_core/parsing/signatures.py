"""Binary formats, known by their first bytes and, for packages, by the names of their parts."""

import re
from typing import BinaryIO

_SIGNATURES = {
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "ole": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "tar": rb".{257}ustar(?:\x00|  \x00)",
    "compressed": rb"\x1f\x8b\x08|BZh\d1AY&SY|\xfd7zXZ\x00",
    "image": rb"\x89PNG\r\n|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|RIFF....WEBP|GIF8[79]a|BM.{12}[\x0c(48@l|]\x00{3}",
    "rtf": rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",
}
_LATE_PDF = rb"(?s).{1,1024}?%PDF-\d\.\d\s+%[\x80-\xff]{4}"
"""Readers accept a header anywhere in the first kilobyte. The binary comment tells it from a text about PDF."""

_OFFICE_FOLDERS = {"word/document": "docx", "ppt/presentation.xml": "pptx", "xl/workbook.xml": "xlsx"}
_MEDIA_TYPES = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
    b"application/vnd.oasis.opendocument.presentation": "odp",
}
_OLE_STREAMS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "msg",
}
_OFFICE_PACKAGES = frozenset(_OFFICE_FOLDERS.values())
_PACKAGES = _OFFICE_PACKAGES | set(_MEDIA_TYPES.values())


def signed_format(head: bytes, file: BinaryIO, claimed: str | None) -> str | None:
    """The format that the bytes declare: None if they declare none, `foreign` for another program's package.

    `claimed` is the format that the file's name gives. It stands when a package is too damaged to say.
    """
    format = next((format for format, start in _SIGNATURES.items() if re.match(b"(?s)" + start, head)), None)
    file.seek(0)
    match format:
        case "zip":
            return _zip_format(file, claimed)
        case "ole":
            return _ole_format(file, claimed)
        case "compressed":
            return _compressed_format(file, claimed)
        case None if b"%PDF-" in head and re.match(_LATE_PDF, head):
            return "pdf"
    return format


def _zip_format(file: BinaryIO, claimed: str | None) -> str:
    import zipfile

    package = claimed if claimed in _PACKAGES else None
    media_type = b""
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as part:
                    media_type = part.read(max(map(len, _MEDIA_TYPES)))
    except Exception:  # Damage surfaces as a dozen types, from zlib's to struct's. The parser will report it.
        return package or "zip"
    if "[Content_Types].xml" in names:
        found = (format for start, format in _OFFICE_FOLDERS.items() if any(name.startswith(start) for name in names))
        return next(found, package or "foreign")
    if media_type.startswith(b"application/"):
        return next((format for start, format in _MEDIA_TYPES.items() if media_type.startswith(start)), "foreign")
    return package or "zip"


def _ole_format(file: BinaryIO, claimed: str | None) -> str:
    import olefile

    try:
        storage = olefile.OleFileIO(file)
        if storage.exists("EncryptedPackage"):  # A locked Office file, whose kind shows only once it is unlocked.
            return claimed if claimed in _OFFICE_PACKAGES else "docx"
        found = next((format for stream, format in _OLE_STREAMS.items() if storage.exists(stream)), None)
    except Exception:  # As for a damaged zip file.
        found = None
    return found or claimed or "foreign"


def _compressed_format(file: BinaryIO, claimed: str | None) -> str:
    import tarfile

    try:
        with tarfile.open(fileobj=file) as archive:
            return "tar" if archive.next() else "compressed"
    except Exception:  # As for a damaged zip file.
        return "tar" if claimed == "tar" else "compressed"
