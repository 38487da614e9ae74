"""What `IngestionPipeline` asks of a child process."""

from groundkit_core.chunking.chunk import Chunk
from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.embedding.tokens import Counting, load_budget
from groundkit_core.gates.admission import admit
from groundkit_core.gates.quality import Verdict
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.sources.origin import Origin, parse_origin


def load(
    origin: Origin, options: ParseOptions, hold_below: float, counting: Counting | None
) -> tuple[ParsedDocument, Verdict, tuple[Chunk, ...]]:
    document = parse_origin(origin, options)
    admission = admit(document, hold_below)
    chunks = chunk_document(admission.admitted, load_budget(counting)).chunks if counting else ()
    return document, admission.verdict, chunks
