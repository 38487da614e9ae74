"""Scans made worse on purpose, and their character error rate, for `confidence.py`."""

import io
import itertools
import random
import textwrap
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from reportlab.pdfgen.canvas import Canvas

FONTS = ("Times-Roman", "Helvetica", "Courier", "Times-Italic")
LINES, COLUMNS = 10, 64
DPI = 250
_PLAIN = str.maketrans("‘’“”–—−", "''\"\"---")


@dataclass(frozen=True)
class Scan:
    name: str
    image: Image.Image
    text: str


def blur(image: Image.Image, strength: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(2 + 3 * strength))


def noise(image: Image.Image, strength: float) -> Image.Image:
    grain = np.random.default_rng(0).normal(0, 30 + 130 * strength, image.size[::-1])
    return Image.fromarray((np.asarray(image) * 0.6 + 70 + grain).clip(0, 255).astype(np.uint8))


def skew(image: Image.Image, strength: float) -> Image.Image:
    return image.rotate(2 + 28 * strength, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def low_resolution(image: Image.Image, strength: float) -> Image.Image:
    width, height = (round(side / (3 + 4 * strength)) for side in image.size)
    return image.resize((width, height), Image.Resampling.BOX)


def fax(image: Image.Image, strength: float) -> Image.Image:
    """All at once, and then in black and white."""
    coarse = low_resolution(noise(skew(image, 0.05), 0.2), 0.5 * strength - 0.2)
    return coarse.point(lambda tone: 255 * (tone > 150))


DAMAGE: tuple[Callable[[Image.Image, float], Image.Image], ...] = (blur, noise, skew, low_resolution, fax)


def scanned(corpus: Path) -> Iterator[Scan]:
    for file in sorted((corpus / "docs").iterdir()):
        truth = next((corpus / "truth").glob(f"{file.stem}.*")).read_text(encoding="utf-8")
        yield Scan(file.stem, Image.open(file).convert("L"), truth)


def printed(papers: Path, count: int, draw: random.Random) -> Iterator[Scan]:
    """Passages from anywhere in a paper, figures and references included, in 12-point type."""
    files = draw.sample(sorted((papers / "docs").iterdir()), count)
    for file, font in zip(files, itertools.cycle(FONTS)):
        lines = textwrap.wrap(file.read_text(encoding="ascii", errors="ignore"), COLUMNS, break_on_hyphens=False)
        start = draw.randrange(len(lines) - LINES)
        passage, pdf = lines[start : start + LINES], io.BytesIO()
        canvas = Canvas(pdf, (520, 300))
        canvas.setFont(font, 12)
        for row, line in enumerate(passage):
            canvas.drawString(28, 260 - 15 * row, line)
        canvas.save()
        with pypdfium2.PdfDocument(pdf.getvalue()) as document:
            image = document[0].render(scale=DPI / 72, grayscale=True).to_pil().convert("L")
        yield Scan(f"{file.stem} in {font}", image, " ".join(passage))


def error_rate(truth: str, reading: str) -> float:
    """The edits that turn the reading into the truth, over the truth's length; at most 1."""
    wanted, read = (" ".join(unicodedata.normalize("NFKC", t).translate(_PLAIN).split()) for t in (truth, reading))
    codes, steps = np.array(list(map(ord, wanted))), np.arange(len(wanted) + 1)
    row = steps
    for character in read:
        row = np.concatenate([row[:1] + 1, np.minimum(row[1:] + 1, row[:-1] + (codes != ord(character)))])
        row = np.minimum.accumulate(row - steps) + steps
    return min(1.0, int(row[-1]) / len(wanted))
