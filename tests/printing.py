"""PDFs and scans with the faults that the gates look for."""

import io
import random

from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = 612, 792
FIGURE = (150, 330, 450, 530)
"""Left, top, right and bottom, in points from the top left."""
_WORDS = "harbour ledger winter engine copper meadow signal timber lantern orchard gravel pilot anchor valley".split()  # noqa: SIM905


def english(seed, sentences=8):
    draw = random.Random(seed)
    return " ".join(
        f"The {' and the '.join(draw.sample(_WORDS, 3))} were counted in {draw.randint(1900, 1999)}."
        for _ in range(sentences)
    )


def chart(seed, size=(600, 400)):
    image, draw = Image.new("RGB", size, "white"), random.Random(seed)
    for _ in range(6):
        x, y = draw.randrange(size[0]), draw.randrange(size[1])
        ImageDraw.Draw(image).ellipse((x - 90, y - 90, x + 90, y + 90), tuple(draw.choices(range(200), k=3)))
    return image


def scan(text, blur=0.0):
    image = Image.new("L", (900, 500), "white")
    lines = "\n".join(simpleSplit(text, "Helvetica", 24, 760))
    ImageDraw.Draw(image).multiline_text((40, 40), lines, font=ImageFont.load_default(24), spacing=12)
    image.filter(ImageFilter.GaussianBlur(blur)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf(*pages):
    """Each page is a text, or a dict with any of `text`, `figure`, `caption`, `logo` and `scan`."""
    canvas = Canvas(file := io.BytesIO(), (WIDTH, HEIGHT), invariant=True)
    for page in ({"text": page} if isinstance(page, str) else page for page in pages):
        canvas.setFont("Helvetica", 11)
        for number, line in enumerate(simpleSplit(page.get("text", ""), "Helvetica", 11, 460)):
            canvas.drawString(72, 660 - 14 * number, line)
        if "figure" in page:
            left, top, right, bottom = FIGURE
            canvas.drawImage(ImageReader(page["figure"]), left, HEIGHT - bottom, right - left, bottom - top)
        if "caption" in page:
            canvas.drawString(FIGURE[0], HEIGHT - FIGURE[3] - 16, page["caption"])
        if "logo" in page:
            canvas.drawImage(ImageReader(page["logo"]), 72, 710, 90, 60)
        if "scan" in page:
            canvas.drawImage(ImageReader(io.BytesIO(page["scan"])), 0, 400, WIDTH, 340)
        canvas.showPage()
    canvas.save()
    return file.getvalue()
