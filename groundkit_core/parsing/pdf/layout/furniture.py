"""Running headers, footers, page numbers and watermarks: what is printed on the pages but is no part of the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from math import inf
from operator import attrgetter

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.layout.markers import CAPTION, DIVISION, PAGE_NUMBER
from groundkit_core.parsing.pdf.sheet import Sheet, Span

MARGIN = 0.14
"""The share of the page's height, at its top and at its bottom, in which furniture is looked for."""
RIM = 0.04
"""The share of the height in which a change of type is enough to set a line off, as where browsers print the date."""
MOST_ROWS = 4
MOST_PARTS = 3
"""Left, centre and right."""
NEARBY_PAGES = 4
"""A running header may change with the chapter and alternate between left and right pages, so only these count."""
FEW_PAGES = 4
"""In a shorter document, one repetition is all the evidence that can be had."""
LONGEST_ROW = 200
SAME_PLACE, LARGEST_PLAIN_TYPE = 4.0, 13.0
"""Points."""
SET_OFF, ROW_GAP = 0.5, 1.6
"""Ems of white space: the least between furniture and the text, and the most between the rows of a table."""

_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")


@dataclass(slots=True, eq=False)
class _Row:
    """The spans at one height near the top or the bottom of a page."""

    page: int
    spans: list[Span]
    text: str
    top: float
    marginal: bool
    set_off: bool
    """White space or a change of type parts it from the next row towards the middle of the page."""
    tabular: bool
    """It looks like a row of a table, whose head is repeated on every page just as furniture is."""


def find_furniture(sheets: Sequence[Sheet]) -> list[dict[Label, list[Span]]]:
    """For each sheet, the spans of its header and of its footer.

    It takes evidence: a line that other pages repeat, or a page number. A lone page's header is
    the only thing that says where the page is from, so it stays in the text.
    """
    found: list[dict[Label, list[Span]]] = [{} for _ in sheets]
    for label in (Label.PAGE_HEADER, Label.PAGE_FOOTER):
        edges = [list(_edge_rows(sheet, label)) for sheet in sheets]
        recurring = _recurring([row for rows in edges for row in rows], len(sheets))
        for furniture, rows in zip(found, edges, strict=True):
            furniture[label] = [span for row in _outermost(rows, recurring) for span in row.spans]
    for furniture, sheet in zip(found, sheets, strict=True):
        header = furniture[Label.PAGE_HEADER]
        furniture[Label.PAGE_FOOTER] = [span for span in furniture[Label.PAGE_FOOTER] if span not in header]
        header += [span for span in sheet.spans if span.angle and _is_watermark(span, sheet)]
    return found


def _edge_rows(sheet: Sheet, label: Label) -> Iterator[_Row]:
    """The rows from one edge inwards. The outermost is given wherever it is, since a short page may end early."""
    from_top = label is Label.PAGE_HEADER
    spans = sorted((span for span in sheet.spans if not span.angle), key=attrgetter("top"), reverse=not from_top)
    rows = list(islice(_rows(spans), MOST_ROWS + 1))
    for count, (row, inner) in enumerate(zip_longest(rows[:MOST_ROWS], rows[1:])):
        first = row[0]
        inset = (first.top if from_top else sheet.height - first.bottom) / max(sheet.height, 1.0)
        if inset >= MARGIN and (count or from_top):
            return
        gap = max(inner[0].top - first.bottom, first.top - inner[0].bottom) / min(first.size, 10) if inner else inf
        set_off = gap > SET_OFF or (inset < RIM and (first.font, first.size) != (inner[0].font, inner[0].size))
        tabular = gap < ROW_GAP and _parts(row) > 1 and _parts(inner) > 1
        tabular = tabular and not (inset < RIM and round(first.size) != round(inner[0].size))
        text = " ".join([span.text for span in row])
        yield _Row(sheet.number, row, text, first.top, inset < MARGIN, set_off, tabular)


