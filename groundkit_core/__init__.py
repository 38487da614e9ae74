"""groundkit turns messy, changing documents into a searchable collection."""

import importlib
import os
from typing import TYPE_CHECKING

# Dependencies read these when they are imported, so they are set before any of them can be.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("LANCEDB_LOG", "error")

if TYPE_CHECKING:
    from groundkit_core.indexer import Indexer
    from groundkit_core.metrics.views import Metrics
    from groundkit_core.pipeline import IngestionPipeline
    from groundkit_core.retrieval.catalog import Catalog
    from groundkit_core.retrieval.filters import Filters
    from groundkit_core.retrieval.search import Searcher
    from groundkit_core.review.queue import ReviewQueue

__all__ = ["Catalog", "Filters", "Indexer", "IngestionPipeline", "Metrics", "ReviewQueue", "Searcher"]

_MODULES = {
    "Catalog": "retrieval.catalog",
    "Filters": "retrieval.filters",
    "Indexer": "indexer",
    "IngestionPipeline": "pipeline",
    "Metrics": "metrics.views",
    "ReviewQueue": "review.queue",
    "Searcher": "retrieval.search",
}


def __getattr__(name: str) -> object:
    """The public classes load at first use: child processes import this package too, and need none of them."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
