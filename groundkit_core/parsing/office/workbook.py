"""Excel files."""

from docling.backend.msexcel_backend import MsExcelDocumentBackend
from docling.datamodel.base_models import InputFormat

from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    return from_docling(run_backend(MsExcelDocumentBackend, data, InputFormat.XLSX), format, options.include_hidden)
