"""Choosing how to apply filters on paths and dates. No index serves them, and a search makes several queries."""

from typing import Any, NamedTuple

from groundkit_core.retrieval.filters import Filters
from groundkit_core.sinks.index import one_of

_ROWS_A_DOCUMENT = 150
"""Looking a document up by its id takes as long as matching this many chunks' paths."""


class Scope(NamedTuple):
    condition: str | None
    is_broad: bool = False
    """Whether it admits so many documents that it is quicker to search first and to filter afterwards."""


def scope_of(filters: Filters, table: Any) -> Scope:
    """A filter admits a whole document or none of it, so matching the first chunks is enough to list them."""
    if not ((filters.paths or filters.since or filters.until) and (most := table.count_rows() // _ROWS_A_DOCUMENT)):
        return Scope(filters.sql)
    first_chunks = table.search().where(f"ordinal = 0 AND {filters.sql}").select(["document"]).limit(most + 1)
    documents = first_chunks.to_arrow()["document"].to_pylist()
    if len(documents) > most:
        return Scope(filters.sql, is_broad=True)
    return Scope(one_of("document", documents) if documents else "false")
