"""Paragraphs and tables that go on after a column or page break."""

from collections.abc import Sequence

from groundkit_core.parsing.document import FURNITURE, Cell, Label
from groundkit_core.parsing.pdf.layout.blocks import Block, same_size
from groundkit_core.parsing.pdf.layout.markers import ends_sentence

SHORTEST_FULL_LINE = 25
"""Characters. A line that the break cut short is at least this long."""
_ASIDES = FURNITURE | {Label.FOOTNOTE, Label.PICTURE, Label.CAPTION}
"""What may stand between the two parts of a paragraph."""


def link_continuations(blocks: Sequence[Block]) -> None:
    """Set `continues` on blocks of the whole document, in reading order. A word divided by the break is moved up."""
    paragraph: Block | None = None
    table: Block | None = None
    for block in blocks:
        if block.label is Label.TABLE:
            block.continues = table is not None and _table_goes_on(table, block)
            table = block
            if paragraph and paragraph.text[-1] != "-" and block.page == paragraph.page:
                paragraph = None
        elif block.label is Label.TEXT:
            if paragraph and _paragraph_goes_on(paragraph, block):
                block.continues = True
                _reunite_word(paragraph, block)
            paragraph = block
            if "continued" not in block.text[-20:].casefold():
                table = None
        elif block.label not in _ASIDES:
            paragraph = table = None
        elif block.label is Label.CAPTION and "cont" not in block.text[-20:].casefold():
            table = None


def _paragraph_goes_on(first: Block, second: Block) -> bool:
    last = first.lines[-1]
    broken = second.page == first.page + 1 or (second.page == first.page and second.top < first.bottom - last.main.size)
    if not broken or ends_sentence(first.text) or last.refers or not same_size(last, second.lines[0]):
        return False
    if second.text[0].islower():
        return len(first.text) >= SHORTEST_FULL_LINE
    full = len(last.text) >= SHORTEST_FULL_LINE and last.right > first.right - 0.25 * (first.right - first.left)
    return full and (len(first.lines) > 1 or len(last.text) > 3 * SHORTEST_FULL_LINE) and last.style == second.style


def _reunite_word(first: Block, second: Block) -> None:
    parts = second.text.split(maxsplit=1)
    if first.text[-1] == "-" and first.text[-2:-1].isalpha() and len(parts) == 2:
        first.text, second.text = f"{first.text}\n{parts[0]}", parts[1]


def _table_goes_on(first: Block, second: Block) -> bool:
    """The next page opens with the same columns, under the same head or under none."""
    if second.page != first.page + 1 or _width(first.cells) != _width(second.cells):
        return False
    if _first_row(first.cells) == _first_row(second.cells):
        return True
    aligned = abs((first.right - first.left) - (second.right - second.left)) < 0.1 * (first.right - first.left)
    headed = any(cell.header for cell in second.cells) and not _has_figures(second.cells)
    return aligned and not (headed and _has_figures(first.cells, row=1))


def _width(cells: Sequence[Cell]) -> int:
    return max((cell.column + cell.column_span for cell in cells), default=0)


def _first_row(cells: Sequence[Cell], row: int = 0) -> list[str]:
    return [cell.text for cell in cells if cell.row == row]


def _has_figures(cells: Sequence[Cell], row: int = 0) -> bool:
    """Whether a row holds amounts, which a head does not. Years name columns."""
    return any(text[-1:].isdigit() and not text[-4:].startswith(("19", "20")) for text in _first_row(cells, row))
