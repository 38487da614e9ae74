"""Joining pieces into chunks, so that an edit changes only the chunks near it.

Filling each chunk from the top would shift every later boundary when a sentence is added. Instead, seams are closed
one at a time, the worst places to end a chunk first, wherever the two sides fit together. Among equal seams the order
comes from a hash of the text after each, so no decision depends on the distance from the start of the document.
"""

import zlib
from collections.abc import Callable, Sequence

from groundkit_core.chunking.pieces import Piece, Seam

_HASHED_CHARACTERS = 24


def pack(pieces: Sequence[Piece], room: Callable[[tuple[str, ...]], int], tiny: int) -> list[Sequence[Piece]]:
    """Runs of pieces that each fit their sections' room. Sections share a run only if one is `tiny` or less."""
    count = len(pieces)
    # A run is known by its first piece; `first` leads there from its last.
    first, last = list(range(count)), list(range(count))
    sizes = [piece.size for piece in pieces]
    rooms = [room(piece.section) for piece in pieces]

    def is_tiny_section(start: int) -> bool:
        following = last[start] + 1
        is_whole = all(at in (0, count) or pieces[at].seam is Seam.SECTION for at in (start, following))
        return is_whole and sizes[start] <= tiny

    for right in sorted(range(1, count), key=lambda at: _order(pieces[at])):
        left = first[right - 1]
        size, shared_room = sizes[left] + sizes[right], min(rooms[left], rooms[right])
        if size + pieces[left].lead_size > shared_room:
            continue
        if pieces[right].seam is Seam.SECTION and not (is_tiny_section(left) or is_tiny_section(right)):
            continue
        sizes[left], rooms[left], last[left] = size, shared_room, last[right]
        first[last[right]] = left

    runs, start = [], 0
    while start < count:
        runs.append(pieces[start : last[start] + 1])
        start = last[start] + 1
    return runs


def _order(piece: Piece) -> tuple[int, int]:
    return piece.seam, zlib.crc32(piece.text[:_HASHED_CHARACTERS].encode())
