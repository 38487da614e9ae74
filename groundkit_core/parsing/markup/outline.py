"""Settles which heading is the document's title."""

from collections.abc import Sequence
from dataclasses import replace

from groundkit_core.parsing.document import HEADINGS, Element, Label, ParsedDocument
from groundkit_core.parsing.metadata import OPENING_ELEMENTS, declared_date


def outlined(
    format: str,
    elements: Sequence[Element],
    title: str | None = None,
    date: str | None = None,
    notes: Sequence[str] = (),
) -> ParsedDocument:
    """A document from elements whose headings have their ranks as written, and from what it declares of itself.

    A first heading that outranks all others is the title, unless another title is declared.
    """
    title = title or None
    places = [index for index, element in enumerate(elements) if element.label in HEADINGS]
    ranked = list(elements)
    if places and places[0] < OPENING_ELEMENTS:
        first = elements[places[0]]
        if first.level <= 1 and title in (None, first.text) and all(elements[i].level > 1 for i in places[1:]):
            ranked[places.pop(0)] = replace(first, label=Label.TITLE, level=0)
    if places and (excess := min(elements[index].level for index in places) - 1) > 0:
        for index in places:
            ranked[index] = Element(Label.SECTION_HEADER, elements[index].text, elements[index].level - excess)
    return ParsedDocument(format, tuple(ranked), title=title, date=date or declared_date(ranked), notes=tuple(notes))
