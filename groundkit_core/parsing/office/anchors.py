"""Marks that travel through a Docling backend as text, and say afterwards where our own elements belong.

Backends drop or misplace notes, pictures and charts. Each is taken out beforehand and leaves an anchor in its place.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from groundkit_core.parsing.cells import cell_text, gathered
from groundkit_core.parsing.document import Element, Label

_MARK = "\ufdd0"  # One of the code points that Unicode sets aside for use inside programs.
_ANCHOR = re.compile(f"{_MARK}(\\d+){_MARK}")


def unmarked(text: str) -> str:
    """A file's own text, made unable to pass for an anchor."""
    return text.replace(_MARK, "")


class Anchors:
    def __init__(self) -> None:
        self._count = 0
        self._asides: dict[int, list[Element]] = {}
        self._roles: dict[int, Element] = {}
        self._stories: dict[str, tuple[int, Label | None, str]] = {}

    def aside(self, elements: Iterable[Element] = ()) -> str:
        """An anchor for elements that are to follow the paragraph or table that holds it."""
        self._count += 1
        self._asides[self._count] = list(elements)
        return f"{_MARK}{self._count}{_MARK}"

    def role(self, label: Label, level: int, marker: str) -> str:
        """An anchor that makes the paragraph that it opens a heading, a caption or a list item."""
        anchor = self.aside()
        self._roles[self._count] = Element(label, level=level, marker=marker)
        return anchor

    def story(self, label: Label | None, lead: str) -> tuple[str, str]:
        """An anchor for text that the backend reads after the body, and the paragraph that must open that text.

        With a label, the story's paragraphs become one element, which starts with `lead`.
        """
        anchor, number = self.aside(), self._count
        opening = self.aside()
        self._stories[opening] = number, label, lead
        return anchor, opening

    def resolve(self, elements: Iterable[Element]) -> list[Element]:
        """The backend's elements without anchors, and with everything that those stood for in its place."""
        body: list[Element] = []
        current = body
        for element in elements:
            if element.text in self._stories:
                current = self._asides[self._stories[element.text][0]]
            else:
                current.append(element)
        for number, label, lead in reversed(self._stories.values()):  # Inner stories are made after outer ones.
            story = list(self._resolved(self._asides.get(number, ())))
            self._asides[number] = story if label is None else gathered(story, label, lead)
        return list(self._resolved(body))

    def _resolved(self, elements: Iterable[Element]) -> Iterator[Element]:
        for element in elements:
            texts = (element.text, *(cell.text for cell in element.cells))
            numbers = [int(number) for text in texts for number in _ANCHOR.findall(text)]
            if not numbers:
                yield element
                continue
            own = self._rewritten(element, self._roles.get(numbers[0]))
            if own.text or any(cell.text for cell in own.cells):
                yield own
            for number in numbers:
                yield from (replace(e, page=element.page, box=element.box) for e in self._asides.pop(number, ()))

    def _rewritten(self, element: Element, role: Element | None) -> Element:
        if element.cells:
            return replace(element, cells=tuple(replace(cell, text=self._spelled(cell.text)) for cell in element.cells))
        text = _ANCHOR.sub("", element.text)
        if role is None:
            return replace(element, text=text.rstrip() if element.label is Label.CODE else text.strip())
        if role.label is Label.LIST_ITEM:
            return replace(role, text=text.strip() or role.marker, marker=role.marker if text.strip() else "")
        return replace(role, text=f"{role.marker} {text.strip()}".strip(), marker="")

    def _spelled(self, text: str) -> str:
        """A cell's text, where the number or bullet of each paragraph has to be written out."""

        def mark(anchor: re.Match[str]) -> str:
            role = self._roles.get(int(anchor[1]))
            return cell_text([role]) if role and role.label is Label.LIST_ITEM else f"{role.marker} " if role else ""

        lines = (_ANCHOR.sub(mark, line).strip() for line in text.split("\n"))
        return "\n".join(filter(None, lines))
