"""When held pages block a batch. The vision model has its turn first, since it may rescue them."""

from dataclasses import replace

from groundkit_core.collection.amendments import open_doubts
from groundkit_core.collection.manifest import Manifest
from groundkit_core.gates.amendments import Kind
from groundkit_core.retrieval import checks
from groundkit_core.retrieval.batch_catalog import BatchCatalog
from groundkit_core.retrieval.checks import Check
from groundkit_dagster.collection import Collection


class Holds:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def confidence(self, catalog: BatchCatalog, batch: str) -> Check:
        """Warns when any page is held. Blocks past `max_held_share`, unless the vision model has yet to see pages."""
        check = checks.confidence(catalog, batch)
        return replace(check, is_grave=check.is_grave and not self._awaits_vision(catalog, batch))

    def confidence_after_vision(self, catalog: BatchCatalog, batch: str) -> Check:
        """Blocks when more than `max_held_share` of the pages are still held."""
        if catalog.settings.max_held_share == 1:
            return Check(True, "`max_held_share` sets no limit.", {}, [])
        check = checks.confidence(catalog, batch)
        return replace(check, passed=not check.is_grave)

    def is_blocked(self, batch: str) -> bool:
        """Trying again cannot lift such a block. Mending the files or the setting does."""
        catalog = self._collection.catalog()
        return catalog.settings.max_held_share < 1 and self.confidence(catalog, batch).is_grave

    def _awaits_vision(self, catalog: BatchCatalog, batch: str) -> bool:
        with Manifest(self._collection.folder).transaction() as manifest:
            doubts = open_doubts(manifest, catalog.settings, catalog.settings.sources, batch)
        return any(doubt.kind is Kind.PAGE for each in doubts.values() for doubt in each)
