"""The model tier: Docling's standard pipeline, with its layout and TableFormer models, on chosen pages of a PDF."""

import functools
import io
import logging
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import pypdfium2

from groundkit_core import heartbeat
from groundkit_core.errors import SetupError
from groundkit_core.parsing.document import Element, Page, Tier
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.triage import Flag

if TYPE_CHECKING:
    from docling.datamodel.document import ConversionResult
    from docling.datamodel.pipeline_options import PdfPipelineOptions
    from docling.document_converter import DocumentConverter

_POLL_SECONDS = 0.01
"""How long Docling's stages wait to fill a batch, which here is always a single page."""
_GLANCE = 1600
"""Pixels along a page that is drawn to see whether it is blank."""
_OFF = "or set layout_models to off"


def require_models(options: ParseOptions) -> None:
    """Load the models if they are switched on, so that a run stops before its first page if they cannot be."""
    if options.layout_models != "off":
        _converter(options.ocr, options.ocr_language)


def read_pages(
    data: bytes, numbers: Iterable[int], password: str | None, options: ParseOptions
) -> dict[int, tuple[list[Element], Page]]:
    """An entry for every page asked for. One on which the pipeline fails is flagged, and has a score of 0.

    Pages are converted one at a time, so that a failure costs one page and no element spans two.
    """
    from docling_core.types.io import DocumentStream

    converter = _converter(options.ocr, options.ocr_language)
    read: dict[int, tuple[list[Element], Page]] = {}
    with pypdfium2.PdfDocument(data, password) as pdf:
        for number in numbers:
            try:
                source = DocumentStream(name="page.pdf", stream=_single_page(pdf, number))
            except pypdfium2.PdfiumError:
                read[number] = [], _failed(Page(number, Tier.MODELS), "it is damaged")
                continue
            elements, page = _reading(converter.convert(source, raises_on_error=False), number)
            has_text = any(element.text or element.cells for element in elements)
            read[number] = elements, page if has_text or page.flags else _textless(page, pdf[number - 1])
            heartbeat.beat()
    return read


def pipeline_options(ocr: bool, language: str) -> "PdfPipelineOptions":
    """Docling's defaults, but on one thread, and with our OCR so that languages and scores are those of that tier."""
    from docling.datamodel.accelerator_options import AcceleratorOptions
    from docling.datamodel.pipeline_options import HeadingHierarchyOptions, PdfPipelineOptions

    from groundkit_core.parsing.ocr.docling_engine import engine_options

    return PdfPipelineOptions(
        accelerator_options=AcceleratorOptions(num_threads=1),
        batch_polling_interval_seconds=_POLL_SECONDS,
        do_ocr=ocr,
        ocr_options=engine_options(language),
        heading_hierarchy_options=HeadingHierarchyOptions(enabled=True),
    )


@functools.cache
def _converter(ocr: bool, language: str) -> "DocumentConverter":
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    logging.getLogger("docling").setLevel(logging.CRITICAL)  # Its errors come back in the result, and become flags.
    from docling.datamodel.backend_options import ThreadedDoclingParseBackendOptions
    from docling.datamodel.base_models import InputFormat
    from docling.document_converter import DocumentConverter, PdfFormatOption

    pdf = PdfFormatOption(
        pipeline_options=pipeline_options(ocr, language),
        backend_options=ThreadedDoclingParseBackendOptions.model_validate({"parser_threads": 1}),
    )
    converter = DocumentConverter([InputFormat.PDF], {InputFormat.PDF: pdf})
    try:
        converter.initialize_pipeline(InputFormat.PDF)
    except SetupError:
        raise
    except ImportError as error:
        raise SetupError(
            f"Docling's layout models are switched on but not installed ({error.name or 'a library'} is missing). "
            f"Install groundkit with its `models` extra, {_OFF}."
        ) from error
    except Exception as error:  # The hub, torch and transformers each have errors of their own.
        raise SetupError(
            f"The weights of Docling's layout models cannot be loaded ({type(error).__name__}). Allow access to "
            "huggingface.co; or run `docling-tools models download layout tableformer` where there is access, "
            f"and name the folder in DOCLING_ARTIFACTS_PATH; {_OFF}."
        ) from error
    return converter


def _single_page(pdf: pypdfium2.PdfDocument, number: int) -> io.BytesIO:
    """A PDF of just this page. It is not locked, so Docling never sees a password."""
    stream = io.BytesIO()
    with pypdfium2.PdfDocument.new() as single:
        single.import_pages(pdf, [number - 1])
        single.save(stream)
    stream.seek(0)
    return stream


def _reading(result: "ConversionResult", number: int) -> tuple[list[Element], Page]:
    from docling.datamodel.base_models import ConversionStatus

    from groundkit_core.parsing.docling_adapter import from_docling

    cause = result.errors[0].error_message if result.errors else "no reason was given"
    if not result.pages or result.status not in (ConversionStatus.SUCCESS, ConversionStatus.PARTIAL_SUCCESS):
        return [], _failed(Page(number, Tier.MODELS), cause)
    scores, size = result.confidence.pages[1], result.document.pages[1].size
    ocr_score = _score(scores.ocr_score)
    # Docling's 0 describes a garbled text layer even after OCR has replaced it.
    parse_score = None if ocr_score is not None and scores.parse_score == 0 else _score(scores.parse_score)
    read = from_docling(result.document, "pdf").elements
    layout_score = _score(scores.layout_score)
    table_score = _table_score(result) if any(element.cells for element in read) else None
    elements = [replace(element, page=number, score=table_score if element.cells else None) for element in read]
    page = Page(number, Tier.MODELS, parse_score, layout_score, table_score, ocr_score, (), size.width, size.height)
    return elements, page if result.status is ConversionStatus.SUCCESS else _failed(page, cause)


def _table_score(result: "ConversionResult") -> float | None:
    """TableFormer gives no confidence, so Docling has no such score. That of the least sure table's region serves."""
    tables = result.pages[0].predictions.tablestructure
    regions = [table.cluster.confidence for table in tables.table_map.values()] if tables else []
    return min(regions, default=_score(result.confidence.pages[1].layout_score))


def _textless(page: Page, drawn: pypdfium2.PdfPage) -> Page:
    """Docling scores a blank page 0, and a scan in which it saw only a picture high. It has to be the reverse."""
    from groundkit_core.parsing.ocr import ink, raster

    gray = raster.grey(drawn.render(scale=_GLANCE / max(drawn.get_size())).to_pil())
    if ink.is_blank(ink.ink_of(ink.dark_on_light(gray))):
        return replace(page, layout_score=None)
    return replace(page, parse_score=0.0, flags=(Flag.NO_TEXT.value,))


def _failed(page: Page, cause: str) -> Page:
    return replace(page, parse_score=0.0, flags=(f"could not be read in full by the layout models: {cause}",))


def _score(value: float) -> float | None:
    """Docling gives NaN for a stage that did not run."""
    return None if math.isnan(value) else float(value)
