"""A parsed document as Markdown that shows its text as it is."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from groundkit_core.parsing.document import FURNITURE, HEADINGS, Cell, Element, Label, ParsedDocument

_INLINE_SYNTAX = re.compile(r"[\\`*\[]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
_BLOCK_SYNTAX = re.compile(r"^(?=#{1,6}(?:\s|$)|>|[-+](?:\s|$)|[-=|:][-=|: ]*$)|^\d{1,9}(?=[.)](?:\s|$))", re.M)
_MARKDOWN_NUMBER = re.compile(r"\d{1,9}[.)]")
_DEEPEST_HEADING = 6
_FLOWING = (Label.TEXT, Label.LIST_ITEM)


def to_markdown(document: ParsedDocument) -> str:
    """CommonMark with pipe tables, or HTML tables where cells are merged. Page headers and footers are left out."""
    elements = [element for element in document.elements if element.label not in FURNITURE]
    below_title = any(element.label is Label.TITLE for element in elements)
    parts: list[str] = []
    indents: list[int] = []
    for element in _rejoined(elements):
        if element.label is Label.LIST_ITEM:
            parts += ["\n" if indents else "\n\n", _list_item(element, indents)]
        elif block := _block(element, below_title):
            indents.clear()
            parts += ["\n\n", block]
    return "".join([*parts[1:], "\n"]) if parts else ""


def _rejoined(elements: Sequence[Element]) -> Iterator[Element]:
    """Make one paragraph of those that a page or column break divided, unless something stands between them."""
    run: list[Element] = []
    for element in elements:
        if run and not (element.continues and element.label is run[0].label and element.label in _FLOWING):
            yield _joined(run)
            run = []
        run.append(element)
    if run:
        yield _joined(run)


def _joined(run: Sequence[Element]) -> Element:
    return run[0] if len(run) == 1 else replace(run[0], text=" ".join(element.text for element in run))


def _block(element: Element, below_title: bool) -> str:
    if element.label is Label.TABLE:
        return _table(element.cells)
    if not element.text.strip():
        return "<!-- picture -->" if element.label is Label.PICTURE else ""
    if element.label in HEADINGS:
        rank = 1 if element.label is Label.TITLE else max(element.level, 1) + below_title
        text = re.sub(r"#$", r"\\#", _inline(" ".join(element.text.split())))
        return f"{'#' * min(rank, _DEEPEST_HEADING)} {text}"
    if element.label is Label.CODE:
        fence = "`" * max([2, *map(len, re.findall("`+", element.text))]) + "`"
        return f"{fence}\n{element.text}\n{fence}"
    return _prose(element.text)


def _list_item(item: Element, indents: list[int]) -> str:
    """`indents` holds the width of the marker at each open depth, and is brought up to date."""
    del indents[item.level :]
    if _MARKDOWN_NUMBER.fullmatch(item.marker):
        marker, text = f"{item.marker} ", item.text
    else:
        marker, text = "- ", f"{item.marker} {item.text}"
    if indents and marker[:-2] not in ("", "1"):
        marker = f"\n{marker}"  # A list that starts at another number cannot interrupt a paragraph.
    margin = " " * sum(indents)
    indents.append(len(marker.lstrip()))
    return re.sub(r"^(?=.)", margin, marker, flags=re.M) + _prose(text).replace("\n", "\n" + " " * sum(indents))


def _inline(text: str) -> str:
    return _INLINE_SYNTAX.sub(r"\\\g<0>", text)


def _prose(text: str) -> str:
    lines = "\n".join(line.strip() for line in text.strip().splitlines())
    return _BLOCK_SYNTAX.sub(r"\g<0>\\", _inline(lines))


def _table(cells: Sequence[Cell]) -> str:
    if not cells:
        return ""
    height = max(cell.row + cell.row_span for cell in cells)
    width = max(cell.column + cell.column_span for cell in cells)
    if any(cell.row_span > 1 or cell.column_span > 1 for cell in cells):
        return _html_table(cells, height, width)
    rows = [[""] * width for _ in range(height)]
    for cell in cells:
        rows[cell.row][cell.column] = _inline(cell.text.strip()).replace("|", r"\|").replace("\n", "<br>")
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _html_table(cells: Sequence[Cell], height: int, width: int) -> str:
    rows = [["<td></td>"] * width for _ in range(height)]
    for cell in cells:
        for row in rows[cell.row : cell.row + cell.row_span]:
            row[cell.column : cell.column + cell.column_span] = [""] * cell.column_span
    for cell in cells:
        tag = "th" if cell.header else "td"
        spans = (("rowspan", cell.row_span), ("colspan", cell.column_span))
        attributes = "".join(f' {name}="{span}"' for name, span in spans if span > 1)
        text = "<br>".join(html.escape(cell.text.strip(), quote=False).splitlines())
        rows[cell.row][cell.column] = f"<{tag}{attributes}>{text}</{tag}>"
    return "\n".join(["<table>", *(f"<tr>{''.join(row)}</tr>" for row in rows), "</table>"])
