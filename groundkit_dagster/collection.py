"""A collection as Dagster sees it: the names of its definitions, and the way to its core."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg

from groundkit_core.collection.folder import Folder
from groundkit_core.errors import GroundkitError, PassingError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.indexer.batching import BatchIndexer
from groundkit_core.retrieval.batch_catalog import BatchCatalog
from groundkit_core.settings import Given, Settings, validate

STAGES = {
    "discovered_files": "discover",
    "parsed_documents": "parse",
    "enriched_chunks": "chunk",
    "embeddings": "embed",
    "search_index": "publish",
}
"""The assets in their order, each with its stage in the core."""


def shared_settings() -> Settings:
    """Those of the whole deployment, which a machine without any collection can read too."""
    return validate(Given.read({}).values)


@dataclass(frozen=True)
class Collection:
    """Settings are read anew at each use, from the collection, `groundkit.toml` and `GROUNDKIT_*` variables."""

    path: str | Path | None = None
    prefix: str | None = None
    is_spread: bool = False
    """Whether its steps run on Celery's workers."""

    def name(self, usual: str) -> str:
        return f"{self.prefix}_{usual}" if self.prefix else usual

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, asset] if self.prefix else asset)

    @property
    def partitions(self) -> str:
        return self.name("groundkit_batches")

    @cached_property
    def batches(self) -> dg.DynamicPartitionsDefinition:
        """A partition is a batch of documents, and its key is the fingerprint of their contents."""
        return dg.DynamicPartitionsDefinition(name=self.partitions)

    @property
    def folder(self) -> Folder:
        return Folder(self.path)

    def indexer(self, spent: float = 0) -> BatchIndexer:
        return BatchIndexer(self.path, spent)

    def catalog(self) -> BatchCatalog:
        return BatchCatalog(self.path)

    def versions(self) -> dict[str, tuple[str, str]]:
        """Each asset's code version, which is its stage's settings, and its data version, with the earlier stages'."""
        own, data, versions = self.indexer().stage_versions(), "", {}
        for asset, stage in STAGES.items():
            versions[asset] = own[stage], (data := fingerprint(data, own[stage]))
        return versions

    def presence(self, run: dg.DagsterRun) -> contextlib.AbstractContextManager[None]:
        """A run holds a lock while it lives. Dagster's default launcher cannot tell when one has been killed."""
        return self.folder.presence(f"dagster-{run.run_id}") if self.folder.exists() else contextlib.nullcontext()

    def was_killed(self, run: dg.DagsterRun) -> bool:
        return self.folder.is_abandoned(f"dagster-{run.run_id}")

    def resources(self) -> dict[str, dg.ResourceDefinition]:
        """The presence of a run whose steps are in its own process. Celery's executor holds that of the others."""

        @dg.resource(description=f"The collection in {self.folder.path}.")
        def collection(context: dg.InitResourceContext) -> Iterator[Collection]:
            with self.presence(context.run) if context.run and not self.is_spread else contextlib.nullcontext():
                yield self

        return {self.name("groundkit_collection"): collection}

    @property
    def needs(self) -> dict[str, Any]:
        """For the decorator of each step that opens the collection."""
        return {"required_resource_keys": {self.name("groundkit_collection")}}


@contextlib.contextmanager
def plain_failures() -> Iterator[None]:
    """Show groundkit's message rather than a stack, and allow a retry only where one can help."""
    try:
        yield
    except GroundkitError as error:
        raise dg.Failure(str(error), allow_retries=isinstance(error, PassingError)) from None
