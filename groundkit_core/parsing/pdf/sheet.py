"""A page as marks on paper: what the text layer and OCR both yield, and what layout and table finding read."""

from dataclasses import dataclass, field

from groundkit_core.parsing.document import Box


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
