"""Plain text, whose structure shows only in how its lines are laid out."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Cell, Element, Label, ParsedDocument
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.plain_headings import RULE, Headings
from groundkit_core.parsing.markup.wrapping import join_lines
from groundkit_core.parsing.metadata import first_line, iso_date, storable
from groundkit_core.parsing.options import ParseOptions

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+|[\f\u2029]")
_ITEM = re.compile(r"(\s*)(?:[-*+•◦▪‣–]|(\d{1,3}[.)]|\(\d{1,3}\)|\(?(?:[a-z]|[ivx]{1,4})\)|[a-z]\.))\s+(?=\S)")
_OWN_LINE = re.compile(r"\s*(?:[A-Z][\w -]{0,24}:\s|\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d|>|https?://\S+$)")
"""A field, a log entry, a quotation or a link: never the rest of the line above."""
_COLUMN_GAP = re.compile(r"[^\s.!?:] {3,}\S|\S\t+\S|\|.*\|")
_TABBED = 0.8
"""The score of a table that only its tabs show. They part its cells for sure, but its header is a guess."""
_WRAP_WIDTHS = range(40, 133)
_WRAP_SLACK = 0.8
"""People who wrap by hand, and proportional fonts, end lines short of the width."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    elements = read_plain(decode(data))
    return outlined(format, elements, _title(elements[0]) if elements else None)


def _title(first: Element) -> str | None:
    """The first line is surer than a heading further down, which is only inferred, unless it is a date or a field."""
    if labelled := re.match(r"(?:title|subject): *(.+)", first.text, re.IGNORECASE):
        return labelled[1]
    line = first_line(first)
    return line if first.label is Label.TEXT and not (_OWN_LINE.match(line) or iso_date(line)) else None


def read_plain(text: str, find_headings: bool = True) -> list[Element]:
    """The elements of a text. Headings are ranked by the order in which their styles first appear."""
    blocks = [lines for block in _BLANK_LINES.split(storable(text)) if (lines := _lines(block))]
    headings = Headings(blocks)
    elements: list[Element] = []
    for index, lines in enumerate(blocks):
        for part in headings.split(index) if find_headings else [lines]:
            elements.extend([part] if isinstance(part, Element) else _block(part))
    return elements


def _lines(block: str) -> list[str]:
    return [line.rstrip() for line in block.splitlines() if line.strip()]


def _block(lines: Sequence[str]) -> Iterator[Element]:
    lines = [line for line in lines if not RULE.fullmatch(line)]
    items = [index for index, line in enumerate(lines) if _ITEM.match(line)]
    if not lines:
        return
    if cells := _tabbed_cells(lines):
        yield Element(Label.TABLE, cells=cells, score=_TABBED)
    elif items and (items[0] == 0 or len(items) > 1 or lines[items[0] - 1].endswith(":")):
        if items[0]:
            yield Element(Label.TEXT, _unwrapped(lines[: items[0]]))
        yield from _list([lines[start:end] for start, end in pairwise([*items, len(lines)])])
    elif len(lines) > 1 and 2 * sum(bool(_COLUMN_GAP.search(line)) for line in lines) > len(lines):
        yield Element(Label.CODE, textwrap.dedent("\n".join(lines)))  # Columns lined up with spaces.
    else:
        yield Element(Label.TEXT, _unwrapped(lines))


def _tabbed_cells(lines: Sequence[str]) -> tuple[Cell, ...]:
    """The grid, if the lines are rows pasted from a spreadsheet."""
    tabs = lines[0].strip().count("\t")
    if not tabs or len(lines) < 2 or any(line.count("\t") != tabs or _ITEM.match(line) for line in lines):
        return ()
    headed = not any(map(str.isdigit, lines[0].split("\t")[0]))
    return tuple(
        Cell(text.strip(), row, column, header=headed and row == 0)
        for row, line in enumerate(lines)
        for column, text in enumerate(line.split("\t"))
    )


def _list(items: Sequence[Sequence[str]]) -> Iterator[Element]:
    indents: list[int] = []
    for first, *rest in items:
        start = _ITEM.match(first)
        assert start
        indent = len(start[1].expandtabs())
        indents = [*(outer for outer in indents if outer < indent), indent]
        lines = [first[start.end() :], *rest]
        hanging = all(line[0].isspace() for line in rest)
        yield Element(Label.LIST_ITEM, (join_lines if hanging else _unwrapped)(lines), len(indents) - 1, start[2] or "")


def _unwrapped(lines: Sequence[str]) -> str:
    """Join the lines that were broken for want of room. Addresses, verse and logs keep their breaks."""
    width = max(map(_width, lines))
    runs = [[lines[0]]]
    for above, line in pairwise(lines):
        full = width in _WRAP_WIDTHS and _width(above) + 1 + len(line.split()[0]) > _WRAP_SLACK * width
        if full and not _OWN_LINE.match(line) and not _is_dateline(line):
            runs[-1].append(line)
        else:
            runs.append([line])
    return "\n".join(map(join_lines, runs))


def _is_dateline(line: str) -> bool:
    return line[-1].isdigit() and not line.isdigit() and iso_date(line) is not None


def _width(line: str) -> int:
    """In columns, roughly: the characters that take three bytes are mostly those that take two columns."""
    return len(line) + (len(line.encode(errors="replace")) - len(line)) // 2
