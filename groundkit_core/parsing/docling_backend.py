"""Runs one of Docling's backends on bytes, without the converter, which takes seconds to import."""

from io import BytesIO
from typing import cast

from docling.backend.abstract_backend import DeclarativeDocumentBackend
from docling.datamodel.backend_options import BackendOptions
from docling.datamodel.base_models import InputFormat
from docling.datamodel.document import InputDocument, get_input_rejection_cause
from docling_core.types.doc.document import DoclingDocument

from groundkit_core.errors import DocumentError


def run_backend(
    backend: type[DeclarativeDocumentBackend],
    data: bytes,
    input_format: InputFormat,
    options: BackendOptions | None = None,
) -> DoclingDocument:
    """Convert `data`. Backends raise errors of every type on a bad file, and each becomes a `DocumentError`."""
    kind = input_format.value
    try:
        source = InputDocument(BytesIO(data), input_format, backend, options, filename=f"document.{kind}")
        if not source.valid:
            raise get_input_rejection_cause(source) or ValueError("its content is not of that format")
        return cast(DeclarativeDocumentBackend, source._backend).convert()
    except (DocumentError, ImportError, MemoryError):
        raise
    except Exception as error:
        cause = error.__cause__ or error
        raise DocumentError(
            f"cannot be read as {kind.upper()} ({cause}); open it in the program that made it and save it again"
        ) from error
