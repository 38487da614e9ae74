"""A page as marks on paper: what the text layer and OCR both yield, and what layout and table finding read."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from groundkit_core.parsing.document import Box

KERNING = 0.12
"""Ems. Spans closer than this are parts of one word."""


@dataclass(slots=True, eq=False)
class Span:
    """A run of text on one line in one style, in points from the top left corner of the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    font: str = ""
    bold: bool = False
    italic: bool = False
    color: str = ""
    angle: int = 0
    """Degrees clockwise by which the text is turned on the sheet, as a stamp or an axis label is."""
    rank: int = 0
    """From 1, if the file's tags say that this is part of a heading."""
    spaces: tuple[tuple[float, float], ...] = ()
    """Where each space starts and ends, measured from `left`. Known only for short runs of a text layer."""


def characters(spans: Iterable[Span]) -> int:
    return sum([len(span.text) for span in spans])


@dataclass(slots=True)
class Sheet:
    """One upright page."""

    number: int
    width: float
    height: float
    spans: list[Span]
    rules: list[Box] = field(default_factory=list)
    """Horizontal and vertical lines, stroked or drawn as thin rectangles."""
    fills: list[Box] = field(default_factory=list)
    """Shaded rectangles."""
    pictures: list[Box] = field(default_factory=list)
    """Images and curved drawings."""
    turn: int = 0
    """Degrees clockwise (0, 90, 180 or 270) by which the page as it is shown is turned from this sheet."""

    @property
    def shown_size(self) -> tuple[float, float]:
        return (self.height, self.width) if self.turn % 180 else (self.width, self.height)

    def shown(self, box: Box) -> Box:
        """Where a box of the sheet lies on the page as it is shown."""
        left, top, right, bottom = box
        width, height = self.width, self.height
        for _ in range(self.turn // 90):
            left, top, right, bottom = height - bottom, left, height - top, right
            width, height = height, width
        return left, top, right, bottom


@dataclass(frozen=True, slots=True)
class Bookmark:
    """An entry of the file's outline. Levels and pages count from 1."""

    title: str
    level: int
    page: int
