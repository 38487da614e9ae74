"""One sheet as blocks in reading order, and how sure that reading is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from groundkit_core.parsing.direction import reads_leftwards
from groundkit_core.parsing.document import Box, Label
from groundkit_core.parsing.pdf.layout.blocks import Block, paragraphs, stack_lines
from groundkit_core.parsing.pdf.layout.doubt import layout_score
from groundkit_core.parsing.pdf.layout.headings import label_headings
from groundkit_core.parsing.pdf.layout.lines import Line, Style, build_lines
from groundkit_core.parsing.pdf.layout.order import reading_order
from groundkit_core.parsing.pdf.layout.pictures import gather_pictures
from groundkit_core.parsing.pdf.layout.roles import (
    attach_captions,
    drawn_bullets,
    join_listings,
    label_footnotes,
    label_paragraph,
)
from groundkit_core.parsing.pdf.sheet import Sheet, Span
from groundkit_core.parsing.pdf.tables import find_tables


@dataclass(slots=True)
class PageLayout:
    """The blocks of one sheet. Those of a right-to-left page are mirrored, so that one set of rules serves both."""

    sheet: Sheet
    blocks: list[Block]
    mirrored: bool
    layout_score: float | None
    table_score: float | None

    def shown(self, block: Block) -> Box:
        left, top, right, bottom = self.sheet.shown(_mirror(block.box, self.sheet) if self.mirrored else block.box)
        return round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)


def lay_out_page(sheet: Sheet, furniture: dict[Label, list[Span]], body: Style) -> PageLayout:
    aside = {span for spans in furniture.values() for span in spans}
    tables = find_tables(replace(sheet, spans=[span for span in sheet.spans if span not in aside]))
    aside.update(span for table in tables for span in table.spans)
    spans = [span for span in sheet.spans if span not in aside]
    mirrored = reads_leftwards("".join([span.text for span in spans]))
    facing = _mirror_sheet(sheet) if mirrored else sheet

    def lines(of: Sequence[Span]) -> list[Line]:
        return build_lines([_mirror_span(span, sheet) for span in of] if mirrored else of, mirrored)

    grids = [
        Block(Label.TABLE, *(_mirror(t.box, sheet) if mirrored else t.box), cells=t.cells, score=t.score)
        for t in tables
    ]
    blocks = stack_lines(lines([span for span in spans if not span.angle] + drawn_bullets(spans, sheet)))
    blocks += [Block.of(lines([span])) for span in spans if span.angle]
    blocks = gather_pictures(facing, blocks, [grid.box for grid in grids], body.size) + grids
    blocks, score = _read(blocks, facing, body)
    header, footer = (
        [Block.of([line], label) for line in lines(furniture[label])]
        for label in (Label.PAGE_HEADER, Label.PAGE_FOOTER)
    )
    blocks = [*header, *blocks, *footer]
    for block in blocks:
        block.page = sheet.number
    return PageLayout(sheet, blocks, mirrored, score, min((table.score for table in tables), default=None))


def _read(blocks: list[Block], sheet: Sheet, body: Style) -> tuple[list[Block], float | None]:
    """Order the blocks, cut them into paragraphs, label those and score the result. Footnotes come last."""
    label_footnotes(blocks, sheet, body)
    text: list[Block] = []
    for block in reading_order([block for block in blocks if block.label is not Label.FOOTNOTE]):
        if block.lines:
            label_paragraph(block, body)
        parts = [block] if block.label is Label.CODE else paragraphs(block)
        for part in parts if len(parts) > 1 else ():
            label_paragraph(part, body)
        text += parts
    text = join_listings(text)
    evidence = label_headings(text, sheet, body)
    notes = reading_order([block for block in blocks if block.label is Label.FOOTNOTE])
    text = attach_captions(text)
    text += [replace(part, label=Label.FOOTNOTE) for note in notes for part in paragraphs(note)]
    return text, layout_score(text, evidence, sheet)


def _mirror(box: Box, sheet: Sheet) -> Box:
    return sheet.width - box[2], box[1], sheet.width - box[0], box[3]


def _mirror_span(span: Span, sheet: Sheet) -> Span:
    return replace(span, left=sheet.width - span.right, right=sheet.width - span.left)


def _mirror_sheet(sheet: Sheet) -> Sheet:
    rules, fills, pictures = (
        [_mirror(b, sheet) for b in boxes] for boxes in (sheet.rules, sheet.fills, sheet.pictures)
    )
    return replace(sheet, rules=rules, fills=fills, pictures=pictures)
