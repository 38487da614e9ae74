"""Pictures of pages in, sheets of text out, by RapidOCR's models. Import this only for a page that needs it."""

from groundkit_core.parsing.ocr.network import unload_models
from groundkit_core.parsing.ocr.reader import read_image, read_pdf_page

__all__ = ["read_image", "read_pdf_page", "unload_models"]
