"""Nothing that the vision model says is taken on trust: it has to agree with what the parser saw."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from groundkit_core.gates.amendments import Kind, Reading, words_of
from groundkit_core.gates.doubts import Doubt
from groundkit_core.parsing.document import FURNITURE, Cell, Element, Label
from groundkit_core.parsing.legibility import text_score
from groundkit_core.parsing.metadata import storable
from groundkit_core.vision.model import Reply
from groundkit_core.vision.prompts import PROMPTS, Block, FigureAnswer, PageAnswer, TableAnswer

_LABELS = {
    "heading": Label.SECTION_HEADER,
    "paragraph": Label.TEXT,
    "figure": Label.PICTURE,
    "running_header": Label.PAGE_HEADER,
}
_NUMBER = re.compile(r"(?:(?<!\w)-|\(\s*)?[$€£]?\s*\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[a-z]{4,}|[^\W\da-z_]{2}")
"""Other scripts go by pairs of letters, since some have no spaces."""
_TABLE_WORDS_KEPT = 0.9
_TRUSTED_OCR = 0.3
"""From this score on, enough of what OCR read is right to check a transcript against."""
_FEWEST_WORDS = 8
_LENGTH_KEPT = 0.85
_LONGEST_RUNNING_HEADER = 200
_SOUND = 0.9
_LONGEST_DESCRIPTION = 3000
_LOOPING = 0.08
"""Text that compresses to less than this share says one thing over and over."""


class _UnsoundError(Exception):
    """Its message goes on from "the vision model's"."""


def vet(doubt: Doubt, reply: Reply, parsed: Sequence[Element]) -> Reading:
    """`parsed` is what the parser made of the same page, table or figure."""
    if reply.problem:
        return Reading(doubt.kind, doubt.place, problem=reply.problem)
    try:
        elements = _elements(doubt, _answer(doubt.kind, reply), parsed)
        _require_sound(" ".join(map(words_of, elements)))
    except _UnsoundError as error:
        return Reading(doubt.kind, doubt.place, problem=f"the vision model's {error}")
    return Reading(doubt.kind, doubt.place, tuple(replace(element, generated=True) for element in elements))


def _answer(kind: Kind, reply: Reply) -> object:
    if not (reply.content and reply.content.strip()):
        raise _UnsoundError("reply is empty")
    try:
        return PROMPTS[kind][1].model_validate_json(reply.content)
    except ValidationError:
        raise _UnsoundError("reply is not in the form that was asked for") from None


def _elements(doubt: Doubt, answer: object, parsed: Sequence[Element]) -> list[Element]:
    if isinstance(answer, PageAnswer):
        return _page(answer, parsed, doubt.ocr_score or 0)
    if isinstance(answer, TableAnswer):
        return [_table(answer, parsed[0])]
    assert isinstance(answer, FigureAnswer)
    if answer.decorative:
        return []
    if not 0 < len(description := storable(answer.description).strip()) <= _LONGEST_DESCRIPTION:
        raise _UnsoundError("description is far too long" if description else "reply is empty")
    return [replace(parsed[0], text="\n".join(filter(None, (description, parsed[0].text))))]


def _page(answer: PageAnswer, parsed: Sequence[Element], ocr_score: float) -> list[Element]:
    if not answer.legible:
        raise _UnsoundError("answer is that the page is illegible")
    elements = [element for element in map(_block, answer.blocks) if words_of(element)]
    if all(element.label in FURNITURE for element in elements):
        raise _UnsoundError("reply is empty")
    before, after = ([element for element in each if element.label not in FURNITURE] for each in (parsed, elements))
    seen = _words(before)
    if ocr_score >= _TRUSTED_OCR and seen.total() >= _FEWEST_WORDS:
        # The worse OCR read, the fewer of its words can be right.
        if (shared := (seen & _words(after)).total() / seen.total()) < ocr_score / 2:
            raise _UnsoundError(f"transcript has only {shared:.0%} of the words that OCR read")
        if (length := _letters(after) / _letters(before)) < _LENGTH_KEPT:
            raise _UnsoundError(f"transcript is only {length:.0%} as long as what OCR read")
    return elements


def _letters(elements: Sequence[Element]) -> int:
    return sum(character.isalnum() for element in elements for character in words_of(element))


def _block(block: Block) -> Element:
    if block.kind == "table":
        return Element(Label.TABLE, storable(block.text).strip(), cells=_cells(block.rows, header_rows=1))
    label = _LABELS.get(block.kind) or Label(block.kind)
    text = "\n".join([block.text, *map(" ".join, block.rows)])
    if label in FURNITURE and len(text) > _LONGEST_RUNNING_HEADER:
        label = Label.TEXT
    return Element(label, storable(text).strip(), level=int(label is Label.SECTION_HEADER))


def _table(answer: TableAnswer, parsed: Element) -> Element:
    table = replace(parsed, cells=_cells(answer.rows, answer.header_rows), score=None)
    if not table.cells:
        raise _UnsoundError("reply is empty")
    if len({len(row) for row in answer.rows}) > 1:
        raise _UnsoundError("table has rows of different lengths")
    printed, written = _numbers(parsed), _numbers(table)
    if printed != written:
        differences = (("lacks", printed - written), ("adds", written - printed))
        told = " and ".join(f"{verb} {', '.join(list(numbers)[:5])}" for verb, numbers in differences if numbers)
        raise _UnsoundError(f"table disagrees with the numbers on the page: it {told}")
    before, after = _words([parsed]), _words([table])
    if (before & after).total() < _TABLE_WORDS_KEPT * max(before.total(), after.total()):
        raise _UnsoundError("table disagrees with the words on the page")
    return table


def _cells(rows: Sequence[Sequence[str]], header_rows: int) -> tuple[Cell, ...]:
    return tuple(
        Cell(text, row, column, header=row < header_rows < len(rows))
        for row, values in enumerate(rows)
        for column, value in enumerate(values)
        if (text := storable(value).strip())
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("–", "-")


def _numbers(table: Element) -> Counter[str]:
    """With the minus sign or the bracket that makes one negative, and without its currency."""
    found = (number for cell in table.cells for number in _NUMBER.findall(_plain(cell.text)))
    return Counter(re.sub(r"[\s$€£]", "", number) for number in found)


def _words(elements: Sequence[Element]) -> Counter[str]:
    return Counter(_WORD.findall(_plain(" ".join(map(words_of, elements)))))


def _require_sound(text: str) -> None:
    if text and (text_score(text) or 0) < _SOUND:
        raise _UnsoundError("text is garbled")
    letters = "".join(filter(str.isalpha, text)).encode()
    if len(letters) > 1000 and len(zlib.compress(letters)) < _LOOPING * len(letters):
        raise _UnsoundError("text repeats itself")
