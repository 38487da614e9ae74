"""Dense, keyword and hybrid search. It reads the index alone, so it never waits for an ingest."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from groundkit_core.collection.folder import Folder
from groundkit_core.embedding.embedder import Embedder, open_embedder
from groundkit_core.embedding.model import Model
from groundkit_core.errors import SettingsError
from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.passage import Hit
from groundkit_core.retrieval.query import query_vector
from groundkit_core.sinks.state import IndexState, read_state

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors
    from groundkit_core.retrieval.snapshot import Snapshot

Mode = Literal["hybrid", "dense", "keyword"]

MAX_RESULTS = 1000
MAX_NEIGHBOURS = 10
MAX_QUERY_CHARACTERS = 20_000
EVERYTHING = Filters()


class Searcher:
    """Keep one for many searches: it holds the model and the index open, sees each new commit, and is thread-safe."""

    def __init__(self, collection: str | Path | None = None, **settings: Any) -> None:
        self._folder = Folder(collection)
        self._folder.require()
        self._flags = settings

    def search(
        self, query: str, k: int = 10, mode: Mode = "hybrid", filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> list[Hit]:
        """The best `k` passages, exact copies collapsed. The query is plain text: nothing in it is an operator."""
        _require_bounds(k, neighbours)
        return self.prepare(query, mode, filters, neighbours)(k)

    def prepare(
        self, query: str, mode: Mode = "hybrid", filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> Callable[[int], list[Hit]]:
        """A search that can be run for several `k`, and whose query is embedded once."""
        if mode not in get_args(Mode):
            raise SettingsError(f"The mode is one of {', '.join(get_args(Mode))}.")
        if len(query) > MAX_QUERY_CHARACTERS:
            raise SettingsError(f"A search takes a query of up to {MAX_QUERY_CHARACTERS:,} characters.")
        query = " ".join(query.encode(errors="replace").decode().replace("\0", " ").split())
        state = read_state(self._folder)
        if not (query and state):
            return lambda k: []
        vector = None if mode == "keyword" else self._embed(query, state)
        return lambda k: self.search_by(None if mode == "dense" else query, vector, k, filters, neighbours)

    def search_by(
        self, words: str | None, vector: "Vectors | None", k: int, filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> list[Hit]:
        """For a caller who has embedded the query already. With both words and a unit vector, the search is hybrid."""
        _require_bounds(k, neighbours)
        snapshot = self._snapshot(filters)
        return snapshot.search(words, vector, k, neighbours) if snapshot else []

    def chunk(self, id: str, filters: Filters = EVERYTHING, neighbours: int = 0) -> Hit | None:
        """A chunk by its id, or None if there is none that `filters` allow."""
        snapshot = self._snapshot(filters) if re.fullmatch("[0-9a-f]+", id) else None
        return snapshot.fetch(id, max(0, min(neighbours, MAX_NEIGHBOURS))) if snapshot else None

    def _embed(self, query: str, state: IndexState) -> "Vectors":
        model, embedder = self._embedder
        state.binding.require(model.identity, checksum=embedder.checksum)
        vector = query_vector(embedder, query)
        state.binding.require(model.identity, len(vector))
        return vector

    @cached_property
    def _embedder(self) -> tuple[Model, Embedder]:
        settings = self._folder.settings(self._flags)
        # Someone is waiting for this answer, unlike for an ingest.
        hurried = settings.model_copy(update={"embed_retries": min(settings.embed_retries, 2)})
        return Model.of(settings), open_embedder(hurried)

    @cached_property
    def _database(self) -> Any:
        from groundkit_core.sinks.lance import connect

        return connect(self._folder)

    def _snapshot(self, filters: Filters) -> "Snapshot | None":
        from groundkit_core.retrieval.snapshot import Snapshot

        state = read_state(self._folder)
        return Snapshot.latest(self._database, filters, state.language) if state else None


def _require_bounds(k: int, neighbours: int) -> None:
    if not (1 <= k <= MAX_RESULTS and 0 <= neighbours <= MAX_NEIGHBOURS):
        raise SettingsError(
            f"A search returns 1 to {MAX_RESULTS:,} results, with up to {MAX_NEIGHBOURS} neighbours on each side."
        )
