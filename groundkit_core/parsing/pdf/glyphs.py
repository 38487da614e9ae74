"""A second look at a page, glyph by glyph, where liteparse is known to go wrong. It is ten times as slow."""

import ctypes
import re
from collections.abc import Callable, Iterable
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from groundkit_core.parsing.pdf.faces import face
from groundkit_core.parsing.pdf.runs import ASCENT, DESCENT
from groundkit_core.parsing.pdf.sheet import Span

WIDEST_SPACE = 0.6
"""Ems."""
_LINE_END_HYPHENS = {0x02: "-", 0xFFFE: "-"}
"""What PDFium puts for a hyphen that ends a line."""


def close_up(page: pdfium.PdfPage, spans: Iterable[Span]) -> None:
    """Take out the spaces that liteparse saw between the letters of letter-spaced words: `C HA PT E R`."""
    with closing(page.get_textpage()) as textpage:
        text = textpage.get_text_range()
    for span in spans:
        if found := re.search(" ?".join(map(re.escape, span.text.split())), text):
            span.text, span.spaces = found[0], ()


def spans_from_glyphs(page: pdfium.PdfPage, to_sheet: Callable[[float, float], tuple[float, float]]) -> list[Span]:
    """The page's text, placed by its baselines and not by what its fonts claim as their height.

    Some fonts claim five times their size. liteparse then takes the lines above and below for
    overprinted copies, and drops them.
    """
    spans: list[Span] = []
    spaced = False
    with closing(page.get_textpage()) as textpage:
        for index in range(textpage.count_chars()):
            code = raw.FPDFText_GetUnicode(textpage, index)
            character = _LINE_END_HYPHENS.get(code) or (chr(code) if 0 < code <= 0x10FFFF else "\ufffd")
            if character.isspace():
                spaced = True
                continue
            glyph = _glyph(textpage, index, character, to_sheet)
            if spans and _adjoins(spans[-1], glyph):
                spans[-1].text += " " * spaced + character
                spans[-1].right = max(spans[-1].right, glyph.right)
            else:
                spans.append(glyph)
            spaced = False
    return spans


def _glyph(
    textpage: pdfium.PdfTextPage, index: int, character: str, to_sheet: Callable[[float, float], tuple[float, float]]
) -> Span:
    x, y, matrix, name = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    raw.FPDFText_GetCharOrigin(textpage, index, x, y)
    raw.FPDFText_GetMatrix(textpage, index, matrix)
    raw.FPDFText_GetFontInfo(textpage, index, name, len(name), None)
    size = max(1.0, raw.FPDFText_GetFontSize(textpage, index) * abs(complex(matrix.c, matrix.d)))
    bounds = textpage.get_charbox(index, loose=True)
    left, right = sorted(to_sheet(*corner)[0] for corner in (bounds[:2], bounds[2:]))
    baseline = to_sheet(x.value, y.value)[1]
    font = face(name.value.decode(errors="replace"), raw.FPDFText_GetFontWeight(textpage, index))
    return Span(character, left, baseline - ASCENT * size, right, baseline + DESCENT * size, size, *font)


def _adjoins(span: Span, glyph: Span) -> bool:
    return (
        (span.font, round(span.size)) == (glyph.font, round(glyph.size))
        and abs(span.bottom - glyph.bottom) < 0.2 * span.size
        and -span.size < glyph.left - span.right < WIDEST_SPACE * span.size
    )
