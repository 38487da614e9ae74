"""The check that chunking lost nothing. It reads the finished chunks, and knows nothing of how they were made."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from groundkit_core.chunking.chunk import Chunk
from groundkit_core.parsing.document import FURNITURE, Element

_NEAR = 4096
_IGNORED = bytes(code for code in range(128) if chr(code).isspace()) + b"\\"


def missing_text(elements: Iterable[Element], chunks: Iterable[Chunk]) -> list[str]:
    """The paragraphs and cells that the chunks, read in order, do not hold whole."""
    written = b"".join(_squeeze(chunk.text[chunk.repeated :]) for chunk in chunks)
    missing, position = [], 0
    for text in _texts(elements):
        wanted = _squeeze(text)
        found = written.find(wanted, position, position + len(wanted) + _NEAR)
        if found < 0:
            found = _moved(wanted, written, position)
        if found < 0:
            missing.append(text)
        else:
            position = found + len(wanted)
    return missing


def _moved(wanted: bytes, written: bytes, position: int) -> int:
    """Captions and footnotes move, though seldom far. Searching the whole for each would take quadratic time."""
    found = written.find(wanted, max(position - len(wanted) - _NEAR, 0))
    return found if found >= 0 else written.rfind(wanted)


def _texts(elements: Iterable[Element]) -> Iterator[str]:
    for element in elements:
        if element.label not in FURNITURE:
            yield element.text
            if element.cells:
                yield from [cell.text for cell in sorted(element.cells, key=attrgetter("row", "column"))]


def _squeeze(text: str) -> bytes:
    """Without white space, or the backslash that keeps a cell's own `|` apart from a column's."""
    return (text if text.isascii() else "".join(text.split())).encode().translate(None, _IGNORED)
