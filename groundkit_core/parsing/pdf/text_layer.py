"""The text and drawings that a PDF declares, read with liteparse.

This reads liteparse's native objects: its Python wrappers copy every field of every item, which
costs a third as much again as the extraction itself.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from liteparse import LiteParse

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.pdf.sheet import Sheet, Span

BATCH_PAGES = 100
"""Pages held in liteparse's memory at once. Each batch opens the file anew, so small ones are slow."""
NO_PAGE_LIMIT = 2**31
THICKEST_RULE = 3.0
"""Points. A filled rectangle is a rule up to this, and shading above it."""
BOLD_WEIGHT = 600

_BOLD = re.compile(r"bold|black|heavy|demi|[-,+]medi(?:ital)?$|-(?:bd|blk|sb)|^(?:cm|sf|ec)\w{0,2}bx|^cmb\d|\.b$", re.I)
_NOT_BOLD = re.compile(r"regular|roman$|light|book$|thin", re.I)
_ITALIC = re.compile(r"ital|oblique|(?-i:It)$|^(?:cm|sf|ec)\w{0,2}(?:ti|sl)\d|\.i$", re.I)
_HEADING_TAG = re.compile(r"H(\d?)")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
"""Ligatures, Arabic letter shapes and radicals: glyphs that stand for ordinary letters, and that no query holds."""
_WHITE = "ffffffff"


def read_sheets(data: bytes, password: str | None = None) -> Iterator[Sheet]:
    """The pages in order, each turned upright. A page too damaged to read is left out.

    Images are not among the sheets' pictures: `PdfFile.images` finds those.
    """
    try:
        session = _extractor(password).open_batch_session_bytes(data, BATCH_PAGES)
        while batch := session.next_batch():
            sheets = [_sheet(page) for page in batch.result.pages]
            upright = _turned_upright(data, password, sheets)
            heartbeat.beat()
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
        extract_text_metadata=True,
        extract_vector_graphics=True,
        extract_structure_tree=True,
        **settings,
    )._native


def _turned_upright(data: bytes, password: str | None, sheets: Sequence[Sheet]) -> dict[int, Sheet]:
    """Read again the pages whose text lies sideways or upside down: words only come out whole when upright."""
    turns = {sheet.number: turn for sheet in sheets if (turn := _main_angle(sheet.spans)) in (90, 180, 270)}
    if not turns:
        return {}
    extractor = _extractor(
        password, target_pages=",".join(map(str, turns)), page_orientation_corrections=list(turns.items())
    )
    return {page.page_num: _sheet(page, turns[page.page_num]) for page in extractor.parse_bytes(data).pages}


def _main_angle(spans: Sequence[Span]) -> int:
    if not any(span.angle for span in spans):
        return 0
    characters: Counter[int] = Counter()
    for span in spans:
        characters[span.angle] += len(span.text)
    return characters.most_common(1)[0][0]


def _sheet(page: Any, turn: int = 0) -> Sheet:
    tree = page.structure_tree
    ranks = _tagged_headings(tree.roots) if tree else {}
    sheet = Sheet(page.page_num, page.width, page.height, _spans(page.text_items, ranks), turn=turn)
    _add_drawings(sheet, page.vector_graphics)
    return sheet


def _spans(items: Sequence[Any], ranks: dict[int, int]) -> list[Span]:
    spans = []
    for item in items:
        text = item.text.strip()
        if not text:
            continue
        if not text.isascii():
            text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
        left, top, height, rotation = item.x, item.y, item.height, item.rotation
        font, bold, italic = _face(item.font_name, item.font_weight)
        angle = _angle(rotation) if rotation else 0
        size = item.font_height or height
        if not angle and not 0.4 * height <= size <= 2 * height:  # Bitmap fonts declare sizes in units of their own.
            size = height
        rank = ranks.get(item.mcid, 0) if ranks else 0
        right, bottom, color = left + item.width, top + height, item.fill_color or ""
        spans.append(Span(text, left, top, right, bottom, max(size, 1.0), font, bold, italic, color, angle, rank))
    return spans


def _angle(rotation: float) -> int:
    """Degrees, snapped to a right angle within the slant of a crooked scan."""
    nearest = round(rotation / 90) * 90
    return (nearest if abs(rotation - nearest) < 5 else round(rotation)) % 360


@functools.lru_cache(maxsize=1024)
def _face(name: str | None, weight: int | None) -> tuple[str, bool, bool]:
    """A font's name, and whether it is bold and italic. The name decides, as weights are mere estimates."""
    name = (name or "").rpartition("+")[2]
    bold = bool(_BOLD.search(name)) or ((weight or 0) >= BOLD_WEIGHT and not _NOT_BOLD.search(name))
    return name, bold, bool(_ITALIC.search(name))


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
    for line in graphics.lines:
        x1, y1, x2, y2 = line.x1, line.y1, line.x2, line.y2
        sheet.rules.append(
            (x1, y1, x2, y2) if x1 <= x2 and y1 <= y2 else (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
        )
    for shape in graphics.shapes:
        bounds = shape.bbox
        left, top, width, height = bounds.x, bounds.y, bounds.width, bounds.height
        if shape.has_curve:
            sheet.pictures.append((left, top, left + width, top + height))
        elif width > THICKEST_RULE < height and shape.fill and shape.fill_color != _WHITE:
            sheet.fills.append((left, top, left + width, top + height))
