"""`Indexer`, the only write path of a collection.

It owns the order: fingerprint, compare, and only then parse, chunk, embed and publish. It never composes
`IngestionPipeline`, which chunks whatever it is given: the collection would stay right while unchanged files were
parsed and chunked on every run. The two share `discover_files` and `DEFAULT_MAX_CONCURRENT`, and no other
orchestration.
"""

from groundkit_core.indexer.indexer import Indexer
from groundkit_core.indexer.pending import Pending
from groundkit_core.indexer.summary import Summary

__all__ = ["Indexer", "Pending", "Summary"]
