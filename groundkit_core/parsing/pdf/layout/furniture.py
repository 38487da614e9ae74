"""Running headers, footers, page numbers and watermarks: what is printed on the pages but is no part of the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.layout.markers import CAPTION, PAGE_NUMBER
from groundkit_core.parsing.pdf.sheet import Sheet, Span

MARGIN = 0.14
"""The share of the page's height, at its top and at its bottom, in which furniture is looked for."""
MOST_ROWS = 4
NEARBY_PAGES = 4
"""A running header may change with the chapter and alternate between left and right pages, so only these count."""
SAME_PLACE = 4.0
"""Points."""
SET_OFF = 0.5
"""The white space, in ems, between furniture and the text."""

_NUMBER = re.compile(r"\d+")
_EDGE_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")


@dataclass(slots=True, eq=False)
class _Row:
    """The spans at one height near the top or the bottom of a page."""

    page: int
    spans: list[Span]
    text: str
    top: float
    marginal: bool
    set_off: bool
    """White space parts it from the next row towards the middle of the page."""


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
    start = 0
    for count in range(MOST_ROWS):
        if start == len(spans):
            return
        first, end = spans[start], start + 1
        marginal = first.top < MARGIN * sheet.height if from_top else first.bottom > (1 - MARGIN) * sheet.height
        if not marginal and (count or from_top):
            return
        while end < len(spans) and abs(spans[end].top - first.top) < 0.6 * first.size:
            end += 1
        set_off = end == len(spans) or (
            max(spans[end].top - first.bottom, first.top - spans[end].bottom) > SET_OFF * min(first.size, 10)
        )
        row = sorted(spans[start:end], key=attrgetter("left"))
        yield _Row(sheet.number, row, " ".join([span.text for span in row]), first.top, marginal, set_off)
        start = end


def _recurring(rows: list[_Row], page_count: int) -> set[_Row]:
    """The rows that nearby pages repeat in the same place, or whose number rises with the page's."""
    alike: dict[object, list[_Row]] = defaultdict(list)
    for row in rows:
        if not row.marginal or CAPTION.match(row.text):
            continue
        alike[row.text.replace(" ", "")].append(row)
        if row.set_off or len(row.text) < 60:
            for number in _NUMBER.finditer(row.text[:200]):
                if len(number[0]) < 5:
                    rest = row.text[: number.start()] + row.text[number.end() :]
                    alike[rest.replace(" ", ""), int(number[0]) - row.page].append(row)
        if row.set_off and len(row.spans) > 1:
            for span in (row.spans[0], row.spans[-1]):
                if _EDGE_NUMBER.fullmatch(span.text):
                    alike[int(span.text) - row.page].append(row)
    recurring = set()
    for key, group in alike.items():
        needed = 1 if page_count < 4 or not isinstance(key, str) else 2
        for index, row in enumerate(group if len(group) > needed else ()):
            nearby = group[max(0, index - NEARBY_PAGES) : index + NEARBY_PAGES + 1]
            if sum(_matches(row, other) for other in nearby) >= needed:
                recurring.add(row)
    return recurring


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
        if not (numbered or (row in recurring and not _is_table_row(row))):
            break
        if row.set_off or numbered:
            count = index + 1
    return rows[:count]


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.startswith(("19", "20"))


def _is_table_row(row: _Row) -> bool:
    """A long table repeats its head on every page. Furniture has three parts at most: left, centre and right."""
    parts = 1 + sum(b.left - a.right > 1.5 * a.size for a, b in zip(row.spans, row.spans[1:], strict=False))
    return parts > 3


def _is_watermark(span: Span, sheet: Sheet) -> bool:
    """Large slanted text, or a stamp that runs along the side of the page."""
    if span.angle % 90:
        return span.size > sheet.width / 25
    return span.right < 0.07 * sheet.width or span.left > 0.93 * sheet.width