def _rows(spans: list[Span]) -> Iterator[list[Span]]:
    """Group spans that are sorted by height. Each row runs from left to right."""
    start = 0
    for end in range(1, len(spans) + 1):
        if end == len(spans) or abs(spans[end].top - spans[start].top) >= 0.6 * spans[start].size:
            yield sorted(spans[start:end], key=attrgetter("left"))
            start = end


def _parts(row: list[Span]) -> int:
    return 1 + sum(b.left - a.right > 1.5 * a.size for a, b in pairwise(row))


def _recurring(rows: list[_Row], page_count: int) -> set[_Row]:
    """The rows that nearby pages repeat in the same place, or whose number rises with the page's."""
    same: dict[str, list[_Row]] = defaultdict(list)
    counted: dict[tuple[str, int], list[_Row]] = defaultdict(list)
    for row in rows:
        if row.marginal and _parts(row.spans) <= MOST_PARTS and not CAPTION.match(row.text):
            if not row.tabular:
                same[row.text.replace(" ", "")].append(row)
            for rest, number in _page_numbers(row):
                counted[rest, number - row.page].append(row)
    recurring = {row for group in counted.values() for row in _confirmed(group, 1)}
    for group in same.values():
        repeated = _confirmed(group, 1 if page_count < FEW_PAGES else 2)
        titles_a_section = repeated and _is_prominent(repeated[0]) and len(group) < page_count / 3
        recurring.update(repeated[1:] if titles_a_section else repeated)
    return recurring


def _page_numbers(row: _Row) -> Iterator[tuple[str, int]]:
    """Each number that may be the page's, with the text that has to stay the same for it to be so.

    `Note 4` and `Step 4` also rise on successive pages, but are set as headings.
    """
    if len(row.text) > LONGEST_ROW or (
        _is_prominent(row) and _parts(row.spans) == 1 and "page" not in row.text.lower()
    ):
        return
    division = DIVISION.match(row.text)
    for number in _NUMBER.finditer(row.text, division.end() if division else 0):
        yield (row.text[: number.start()] + row.text[number.end() :]).replace(" ", ""), int(number[0])
    if row.set_off and len(row.spans) > 1 and not row.tabular:
        yield from (("", int(span.text)) for span in (row.spans[0], row.spans[-1]) if _NUMBER.fullmatch(span.text))


def _is_prominent(row: _Row) -> bool:
    return all(span.bold or span.size > LARGEST_PLAIN_TYPE for span in row.spans)


def _confirmed(group: list[_Row], needed: int) -> list[_Row]:
    """The rows of a group, which is in page order, that enough nearby pages have in the same place."""
    return [
        row
        for index, row in enumerate(group if len(group) > needed else ())
        if sum(_matches(row, other) for other in group[max(0, index - NEARBY_PAGES) : index + NEARBY_PAGES + 1])
        >= needed
    ]


def _matches(row: _Row, other: _Row) -> bool:
    return (
        0 < abs(row.page - other.page) <= NEARBY_PAGES
        and abs(row.top - other.top) <= SAME_PLACE
        and abs(row.spans[0].size - other.spans[0].size) < 0.3 * row.spans[0].size
    )


def _outermost(rows: list[_Row], recurring: set[_Row]) -> list[_Row]:
    """The rows from the edge up to the last white space before the first that is not furniture."""
    count = 0
    for index, row in enumerate(rows):
        numbered = PAGE_NUMBER.fullmatch(row.text) and (row.marginal or row.set_off) and not _is_year(row.text)
        if not (numbered or row in recurring):
            break
        if row.set_off or numbered:
            count = index + 1
    return rows[:count]


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.startswith(("19", "20"))


def _is_watermark(span: Span, sheet: Sheet) -> bool:
    """Large slanted text, or a stamp that runs along the side of the page."""
    if span.angle % 90:
        return span.size > sheet.width / 25
    return span.right < 0.07 * sheet.width or span.left > 0.93 * sheet.width
