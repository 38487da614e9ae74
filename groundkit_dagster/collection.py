"""The resource through which every definition reaches the collection."""

import contextlib
from collections.abc import Iterator
from typing import Self

import dagster as dg

from groundkit_core import Catalog, Indexer
from groundkit_core.collection.folder import Folder
from groundkit_core.errors import GroundkitError, PassingError

BATCHES = dg.DynamicPartitionsDefinition(name="groundkit_batches")
"""A partition is a batch of documents, and its key is the fingerprint of their contents."""


class CollectionResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Settings are read anew at each use, from the collection, `groundkit.toml` and `GROUNDKIT_*` variables."""

    path: str | None = None
    """The collection's folder. Defaults to GROUNDKIT_COLLECTION, then to `.groundkit`."""

    @contextlib.contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """A run holds a lock while it lives. Dagster's default launcher cannot tell when one has been killed."""
        folder = Folder(self.path)
        with folder.presence(_lock_of(context.run)) if context.run and folder.exists() else contextlib.nullcontext():
            yield self

    def was_killed(self, run: dg.DagsterRun) -> bool:
        return Folder(self.path).is_abandoned(_lock_of(run))

    def indexer(self) -> Indexer:
        return Indexer(self.path)

    def catalog(self) -> Catalog:
        return Catalog(self.path)


def _lock_of(run: dg.DagsterRun) -> str:
    return f"dagster-{run.run_id}"


@contextlib.contextmanager
def plain_failures() -> Iterator[None]:
    """Show groundkit's message rather than a stack, and allow a retry only where one can help."""
    try:
        yield
    except GroundkitError as error:
        raise dg.Failure(str(error), allow_retries=isinstance(error, PassingError)) from None
