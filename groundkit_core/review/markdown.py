"""Elements as Markdown that a reviewer can edit, and back."""

from collections.abc import Sequence
from dataclasses import replace

from groundkit_core.gates.amendments import words_of
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.metadata import complete
from groundkit_core.parsing.render import to_markdown

_UNMARKED = (Label.CAPTION, Label.FOOTNOTE, Label.PICTURE, Label.FORMULA)


def as_markdown(elements: Sequence[Element]) -> str:
    """A heading's rank is its level in the whole document. Running headers and footers are not shown."""
    shown = (replace(e, label=Label.SECTION_HEADER, level=1) if e.label is Label.TITLE else e for e in elements)
    return to_markdown(ParsedDocument("markdown", tuple(shown))).strip()


def as_elements(markdown: str, before: Sequence[Element]) -> tuple[Element, ...]:
    """What the reviewer left as it was keeps its box, and a label that Markdown cannot show."""
    from groundkit_core.parsing.markup.markdown import read_markdown

    known = {_plain(element): element for element in before}
    elements = []
    for element in read_markdown(markdown):
        old = known.get(_plain(element))
        label = old.label if old and element.label is Label.TEXT and old.label in _UNMARKED else element.label
        elements.append(replace(element, label=label, box=old.box if old else None))
    return sound(elements)


def sound(elements: Sequence[Element]) -> tuple[Element, ...]:
    """With their text made safe to store."""
    return complete(ParsedDocument("markdown", tuple(elements))).elements


def _plain(element: Element) -> str:
    return " ".join(words_of(element).split())
