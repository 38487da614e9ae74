"""From marks on sheets to elements in reading order."""

from collections.abc import Sequence

from groundkit_core.parsing.document import Element, Label
from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.tables import find_tables


def arrange(sheets: Sequence[Sheet]) -> list[Element]:
    """The elements of a document whose pages are `sheets`."""
    elements = []
    for sheet in sheets:
        tables = find_tables(sheet)
        taken = {span for table in tables for span in table.spans}
        elements += [
            Element(Label.TEXT, span.text, page=sheet.number, box=(span.left, span.top, span.right, span.bottom))
            for span in sheet.spans
            if span not in taken
        ]
        elements += [Element(Label.TABLE, cells=table.cells, page=sheet.number, box=table.box) for table in tables]
    return elements
