"""The text and drawings that a PDF declares, read with liteparse."""

from collections.abc import Iterator
from typing import Any

from liteparse import LiteParse

from groundkit_core.parsing.pdf.sheet import Sheet, Span


def read_sheets(data: bytes, password: str | None = None) -> Iterator[Sheet]:
    """Every page of the file, in order."""
    parser = LiteParse(
        ocr_enabled=False,
        quiet=True,
        max_pages=2**31,
        password=password,
        extract_text_metadata=True,
        extract_vector_graphics=True,
    )
    for batch in parser.parse_batches(data, 100):
        yield from map(_sheet, batch.result.pages)


def _sheet(page: Any) -> Sheet:
    sheet = Sheet(page.page_num, page.width, page.height, [])
    for item in page.text_items:
        if text := item.text.strip():
            font = item.font_name or ""
            box = (item.x, item.y, item.x + item.width, item.y + item.height)
            sheet.spans.append(Span(text, *box, item.font_height or item.height, font, "Bold" in font, "Ital" in font))
    for line in page.vector_graphics.lines:
        sheet.rules.append((min(line.x1, line.x2), min(line.y1, line.y2), max(line.x1, line.x2), max(line.y1, line.y2)))
    for shape in page.vector_graphics.shapes:
        x, y, width, height = shape.bbox
        if shape.has_curve:
            sheet.pictures.append((x, y, x + width, y + height))
        elif shape.fill and min(width, height) > 3 and shape.fill_color != "ffffffff":
            sheet.fills.append((x, y, x + width, y + height))
    return sheet
