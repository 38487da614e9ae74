"""Reads one picture of a page."""

import functools
import os
from statistics import fmean
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image

from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.sheet import Sheet, Span


@functools.cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": 1})


def read_image(
    image: Image.Image, number: int, width: float, height: float, options: ParseOptions
) -> tuple[Sheet, float | None]:
    """The image's lines on a page of `width` by `height`, and the score: None for a blank page."""
    result = _engine()(image.convert("RGB"))
    if not result.txts:
        return Sheet(number, width, height, []), None
    spans = []
    for text, corners in zip(result.txts, result.boxes * np.divide((width, height), image.size), strict=True):
        left, top, right, bottom = map(float, (*corners.min(0), *corners.max(0)))
        spans.append(Span(text, left, top, right, bottom, 0.8 * (bottom - top)))
    return Sheet(number, width, height, spans), fmean(result.scores)


def read_pdf_page(data: bytes, number: int, password: str | None, options: ParseOptions) -> tuple[Sheet, float | None]:
    """Render a page, counted from 1, and read it."""
    with pypdfium2.PdfDocument(data, password) as pdf:
        page = pdf[number - 1]
        width, height = page.get_size()
        return read_image(page.render(scale=3).to_pil(), number, width, height, options)
