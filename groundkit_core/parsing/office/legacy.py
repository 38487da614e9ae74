"""Word, PowerPoint and Excel 97-2003 and RTF, which LibreOffice converts for the readers of today's formats."""

from collections.abc import Sequence
from dataclasses import replace

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.office.encryption import OLE_SIGNATURE, unlock
from groundkit_core.parsing.office.libreoffice import convert
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

SUCCESSORS = {"doc": "docx", "rtf": "docx", "ppt": "pptx", "xls": "xlsx"}
_SIGNATURES = (OLE_SIGNATURE, b"{\\rtf", b"\xdb\xa5", b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08")
"""The last ones are those of Word 2 and of Excel's bare record streams, which old programs still export."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    return replace(parse_bytes(modernised(data, format, options.passwords), SUCCESSORS[format], options), format=format)


def modernised(data: bytes, format: str, passwords: Sequence[str]) -> bytes:
    """The file in the format that succeeded its own, and without encryption."""
    data = unlock(data, passwords)
    if data.startswith(b"PK"):  # An encrypted file shows only now that it is a newer one under an old name.
        return data
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip(b" \r\n")
    if not data.startswith(_SIGNATURES):  # LibreOffice would read anything at all as plain text.
        raise DocumentError(f"is damaged or is not a {format.upper()} file; restore a copy, or mend its extension")
    return convert(data, format, SUCCESSORS[format])
