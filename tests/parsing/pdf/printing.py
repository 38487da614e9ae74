"""PDFs and sheets made for the tests. Positions are from the top left corner of a 600 by 800 page."""

import io
import textwrap
from collections.abc import Callable, Sequence

import pypdfium2
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.reader import parse
from groundkit_core.parsing.pdf.sheet import Sheet, Span

WIDTH, HEIGHT = 600, 800
PROSE = (
    "The harbour authority keeps a record of every vessel that enters the estuary during the season, and publishes "
    "the totals each spring so that pilots and merchants can plan their work for the coming year."
)
OTHER_PROSE = (
    "Dredging of the northern channel went on through the winter months, although storms delayed the barges twice "
    "and the cost of fuel rose well above the figure that the board had allowed for."
)
Drawing = Callable[[Canvas], object]


def printed(*pages: Drawing, title: str = "", **settings) -> bytes:
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=(WIDTH, HEIGHT), invariant=True, **settings)
    canvas.setTitle(title)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def write(canvas: Canvas, text: str, x=60, y=100, size=10, font="Helvetica", columns=90, **style) -> None:
    canvas.setFont(font, size)
    for index, line in enumerate(textwrap.wrap(text, columns)):
        canvas.drawString(x, HEIGHT - y - 1.2 * size * index, line, **style)


def prose(canvas: Canvas) -> None:
    write(canvas, PROSE, y=150)
    write(canvas, OTHER_PROSE, y=200)


def paste(canvas: Canvas, image: Image.Image, x=0, y=0, width=WIDTH, height=HEIGHT) -> None:
    canvas.drawImage(ImageReader(image), x, HEIGHT - y - height, width, height)


def scanned(draw: Drawing) -> Drawing:
    image = pypdfium2.PdfDocument(printed(draw))[0].render(scale=2, grayscale=True).to_pil().copy()
    return lambda canvas: paste(canvas, image)


def read(data: bytes, **options) -> ParsedDocument:
    return parse(data, "pdf", ParseOptions(**{"ocr": False, **options}))


def lines(text: str, x=60.0, y=150.0, size=10.0, columns=90, font="Serif", **style) -> list[Span]:
    """Text set in a font whose every character is half an em wide. A line break in it is kept."""
    wrapped = [line for part in text.split("\n") for line in textwrap.wrap(part, columns)]
    tops = (y + 1.2 * size * index for index in range(len(wrapped)))
    return [
        Span(line, x, top, x + size / 2 * len(line), top + size, size, font, **style)
        for line, top in zip(wrapped, tops, strict=True)
    ]


def sheet(*parts: Sequence[Span], number=1, **drawings) -> Sheet:
    return Sheet(number, WIDTH, HEIGHT, [span for part in parts for span in part], **drawings)


def texts(elements: Sequence[Element], *labels: Label) -> list[str]:
    return [element.text for element in elements if not labels or element.label in labels]
