"""Marks: the fingerprints by which a page, a table or a figure is recognised in another version of its document."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from groundkit_core.fingerprint import fingerprint
from groundkit_core.gates.amendments import Kind, words_of
from groundkit_core.parsing.document import FURNITURE, Element, Label, Page, ParsedDocument

Place = tuple[Kind, int | None]
"""With a page's number, or an element's index."""

_KINDS = {Label.TABLE: Kind.TABLE, Label.PICTURE: Kind.FIGURE}
_TELLING = 40


def marks_of(document: ParsedDocument, digest: str) -> dict[Place, str]:
    """Text is known wherever it moves. What has next to none is known only by its place in these very bytes."""
    on_page = by_page(document.elements)
    contents: dict[Place, str] = {}
    for page in document.pages:
        texts = _texts(on_page.get(page.number, ()))
        contents[Kind.PAGE, page.number] = fingerprint(texts if texts and _is_read(page) else (digest, page.number))
    for index, element in enumerate(document.elements):
        if element.label in _KINDS:
            where = digest, element.page, element.image, element.box and [round(side / 10) for side in element.box]
            contents[_KINDS[element.label], index] = fingerprint(_texts([element]) or where)
    seen, marks = Counter[str](), {}
    for place, content in contents.items():
        seen[content] += 1
        marks[place] = fingerprint(content, seen[content])
    return marks


def by_page(elements: Sequence[Element]) -> dict[int | None, list[Element]]:
    pages = defaultdict(list)
    for element in elements:
        pages[element.page].append(element)
    return pages


def _texts(elements: Sequence[Element]) -> list[str]:
    texts = [words_of(element) for element in elements if element.label not in FURNITURE]
    return texts if sum(map(len, texts)) >= _TELLING else []


def _is_read(page: Page) -> bool:
    """Two forms with the same printed text may differ in a picture that nothing has read."""
    if not page.flags:
        return True
    from groundkit_core.parsing.pdf.triage import Flag

    return Flag.ILLEGIBLE_PRINT not in page.flags and (
        page.ocr_score is not None or Flag.UNREAD_PRINT not in page.flags
    )
