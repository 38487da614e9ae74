"""The text and drawings that a PDF declares, read with liteparse.

This reads liteparse's native objects: its Python wrappers copy every field of every item, which
costs a third as much again as the extraction itself.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from liteparse import LiteParse

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.mending import Mending
from groundkit_core.parsing.pdf.runs import resize_notes, span_of
from groundkit_core.parsing.pdf.sheet import Sheet, Span

BATCH_PAGES = 20
"""Pages held in liteparse's memory at once. Each can take half a megabyte."""
MOST_BATCHES = 30
"""Each opens the file anew, which takes the longer the more pages it has."""
NO_PAGE_LIMIT = 2**31
THICKEST_RULE = 3.0
"""Points. A filled rectangle is a rule up to this, and shading above it."""

_HEADING_TAG = re.compile(r"H(\d?)")
_WHITE, _CLEAR = "ffffffff", "00000000"


def sheets_of(file: PdfFile) -> Iterator[Sheet]:
    """The pages in order, each turned upright. A page too damaged to read is left out.

    Images are not among the sheets' pictures: `PdfFile.images` finds those.
    """
    pages = max(BATCH_PAGES, file.page_count // MOST_BATCHES)
    try:
        session = _extractor(file.password).open_batch_session_bytes(file.data, pages)
        while batch := session.next_batch():
            sheets = [_sheet(page, file) for page in batch.result.pages]
            del batch  # Or it would be held while the next is read.
            upright = _turned_upright(file, sheets)
            yield from (upright.get(sheet.number, sheet) for sheet in sheets)
    except RuntimeError as error:
        raise DocumentError(f"the PDF is damaged ({error}); save or download it again") from error


def _extractor(password: str | None, **settings: Any) -> Any:
    return LiteParse(
        password=password,
        max_pages=NO_PAGE_LIMIT,
        ocr_enabled=False,
        quiet=True,
        num_workers=1,
        continue_on_page_error=True,
        preserve_very_small_text=True,
        extract_links=False,
        emit_word_boxes=True,
        extract_text_metadata=True,
        extract_vector_graphics=True,
        extract_structure_tree=True,
        **settings,
    )._native


def _turned_upright(file: PdfFile, sheets: Sequence[Sheet]) -> dict[int, Sheet]:
    """Read again the pages whose text lies sideways or upside down: words only come out whole when upright."""
    turns = {sheet.number: turn for sheet in sheets if (turn := _main_angle(sheet.spans)) in (90, 180, 270)}
    if not turns:
        return {}
    extractor = _extractor(
        file.password, target_pages=",".join(map(str, turns)), page_orientation_corrections=list(turns.items())
    )
    return {page.page_num: _sheet(page, file, turns[page.page_num]) for page in extractor.parse_bytes(file.data).pages}


def _main_angle(spans: Sequence[Span]) -> int:
    if not any(span.angle for span in spans):
        return 0
    characters: Counter[int] = Counter()
    for span in spans:
        characters[span.angle] += len(span.text)
    return characters.most_common(1)[0][0]


def _sheet(page: Any, file: PdfFile, turn: int = 0) -> Sheet:
    tree = page.structure_tree
    ranks = _tagged_headings(tree.roots) if tree else {}
    sheet = Sheet(page.page_num, page.width, page.height, [], turn=turn)
    mending = Mending(file)
    for run in page.text_items:
        if text := run.text.strip():
            span = span_of(run, text, ranks.get(run.mcid, 0) if ranks else 0)
            sheet.spans.append(span)
            mending.note(run, span)
    resize_notes(sheet.spans)
    mending.apply(sheet)
    _add_drawings(sheet, page.vector_graphics)
    heartbeat.beat()
    return sheet


def _tagged_headings(roots: Sequence[Any]) -> dict[int, int]:
    """The rank of each piece of marked content that lies within a heading tag."""
    ranks: dict[int, int] = {}
    pending = [(root, 0) for root in roots]
    while pending:
        node, rank = pending.pop()
        kind = node.element_type
        if heading := _HEADING_TAG.fullmatch(kind):
            rank = int(heading[1] or 1)
        if rank:
            ranks.update(dict.fromkeys(node.marked_content_ids, rank))
        if rank or kind not in ("P", "L", "TR"):
            pending += [(child, rank) for child in node.children]
    return ranks


def _add_drawings(sheet: Sheet, graphics: Any) -> None:
    """liteparse lists the outline of shading among the lines. Nothing is drawn there, so it is no rule."""
    edges: set[tuple[str, bool, float]] = set()
    for shape in graphics.shapes:
        bounds = shape.bbox
        left, top, width, height = bounds.x, bounds.y, bounds.width, bounds.height
        right, bottom = left + width, top + height
        if shape.has_curve:
            sheet.pictures.append((left, top, right, bottom))
        elif width > THICKEST_RULE < height and shape.fill:
            color = shape.fill_color
            edges.update(((color, True, top), (color, True, bottom), (color, False, left), (color, False, right)))
            if color not in (_WHITE, _CLEAR):
                sheet.fills.append((left, top, right, bottom))
    outlines = {(color, flat, int(at * 4 + slack)) for color, flat, at in edges for slack in (-0.2, 0.2)}
    for line in graphics.lines:
        x1, y1, x2, y2 = line.x1, line.y1, line.x2, line.y2
        flat = abs(x2 - x1) > abs(y2 - y1)
        if line.stroke or (line.fill_color, flat, int((y1 if flat else x1) * 4)) not in outlines:
            sheet.rules.append((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))
