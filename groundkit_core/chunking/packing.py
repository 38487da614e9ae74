"""Joining pieces into chunks, so that an edit changes only the chunks near it.

Filling each chunk from the top would shift every later boundary when a sentence is added. Instead, seams are closed
one at a time, the worst places to end a chunk first, wherever the two sides fit together. Among equal seams the order
comes from a hash of the text after each, so no decision depends on the distance from the start of the document.

In prose, the parts of something that had to be cut are not joined to what lies outside it. A chunk that outgrows its
room then falls in two, and its neighbours never notice. Rows and lines do fill up, to repeat a table's header less.
"""

import itertools
import math
import zlib
from collections.abc import Callable, Iterator, Sequence

from groundkit_core.chunking.pieces import Piece, Seam

_PASSAGE_SHARE = 0.7
"""A paragraph too long for one chunk is cut into passages of up to this share of the limit: one on a single point is
easier to find."""
_TINY_SHARE = 1 / 8
"""A section or a remnant this small joins a neighbour."""
_HASHED_BYTES = 24
_PROSE = (Seam.SENTENCE, Seam.PARAGRAPH)

Room = Callable[[tuple[str, ...]], int]


def pack(pieces: Sequence[Piece], room: Room, limit: int) -> Iterator[Sequence[Piece]]:
    """Runs of pieces that each fit the room that their sections' headers leave of `limit`."""
    runs = _Runs(pieces, room)
    ends: dict[int, None] = {}
    spares = {Seam.SENTENCE: limit * (1 - _PASSAGE_SHARE), Seam.SECTION: math.inf}
    for seam, _, _, at in sorted(map(_order, pieces[1:], itertools.count(1))):
        is_beside_an_end = ends and seam in _PROSE and not ends.keys().isdisjoint(runs.edges(at))
        if is_beside_an_end or not runs.close(at, spares.get(seam, 0)):
            ends[at] = None
    for at in ends:
        if runs.has_tiny_side(at, limit * _TINY_SHARE):
            runs.close(at)
    return iter(runs)


class _Runs:
    """A run is known by its first piece. At first each piece is a run of its own."""

    def __init__(self, pieces: Sequence[Piece], room: Room) -> None:
        self._pieces = pieces
        self._first, self._last = list(range(len(pieces))), list(range(len(pieces)))
        self._sizes = [piece.size for piece in pieces]
        self._rooms = [room(piece.section) for piece in pieces]

    def close(self, right: int, spare: float = 0) -> bool:
        """Join the run that starts here to the one before, if together they leave `spare` tokens free."""
        left, end = self._first[right - 1], self._last[right]
        size, room = self._sizes[left] + self._sizes[right], min(self._rooms[left], self._rooms[right])
        if size + self._pieces[left].lead_size + spare > room:
            return False
        self._sizes[left], self._rooms[left], self._last[left], self._first[end] = size, room, end, left
        return True

    def edges(self, right: int) -> tuple[int, int]:
        """The far seams of the two runs that meet here."""
        return self._first[right - 1], self._last[right] + 1

    def has_tiny_side(self, right: int, tiny: float) -> bool:
        """Between sections only a whole section counts: a remnant stays under its own heading."""
        within = self._pieces[right].seam is not Seam.SECTION
        sides = (self._first[right - 1], right)
        return any(self._sizes[side] <= tiny and (within or self._is_section(side)) for side in sides)

    def _is_section(self, start: int) -> bool:
        edges = (start, self._last[start] + 1)
        return all(at in (0, len(self._pieces)) or self._pieces[at].seam is Seam.SECTION for at in edges)

    def __iter__(self) -> Iterator[Sequence[Piece]]:
        start = 0
        while start < len(self._pieces):
            yield self._pieces[start : self._last[start] + 1]
            start = self._last[start] + 1


def _order(piece: Piece, at: int) -> tuple[Seam, int, int, int]:
    """The first words decide, so that an edit further on moves nothing. The rest parts lines that start alike."""
    text = piece.text.encode()
    return piece.seam, zlib.crc32(text[:_HASHED_BYTES]), zlib.crc32(text), at
