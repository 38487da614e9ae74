"""The reading side of both services, and the one place where a caller's labels are applied to it."""

from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from groundkit_core.errors import SettingsError
from groundkit_core.retrieval.catalog import Catalog
from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.passage import Hit
from groundkit_core.retrieval.search import Searcher
from groundkit_core.service.access import Access
from groundkit_core.service.messages import Chunk, DocumentPage, Search, Status
from groundkit_core.service.refusals import RefusalError


class Reader:
    """To a caller with labels, other documents do not exist, and neither do the names of other labels."""

    def __init__(self, collection: str | Path | None = None) -> None:
        self._searcher, self._catalog = Searcher(collection), Catalog(collection)

    def search(self, access: Access, search: Search) -> list[Chunk]:
        asked = search.filters.labels
        labels = access.labels if asked is None else access.among(asked)
        try:
            filters = Filters(**search.filters.model_dump(exclude={"labels"}), labels=labels)
        except SettingsError as error:
            raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None
        hits = self._searcher.search(search.query, search.k, search.mode, filters, search.neighbours)
        return [_chunk(access, hit) for hit in hits]

    def chunk(self, access: Access, id: str, neighbours: int = 0) -> Chunk:
        if hit := self._searcher.chunk(id, Filters(labels=access.labels), neighbours):
            return _chunk(access, hit)
        raise RefusalError(HTTPStatus.NOT_FOUND, "There is no such chunk. Its document may have changed; search again.")

    def documents(self, access: Access, statuses: Sequence[str], limit: int, offset: int) -> DocumentPage:
        records = self._catalog.documents(statuses, labels=access.labels, limit=limit + 1, offset=offset)
        return DocumentPage(
            documents=[replace(record, labels=access.among(record.labels)) for record in records[:limit]],
            next_offset=offset + limit if len(records) > limit else None,
        )

    def status(self, access: Access) -> Status:
        status = Status.model_validate(self._catalog.status(access.labels))
        return status.model_copy(update={"index_is_current": None, "last_run": None}) if access.is_limited else status


def _chunk(access: Access, hit: Hit) -> Chunk:
    return Chunk.model_validate(replace(hit, labels=access.among(hit.labels)))
