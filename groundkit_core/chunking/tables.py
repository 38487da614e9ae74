"""Tables as lines of `a | b | c`, cut between rows, with the caption and header row repeated in every chunk."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from groundkit_core.chunking.blocks import Block
from groundkit_core.chunking.budget import Budget
from groundkit_core.chunking.pieces import PROSE, Piece, Seam, cut
from groundkit_core.parsing.document import Cell, Element

_LONGEST_REPEATED_CELL = 80
"""A merged cell labels every row that it spans, unless it is a paragraph rather than a label."""


@dataclass(frozen=True, slots=True)
class _Row:
    values: dict[int, str]
    """By column, counting only the columns that hold text somewhere."""
    header: bool
    element: Element
    line: str


def table_pieces(block: Block, room: int, budget: Budget) -> Iterator[Piece]:
    """One piece if the table fits, or else a piece a row. A row too wide for that becomes `column: value` pairs."""
    captions = [element for element in (*block.captions, *block.elements) if element.text.strip()]
    caption = " ".join(" ".join(element.text for element in captions).split())
    rows = [row for element in block.elements for row in _rows(element)]
    whole = "\n".join(filter(None, [caption, *(row.line for row in rows)]))
    if not whole:
        return
    if (size := budget.size(whole) + 1) <= room:
        yield Piece(whole, size, Seam.PARAGRAPH, "\n\n", [*block.captions, *block.elements])
        return

    seam = Seam.PARAGRAPH
    if caption:
        for piece in cut(caption, seam, "\n\n", PROSE, room, budget):
            piece.elements = captions
            yield piece
        seam = Seam.AFTER_HEADING
    joint = "\n" if caption else "\n\n"
    heading = _Heading(budget.shorten(caption, room // 4), [], room, budget)
    for is_header, group in itertools.groupby(rows, key=lambda row: row.header):
        run = list(group)
        if is_header:
            heading = _Heading(heading.caption, [], room, budget)
        for row in run:
            for piece in heading.pieces(row, seam, joint):
                piece.elements = [row.element]
                yield piece
            seam, joint = Seam.AFTER_HEADING if is_header else Seam.LINE, "\n"
        if is_header:
            heading = _Heading(heading.caption, run, room, budget)


class _Heading:
    """What the rows below need in order to be understood."""

    def __init__(self, caption: str, rows: list[_Row], room: int, budget: Budget) -> None:
        self.caption, self._room, self._budget = caption, room, budget
        self._lead = "".join(f"{line}\n" for line in (caption, *(row.line for row in rows)) if line)
        self._lead_size = budget.size(self._lead)
        names = defaultdict(list)
        for row in rows:
            for column, text in row.values.items():
                names[column].append(text)
        self._names = {
            column: budget.shorten(" ".join(dict.fromkeys(parts)), room // 6) for column, parts in names.items()
        }

    def pieces(self, row: _Row, seam: Seam, joint: str) -> Iterator[Piece]:
        size = self._budget.size(row.line) + 1
        if self._lead_size <= self._room * 2 // 3 and self._lead_size + size <= self._room:
            yield Piece(row.line, size, seam, joint, lead=self._lead, lead_size=self._lead_size)
        else:
            yield from self._pairs(row, seam, joint)

    def _pairs(self, row: _Row, seam: Seam, joint: str) -> Iterator[Piece]:
        """Later pairs repeat the first, which usually says whose row it is."""
        pairs = [f"{self._names[at]}: {text}" if at in self._names else text for at, text in row.values.items()]
        caption = f"{self.caption}\n" if self.caption else ""
        subject = f"{caption}{self._budget.shorten(pairs[0], self._room // 6)} | "
        caption_size, subject_size = self._budget.size(caption), self._budget.size(subject)
        lead, lead_size = caption, caption_size
        for pair in pairs:
            for piece in cut(pair, seam, joint, PROSE, self._room - subject_size - 1, self._budget):
                piece.lead, piece.lead_size, piece.size = lead, lead_size, piece.size + ("|" in piece.joint)
                lead, lead_size = subject, subject_size
                yield piece
            seam, joint = Seam.SENTENCE, " | "


def _rows(table: Element) -> Iterator[_Row]:
    filled = [(cell, text) for cell in table.cells if (text := " ".join(cell.text.split()).replace("|", r"\|"))]
    columns = {column: at for at, column in enumerate(sorted({cell.column for cell, _ in filled}))}
    starting: dict[int, list[tuple[Cell, str]]] = defaultdict(list)
    for cell, text in filled:
        starting[cell.row].append((cell, text))
    spanning: list[tuple[Cell, str]] = []
    for number, own in sorted(starting.items()):
        spanning = [(cell, text) for cell, text in spanning if cell.row + cell.row_span > number]
        values: dict[int, str] = {}
        for cell, text in sorted(spanning + own, key=lambda entry: entry[0].column):
            at = columns[cell.column]
            values[at] = f"{values[at]} {text}" if at in values else text
        line = " | ".join([values.get(at, "") for at in range(max(values) + 1)]).strip()
        yield _Row(values, all(cell.header for cell, _ in own), table, line)
        spanning += [(c, t) for c, t in own if c.row_span > 1 and not c.header and len(t) <= _LONGEST_REPEATED_CELL]
