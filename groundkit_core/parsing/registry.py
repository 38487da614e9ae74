"""Which parser reads which format, and what its results depend on."""

import functools
import importlib
from dataclasses import dataclass

from groundkit_core.fingerprint import fingerprint
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions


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

PARSERS: dict[str, Parser] = {
    "pdf": Parser("pdf.reader", 1, ("liteparse", "rapidocr"), _OCR),
    "image": Parser("image", 1, ("rapidocr",), _OCR),
}


def parse_bytes(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """Parse in this process. Raises `DocumentError` for a file that cannot be read."""
    module = importlib.import_module(f"groundkit_core.parsing.{PARSERS[format].module}")
    document: ParsedDocument = module.parse(data, format, options)
    return document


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
