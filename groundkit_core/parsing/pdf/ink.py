"""What a rendered page shows that its text layer does not: ink of any kind, and lines of print."""

import re
from dataclasses import dataclass
from itertools import pairwise

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.sheet import Sheet

LONGER_SIDE = 1200
"""Pixels. At this size the letters of ordinary print have strokes that can be told apart."""
CONTRAST = 48
"""The step in grey, out of 255, that is the edge of a stroke and not the grain of paper."""
STRIP = 48
"""Pixels. The page is looked at in upright strips this narrow, so that a slight skew does not blur its lines."""
CHARACTERS_IN_STRIP = 6
BORDER = 0.03
"""The share of each side that is ignored, where a scan shows the edge of the paper."""

_DENSITY = bytes(ord(" " if level < 12 else "." if level < 36 else "#") for level in range(256))
"""A row of a strip as clear, faint or busy, by its share of edges out of 255."""
_LINE_OF_PRINT = re.compile(rb"(?<= )\.{0,5}#{4,20}[.#]{0,6}(?= )")

# Blurred print has no edges, but is still a stack of grey bands at one pitch.
_BAND_REACH, _FAINTEST_BAND = 10, 2
"""A band is darker than the mean of so many rows on each side, by more than so many grey levels."""
_BAND = re.compile(rb"(?<!#)#{3,20}(?!#)")
_WIDEST_PITCH, _PITCH_SLACK = 50, 2
_FEWEST_BANDS = 3
_SHORTEST_BAND = 3
"""Strips. The texture of a photograph seldom stays level for so long."""


@dataclass(frozen=True, slots=True)
class Ink:
    share: float
    """Of the page, the part that differs from the paper."""
    characters: int
    """A rough count of the printed characters."""
    blurred: int
    """The same for print that may be too blurred to show strokes. Stairs and blinds can pass for it."""


def unread_ink(file: PdfFile, sheet: Sheet) -> Ink:
    """The ink that lies outside the sheet's spans and rules. Short rules may be the strokes of outlined letters."""
    scale = LONGER_SIDE / max(sheet.width, sheet.height, 1)
    page = file.picture(sheet, scale).convert("L")
    shades = page.histogram()
    paper = shades.index(max(shades))
    edges = ImageChops.difference(page, ImageChops.offset(page, 1, 0)).point(lambda step: 255 * (step > CONTRAST))
    marks = page.point(lambda shade: 255 * (abs(shade - paper) > CONTRAST))
    rules = (rule for rule in sheet.rules if max(rule[2] - rule[0], rule[3] - rule[1]) * scale > STRIP)
    known = [*rules, *((span.left, span.top, span.right, span.bottom) for span in sheet.spans)]
    for image, blank in ((edges, 0), (marks, 0), (page, paper)):
        canvas = ImageDraw.Draw(image)
        canvas.rectangle((0, 0, *image.size), outline=blank, width=round(BORDER * min(image.size)))
        for left, top, right, bottom in known:
            canvas.rectangle((left * scale - 3, top * scale - 3, right * scale + 3, bottom * scale + 3), fill=blank)
    sharp = len(_LINE_OF_PRINT.findall(_strips(edges).tobytes().translate(_DENSITY)))
    share = marks.histogram()[255] / (page.width * page.height)
    return Ink(share, CHARACTERS_IN_STRIP * sharp, CHARACTERS_IN_STRIP * _even_bands(_strips(page)))


def _strips(image: Image.Image) -> Image.Image:
    """A row for each strip, with its mean shades from the top down."""
    means = image.resize((max(1, image.width // STRIP), image.height), Image.Resampling.BOX)
    return means.transpose(Image.Transpose.TRANSPOSE)


def _even_bands(strips: Image.Image) -> int:
    """How many dark bands lie in evenly spaced stacks."""
    depths = ImageChops.subtract(strips.filter(ImageFilter.BoxBlur((_BAND_REACH, 0))), strips)
    for _ in range(_SHORTEST_BAND - 1):
        depths = ImageChops.darker(depths, ImageChops.offset(depths, 0, 1))
    rows = depths.point(lambda depth: ord("#" if depth > _FAINTEST_BAND else " ")).tobytes()
    middles = [(band.start() + band.end()) / 2 for band in _BAND.finditer(rows)]
    pitches = [lower - upper for upper, lower in pairwise(middles)]
    stacked: set[int] = set()
    for first in range(len(middles) - _FEWEST_BANDS + 1):
        steps = pitches[first : first + _FEWEST_BANDS - 1]
        if max(steps) <= min(_WIDEST_PITCH, min(steps) + _PITCH_SLACK):
            stacked.update(range(first, first + _FEWEST_BANDS))
    return len(stacked)
