"""Which parser reads which format, and what its results depend on."""

import functools
import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from groundkit_core.fingerprint import fingerprint
from groundkit_core.parsing.options import ParseOptions

if TYPE_CHECKING:
    from groundkit_core.parsing.document import ParsedDocument


@dataclass(frozen=True, slots=True)
class Parser:
    """A module with `parse(data, format, options) -> ParsedDocument`, imported only when a file needs it."""

    module: str
    version: int
    """Raised by any change that alters the module's output, so that stored results are made again."""
    libraries: tuple[str, ...] = ()
    """Distributions whose upgrade can alter the output."""
    options: tuple[str, ...] = ()
    """The fields of `ParseOptions` that alter the output. Passwords never do."""


_OCR = ("ocr", "ocr_language", "layout_models")
_HIDDEN = ("include_hidden",)
_TEXT = ("chardet",)
_DOCLING = ("docling-slim", "docling-core")
_XML = ("lxml",)
_HTML = (*_TEXT, *_XML)
_MARKDOWN = (*_HTML, "markdown-it-py", "pyyaml")
_SCANS = ("rapidocr", "pillow")
_WORD = (*_DOCLING, *_HTML, "python-docx")
"""A Word file may include web pages and text files."""
_SLIDES = (*_DOCLING, *_XML, "python-pptx")

PARSERS: dict[str, Parser] = {
    "pdf": Parser("pdf.reader", 1, ("liteparse", "pypdfium2", *_SCANS), _OCR),
    "image": Parser("image", 1, _SCANS, _OCR),
    "docx": Parser("office.word", 1, _WORD, _HIDDEN),
    "pptx": Parser("office.slides", 1, _SLIDES, _HIDDEN),
    "xlsx": Parser("office.workbook", 1, _XML, _HIDDEN),
    **dict.fromkeys(("odt", "ods", "odp"), Parser("office.opendocument", 1, _XML, _HIDDEN)),
    **dict.fromkeys(("doc", "rtf"), Parser("office.legacy", 1, _WORD, _HIDDEN)),
    "ppt": Parser("office.legacy", 1, _SLIDES, _HIDDEN),
    "xls": Parser("office.legacy", 1, _XML, _HIDDEN),
    "csv": Parser("office.delimited", 1, _TEXT),
    "markdown": Parser("markup.markdown", 1, _MARKDOWN),
    "text": Parser("markup.plain", 1, _TEXT),
    "html": Parser("markup.html", 1, _HTML, _HIDDEN),
    "epub": Parser("markup.epub", 1, _HTML, _HIDDEN),
    "asciidoc": Parser("markup.asciidoc", 1, (*_TEXT, *_DOCLING)),
    "rst": Parser("markup.rst", 1, (*_HTML, "docutils")),
    "jats": Parser("markup.jats", 1, (*_HTML, *_DOCLING)),
    "xml": Parser("markup.xml", 1, _HTML),
    "vtt": Parser("markup.subtitles", 1, _TEXT),
    "notebook": Parser("markup.notebook", 1, _MARKDOWN),
    "code": Parser("markup.code", 1, _TEXT),
    **dict.fromkeys(("json", "jsonl", "yaml"), Parser("markup.records", 1, (*_TEXT, "pyyaml"))),
    "eml": Parser("containers.mail", 1, _HTML, _HIDDEN),
    "msg": Parser("containers.mail", 1, (*_HTML, "python-oxmsg", "striprtf"), _HIDDEN),
    **dict.fromkeys(("zip", "tar", "compressed", "mbox"), Parser("containers.archives", 1, _TEXT)),
}


def parse_bytes(data: bytes, format: str, options: ParseOptions) -> "ParsedDocument":
    """Parse in this process. Raises `DocumentError` for a file that cannot be read."""
    from groundkit_core.parsing.metadata import complete

    module = importlib.import_module(f"groundkit_core.parsing.{PARSERS[format].module}")
    return complete(module.parse(data, format, options))


@functools.cache
def parser_fingerprint(format: str, options: ParseOptions) -> str:
    """Everything but the bytes that a parse of this format depends on."""
    parser = PARSERS[format]
    settings = [(name, getattr(options, name)) for name in parser.options]
    return fingerprint(format, parser.version, [_installed(name) for name in parser.libraries], settings)


@functools.cache
def _installed(distribution: str) -> str:
    from importlib.metadata import version

    return version(distribution)
