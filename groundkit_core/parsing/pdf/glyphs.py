"""A second look at a page, glyph by glyph, where liteparse is known to go wrong. It is ten times as slow."""

import ctypes
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from groundkit_core.parsing.pdf.faces import face
from groundkit_core.parsing.pdf.file import sheet_matrix
from groundkit_core.parsing.pdf.runs import ASCENT, DESCENT
from groundkit_core.parsing.pdf.sheet import Sheet, Span

WIDEST_SPACE = 0.6
"""Ems."""
_LINE_END_HYPHENS = {0x02: "-", 0xFFFE: "-"}
"""What PDFium puts for a hyphen that ends a line."""


def page_text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as textpage:
        return str(textpage.get_text_range())


def restore_dashes(text: str, spans: Iterable[Span]) -> None:
    """Give back the dashes that end these spans, where liteparse wrote a hyphen: it would join two words into one."""
    for span in spans:
        word = span.text[:-1].rpartition(" ")[2].rpartition("-")[2]
        if found := re.search(re.escape(word).replace("'", ".").replace('"', ".") + "([–—])(?= *(?:\r|$))", text):
            span.text = span.text[:-1] + found[1]


def close_up(text: str, spans: Iterable[Span]) -> None:
    """Take out the spaces that liteparse saw between the letters of letter-spaced words: `C HA PT E R`."""
    for span in spans:
        if found := re.search(" ?".join(map(re.escape, span.text.split())), text):
            span.text, span.spaces = found[0], ()


def read_glyphs(page: pdfium.PdfPage, sheet: Sheet) -> Iterator[Span]:
    """Every character as a span, placed by its baseline. A space that PDFium only inferred has no text."""
    to_sheet = sheet_matrix(page, sheet).on_point
    with closing(page.get_textpage()) as textpage:
        for index in range(textpage.count_chars()):
            code = raw.FPDFText_GetUnicode(textpage, index)
            character = _LINE_END_HYPHENS.get(code) or (chr(code) if 0 < code <= 0x10FFFF else "\ufffd")
            inferred = character.isspace() and raw.FPDFText_IsGenerated(textpage, index)
            yield _glyph(textpage, index, "" if inferred else character, to_sheet)


def word_glyphs(page: pdfium.PdfPage, sheet: Sheet, words: Iterable[Any]) -> Iterator[list[Span]]:
    """The glyphs of each of liteparse's words, or none for a word that PDFium spells otherwise."""
    to_sheet = sheet_matrix(page, sheet).on_point
    with closing(page.get_textpage()) as textpage:
        text = textpage.get_text_range()
        for word in words:
            found = re.finditer(re.escape(word.text).replace("\\-", "[-−–]"), text)
            starts = (raw.FPDFText_GetCharIndexFromTextIndex(textpage, match.start()) for match in found)
            spelt = ([_glyph(textpage, i, c, to_sheet) for i, c in enumerate(word.text, start)] for start in starts)
            yield next((glyphs for glyphs in spelt if _opens(glyphs[0], word)), [])


def _opens(glyph: Span, word: Any) -> bool:
    return bool(
        abs(glyph.left - word.x) < glyph.size / 2 and word.y < (glyph.top + glyph.bottom) / 2 < word.y + word.height
    )


def spans_from_glyphs(glyphs: Iterable[Span]) -> list[Span]:
    """The page's text, placed by its baselines and not by what its fonts claim as their height.

    Some fonts claim five times their size. liteparse then takes the lines above and below for
    overprinted copies, and drops them.
    """
    spans: list[Span] = []
    spaced = False
    for glyph in glyphs:
        if not glyph.text.strip():
            spaced = True
            continue
        if spans and _adjoins(spans[-1], glyph):
            spans[-1].text += " " * spaced + glyph.text
            spans[-1].right = max(spans[-1].right, glyph.right)
        else:
            spans.append(replace(glyph))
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
