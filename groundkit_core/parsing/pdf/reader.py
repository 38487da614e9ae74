"""Read a PDF, each page by the cheapest tier that can be trusted."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from pypdfium2 import PdfiumError

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.confidence import doubts
from groundkit_core.parsing.document import Element, Page, ParsedDocument
from groundkit_core.parsing.metadata import declared_date, iso_date
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.cover import find_title
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.layout import lay_out
from groundkit_core.parsing.pdf.layout.page import PageLayout
from groundkit_core.parsing.pdf.rereading import Reading, better_reading
from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.text_layer import sheets_of
from groundkit_core.parsing.pdf.triage import Flag, add_images, examine

MOST_PAGES = 50_000


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """Every page of the file gets a `Page`, even one that is blank or cannot be read."""
    if options.layout_models != "off":
        from groundkit_core.parsing.pdf.models import require_models

        require_models(options)
    with closing(PdfFile(data, options.passwords)) as file:
        if file.page_count > MOST_PAGES:
            raise DocumentError(f"the PDF has more than {MOST_PAGES:,} pages; split it")
        readings = list(_first_readings(file))
        bookmarks, title, created = file.bookmarks(), file.property("Title"), file.property("CreationDate")
    if all(reading.flag is Flag.DAMAGED for reading in readings):
        raise DocumentError("the PDF is damaged: none of its pages can be read; save or download it again")
    if options.ocr:
        readings = _with_ocr(readings, data, file.password, options)
    arrangement = lay_out([reading.sheet for reading in readings], bookmarks)
    elements = arrangement.elements
    pages = [_page(reading, layout) for reading, layout in zip(readings, arrangement.pages, strict=True)]
    if options.layout_models != "off":
        elements, pages = _with_models(elements, pages, data, file.password, options)
    if all(page.score is None for page in pages):  # Every PDF has a score, and of a blank one nothing was lost.
        pages = [replace(page, parse_score=1.0) for page in pages]
    date = iso_date(created) or declared_date(elements)
    return ParsedDocument(format, tuple(elements), tuple(pages), find_title(title, arrangement.pages), date)


def _first_readings(file: PdfFile) -> Iterator[Reading]:
    sheets = {sheet.number: sheet for sheet in sheets_of(file)}
    for number in range(1, file.page_count + 1):
        sheet = sheets.get(number)
        yield _examined(file, sheet) if sheet else Reading(Sheet(number, 0.0, 0.0, []), 0.0, Flag.DAMAGED)
        heartbeat.beat()


def _examined(file: PdfFile, sheet: Sheet) -> Reading:
    try:
        add_images(file, sheet)
        finding = examine(file, sheet)
    except PdfiumError:
        return Reading(sheet, 0.0, Flag.DAMAGED)
    return Reading(sheet, finding.score, finding.flag)


def _with_ocr(readings: list[Reading], data: bytes, password: str | None, options: ParseOptions) -> list[Reading]:
    unsettled = [reading for reading in readings if reading.flag not in (None, Flag.DAMAGED)]
    if not unsettled:
        return readings
    from groundkit_core.parsing.ocr import read_pdf_page, unload_models

    better = {}
    for reading in unsettled:
        number, sound = reading.sheet.number, reading.sheet if reading.flag is Flag.UNREAD_PRINT else None
        better[number] = better_reading(reading, *read_pdf_page(data, number, password, options, sound))
        heartbeat.beat()
    if 2 * len(unsettled) < len(readings):  # Scans come in runs, but the next digital file will hardly need OCR.
        unload_models()
    return [better.get(reading.sheet.number, reading) for reading in readings]


def _page(reading: Reading, layout: PageLayout) -> Page:
    unsettled = (reading.flag.value,) if reading.flag else ()
    width, height = reading.sheet.shown_size
    return Page(
        reading.sheet.number,
        reading.tier,
        reading.parse_score,
        layout.layout_score,
        layout.table_score,
        reading.ocr_score,
        unsettled + doubts(layout.layout_score, layout.table_score),
        width or None,
        height or None,
    )


def _with_models(
    elements: Sequence[Element], pages: Sequence[Page], data: bytes, password: str | None, options: ParseOptions
) -> tuple[list[Element], list[Page]]:
    """The models have the last word on the pages that they are given. The flags stay, to say why they were."""
    from groundkit_core.parsing.pdf.models import read_pages

    wanted = [page for page in pages if page.flags or options.layout_models == "all"]
    numbers = [page.number for page in wanted if page.number and Flag.DAMAGED not in page.flags]
    read = read_pages(data, numbers, password, options) if numbers else {}
    kept = [
        replace(element, continues=False) if (element.page or 0) - 1 in read else element
        for element in elements
        if element.page not in read
    ]
    merged = sorted([*kept, *(element for new, _ in read.values() for element in new)], key=lambda e: e.page or 0)
    return merged, [
        replace(read[number][1], flags=tuple(dict.fromkeys(page.flags + read[number][1].flags)))
        if number in read
        else page
        for number, page in enumerate(pages, 1)
    ]
