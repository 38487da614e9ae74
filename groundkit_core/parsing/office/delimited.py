"""CSV files."""

from docling.backend.csv_backend import CsvDocumentBackend
from docling.datamodel.base_models import InputFormat

from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    return from_docling(run_backend(CsvDocumentBackend, data, InputFormat.CSV), format, options.include_hidden)
