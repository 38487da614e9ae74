"""The chunker: blocks are cut into pieces, pieces are packed, and every chunk is validated."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from groundkit_core.chunking.blocks import Block, gather
from groundkit_core.chunking.budget import NO_ROOM, Budget, EmbeddingTooLong
from groundkit_core.chunking.chunk import Chunk, Region, enrich
from groundkit_core.chunking.coverage import missing_text
from groundkit_core.chunking.header import Headers
from groundkit_core.chunking.packing import pack
from groundkit_core.chunking.pieces import CODE, FORCED, PROSE, Piece, Seam, cut
from groundkit_core.chunking.tables import table_pieces
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.parsing.document import HEADINGS, Element, Label, ParsedDocument

_DEEPEST_INDENT = 6
_INTRODUCED = (Label.TABLE, Label.CODE, Label.FORMULA)
_LONGEST_LEAD_IN = 160
"""Characters. A paragraph this short before a table, code or a formula usually says what it is."""
_CUTS = {Label.CODE: CODE}
_cells_of = attrgetter("cells")


@dataclass(frozen=True, slots=True)
class Chunking:
    chunks: tuple[Chunk, ...]
    forced_splits: int
    """How often a chunk had to end inside a sentence."""


def chunk_document(document: ParsedDocument, budget: Budget) -> Chunking:
    """Chunks that together hold all of the document's text but its running headers, each within the budget."""
    writer = _Writer(document, budget)
    pieces = list(_pieces(gather(document.elements), writer.headers, budget))
    parts = _by_author(pieces) if writer.has_generated else [pieces]
    runs = [run for part in parts for run in pack(part, writer.headers.room, budget.limit)]
    chunks = tuple(chunk for run in runs for chunk in writer.write(run))
    if missing := missing_text(document.elements, chunks):
        raise SetupError(f"Chunking would lose {len(missing)} passages. This is a bug in groundkit; please report it.")
    return Chunking(chunks, writer.forced_splits)


