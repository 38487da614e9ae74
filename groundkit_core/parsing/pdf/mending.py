"""What liteparse may have got wrong on a page, and its mending from PDFium's own reading. Most pages need none."""

from dataclasses import dataclass, field
from typing import Any

from groundkit_core.parsing.direction import RIGHT_TO_LEFT
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.glyphs import (
    close_up,
    page_text,
    read_glyphs,
    restore_dashes,
    spans_from_glyphs,
    word_glyphs,
)
from groundkit_core.parsing.pdf.leftwards import respell
from groundkit_core.parsing.pdf.raised import part_raised, tall_numbers
from groundkit_core.parsing.pdf.runs import has_false_spaces, is_inflated, possible_dash
from groundkit_core.parsing.pdf.sheet import Sheet, Span


@dataclass(slots=True)
class Mending:
    """What is in doubt is gathered run by run, so that the page is loaded once at most."""

    file: PdfFile
    letter_spaced: list[Span] = field(default_factory=list)
    dashed: dict[Span, tuple[str, int]] = field(default_factory=dict)
    numbers: list[tuple[Span, Any]] = field(default_factory=list)
    inflated: int = 0
    leftwards: bool = False

    def note(self, run: Any, span: Span) -> None:
        text = span.text
        self.inflated += is_inflated(run, span)
        if text.isupper() and " " in text and has_false_spaces(run, text):
            self.letter_spaced.append(span)
        if text[-1] == "-" and (code := possible_dash(run, text)) and code not in self.file.hyphens:
            self.dashed[span] = code
        if not text.isascii() and RIGHT_TO_LEFT.search(text):
            self.leftwards = True
        for word in tall_numbers(run, span):
            self.numbers.append((span, word))

    def apply(self, sheet: Sheet) -> None:
        if not (self.letter_spaced or self.dashed or self.numbers or self.leftwards or self.inflated > 1):
            return
        with self.file.page(sheet) as page:
            if self.letter_spaced or self.dashed:
                text = page_text(page)
                close_up(text, self.letter_spaced)
                restore_dashes(text, self.dashed)
                self.file.hyphens.update(code for span, code in self.dashed.items() if span.text[-1] == "-" and code[1])
            if self.numbers:
                spelt = word_glyphs(page, sheet, [word for _, word in self.numbers])
                for (span, word), glyphs in zip(self.numbers, spelt, strict=True):
                    part_raised(span, word, glyphs)
            if self.inflated > 1:
                sheet.spans = spans_from_glyphs(read_glyphs(page, sheet))
            if self.leftwards:
                sheet.spans = respell(sheet.spans, read_glyphs(page, sheet))
