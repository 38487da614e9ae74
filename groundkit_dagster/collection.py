"""The resource through which every definition reaches the collection."""

import contextlib
from collections.abc import Iterator

import dagster as dg

from groundkit_core import Catalog, Indexer
from groundkit_core.errors import GroundkitError, PassingError

BATCHES = dg.DynamicPartitionsDefinition(name="groundkit_batches")
"""A partition is a batch of documents, and its key is the fingerprint of their contents."""


class CollectionResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Settings are read anew at each use, from the collection, `groundkit.toml` and `GROUNDKIT_*` variables."""

    path: str | None = None
    """The collection's folder. Defaults to GROUNDKIT_COLLECTION, then to `.groundkit`."""

    def indexer(self) -> Indexer:
        return Indexer(self.path)

    def catalog(self) -> Catalog:
        return Catalog(self.path)


@contextlib.contextmanager
def plain_failures() -> Iterator[None]:
    """Show groundkit's message rather than a stack, and allow a retry only where one can help."""
    try:
        yield
    except GroundkitError as error:
        raise dg.Failure(str(error), allow_retries=isinstance(error, PassingError)) from None
