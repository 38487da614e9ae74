"""What a rendered page shows that its text layer does not: ink of any kind, and lines of print."""

import re
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageDraw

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


@dataclass(frozen=True, slots=True)
class Ink:
    share: float
    """Of the page, the part that differs from the paper."""
    characters: int
    """A rough count of the printed characters."""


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
    for image in (edges, marks):
        canvas = ImageDraw.Draw(image)
        canvas.rectangle((0, 0, *image.size), outline=0, width=round(BORDER * min(image.size)))
        for left, top, right, bottom in known:
            canvas.rectangle((left * scale - 3, top * scale - 3, right * scale + 3, bottom * scale + 3), fill=0)
    strips = edges.resize((max(1, edges.width // STRIP), edges.height), Image.Resampling.BOX)
    rows = strips.transpose(Image.Transpose.TRANSPOSE).tobytes().translate(_DENSITY)
    share = marks.histogram()[255] / (page.width * page.height)
    return Ink(share, CHARACTERS_IN_STRIP * len(_LINE_OF_PRINT.findall(rows)))