def _by_author(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """What a model wrote shares no chunk with the document's own text, but for the headings above it."""
    start, was_generated = 0, False
    for at, piece in enumerate(pieces):
        if all(element.label in (*HEADINGS, Label.CAPTION) for element in piece.elements):
            continue
        if (is_generated := any(element.generated for element in piece.elements)) != was_generated:
            while at > start and all(
                element.label in (*HEADINGS, Label.CAPTION) for element in pieces[at - 1].elements
            ):
                at -= 1
            if at > start:
                yield pieces[start:at]
            start, was_generated = at, is_generated
    yield pieces[start:]


def _pieces(blocks: list[Block], headers: Headers, budget: Budget) -> Iterator[Piece]:
    waiting: list[Piece] = []
    """Headings, until the text that they introduce."""
    previous: Block | None = None
    for block in blocks:
        room = headers.room(block.section)
        taken = sum(piece.size for piece in waiting) if waiting else 0
        if taken > room // 2:
            yield from waiting
            waiting, taken = [], 0
        pieces = _cut_block(block, room - taken, budget)
        if not pieces:
            continue
        if waiting:
            pieces[0].seam = Seam.AFTER_HEADING
        elif previous:
            _join(pieces[0], previous, block)
        waiting += pieces
        for piece in waiting:
            piece.section = block.section
        if block.label not in HEADINGS:
            yield from waiting
            waiting = []
        previous = block
    yield from waiting


def _join(piece: Piece, previous: Block, block: Block) -> None:
    if block.label in HEADINGS:
        piece.seam = Seam.SECTION
    elif previous.label is block.label is Label.LIST_ITEM:
        piece.seam, piece.joint = Seam.LINE if block.elements[0].level else Seam.ITEM, "\n"
    elif (
        block.label in _INTRODUCED
        and previous.label is Label.TEXT
        and len(previous.elements[-1].text) <= _LONGEST_LEAD_IN
    ):
        piece.seam = Seam.AFTER_LEAD_IN
    elif previous.elements[-1].text.endswith(":"):
        piece.seam = Seam.ITEM


def _cut_block(block: Block, room: int, budget: Budget) -> list[Piece]:
    elements = block.captions + block.elements
    if any(map(_cells_of, block.elements)):
        return list(table_pieces(block, room, budget))
    if len(elements) == 1:
        text = _written(elements[0], block.label, is_first=True)
        pieces = list(cut(text, Seam.PARAGRAPH, "\n\n", _CUTS.get(block.label, PROSE), room, budget)) if text else []
        for piece in pieces:
            piece.elements = elements
        return pieces
    return list(_cut_joined(block, room, budget))


def _cut_joined(block: Block, room: int, budget: Budget) -> Iterator[Piece]:
    """A block of several elements, each piece with those that it draws on."""
    elements = [element for element in (*block.captions, *block.elements) if element.text.strip()]
    if not elements:
        return
    texts = [_written(element, block.label, is_first=not at) for at, element in enumerate(elements)]
    text = ("\n" if block.captions else " ").join(texts)
    starts = [0, *itertools.accumulate(len(part) + 1 for part in texts[:-1])]
    end = 0
    for piece in cut(text, Seam.PARAGRAPH, "\n\n", _CUTS.get(block.label, PROSE), room, budget):
        start = text.index(piece.text, end)
        end = start + len(piece.text)
        piece.elements = elements[bisect.bisect(starts, start) - 1 : bisect.bisect_left(starts, end)]
        if block.captions:
            piece.elements = [*block.captions, *block.elements]
        yield piece


def _written(element: Element, label: Label, is_first: bool) -> str:
    if label is Label.CODE:
        return element.text.rstrip().lstrip("\n")
    if label is Label.LIST_ITEM and is_first:
        return f"{'  ' * min(element.level, _DEEPEST_INDENT)}{element.marker or '-'} {element.text.strip()}"
    return element.text.strip()


class _Writer:
    """Turns runs of pieces into chunks. Sizes were added up piece by piece, so here the whole is counted exactly."""

    def __init__(self, document: ParsedDocument, budget: Budget) -> None:
        self.headers = Headers(document, budget)
        self.forced_splits = 0
        self.has_generated = any(element.generated for element in document.elements)
        self._budget = budget
        self._certainties: dict[tuple[int, ...], tuple[float | None, str | None]] = {}
        self._pages = {page.number: (page.score, page.tier.value) for page in document.pages}

    def write(self, run: Sequence[Piece]) -> Iterator[Chunk]:
        try:
            chunk = self._chunk(run)
        except EmbeddingTooLong:
            for half in self._halves(run):
                yield from self.write(half)
        else:
            self.forced_splits += run[0].seam in FORCED
            yield chunk

    def _halves(self, run: Sequence[Piece]) -> list[Sequence[Piece]]:
        if len(run) > 1:
            at = max(range(1, len(run)), key=lambda at: (run[at].seam, -abs(2 * at - len(run))))
            return [run[:at], run[at:]]
        (piece,) = run
        text = piece.text.strip()
        if piece.lead:
            return [[Piece(text, 0, piece.seam, "", piece.elements, piece.section)]]
        if len(text) == 1:
            raise SettingsError(NO_ROOM)
        parts = (text[: len(text) // 2], piece.seam), (text[len(text) // 2 :], Seam.CHARACTER)
        return [[Piece(part, 0, seam, "", piece.elements, piece.section)] for part, seam in parts]

    def _chunk(self, run: Sequence[Piece]) -> Chunk:
        text = "".join([run[0].lead, run[0].text, *[piece.joint + piece.text for piece in run[1:]]])
        section = run[0].section
        if run[-1].section != section:
            weights: Counter[tuple[str, ...]] = Counter()
            for piece in run:
                weights[piece.section] += piece.size
            section = weights.most_common(1)[0][0]
        header = self.headers.text(section)
        elements = {id(element): element for piece in run for element in piece.elements}.values()
        paged = [element for element in elements if element.page is not None]
        pages = tuple(sorted({element.page or 0 for element in paged}))
        confidence, tier = self._least_certain(pages)
        return Chunk(
            text=text,
            header=header,
            section=section,
            pages=pages,
            tokens=self._budget.validate(enrich(header, text)),
            boxes=tuple([Region(e.page, *[round(side, 1) for side in e.box]) for e in paged if e.page and e.box]),
            kinds=tuple(map(str, dict.fromkeys([element.label for element in elements]))),
            tier=tier,
            confidence=confidence,
            generated=self.has_generated and any(element.generated for element in elements),
            repeated=len(run[0].lead),
        )

    def _least_certain(self, pages: tuple[int, ...]) -> tuple[float | None, str | None]:
        """The score and the tier of that one among the pages."""
        if pages not in self._certainties:
            readings = [self._pages[page] for page in (*pages, None) if page in self._pages]
            score, tier = min(readings, key=lambda r: 1 if r[0] is None else r[0], default=(None, None))
            self._certainties[pages] = None if score is None else round(score, 3), tier
        return self._certainties[pages]
