"""Dense, keyword and hybrid search. It reads the index alone, so it never waits for an ingest."""

import contextlib
import json
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from groundkit_core.collection.folder import Folder
from groundkit_core.embedding.binding import Binding
from groundkit_core.embedding.embedder import Embedder, open_embedder
from groundkit_core.embedding.model import Model
from groundkit_core.errors import SettingsError
from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.passage import Hit
from groundkit_core.retrieval.query import query_vector
from groundkit_core.settings import Settings, validate
from groundkit_core.sinks.state import IndexState, read_state

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors
    from groundkit_core.retrieval.snapshot import Snapshot

Mode = Literal["hybrid", "dense", "keyword"]
T = TypeVar("T")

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
        self._loaded: tuple[Binding, Model, Embedder] | None = None

    def search(
        self, query: str, k: int = 10, mode: Mode = "hybrid", filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> list[Hit]:
        """The best `k` passages, exact copies collapsed. The query is plain text: nothing in it is an operator."""
        _require_bounds(k, neighbours)
        return self.prepare(query, mode, filters, neighbours)(k)

    def prepare(
        self, query: str, mode: Mode = "hybrid", filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> Callable[[int], list[Hit]]:
        """A search that can be run for several `k`, and whose query is embedded once for each model served."""
        if mode not in get_args(Mode):
            raise SettingsError(f"The mode is one of {', '.join(get_args(Mode))}.")
        if len(query) > MAX_QUERY_CHARACTERS:
            raise SettingsError(f"A search takes a query of up to {MAX_QUERY_CHARACTERS:,} characters.")
        query = " ".join(query.encode(errors="replace").decode().replace("\0", " ").split())
        if not query:
            return lambda k: []
        words = None if mode == "dense" else query

        @cache
        def vector(binding: Binding) -> "Vectors | None":
            return None if mode == "keyword" else self._embed(query, binding)

        def search(k: int) -> list[Hit]:
            _require_bounds(k, neighbours)
            hits = self._read(filters, lambda snapshot, binding: snapshot.search(words, vector(binding), k, neighbours))
            return hits or []

        if state := read_state(self._folder):
            vector(state.binding)
        return search

    def search_by(
        self, words: str | None, vector: "Vectors | None", k: int, filters: Filters = EVERYTHING, neighbours: int = 0
    ) -> list[Hit]:
        """For a caller who has embedded the query already. With both words and a unit vector, the search is hybrid."""
        _require_bounds(k, neighbours)

        def search(snapshot: "Snapshot", binding: Binding) -> list[Hit]:
            binding.require(binding.model, None if vector is None else len(vector))
            return snapshot.search(words, vector, k, neighbours)

        return self._read(filters, search) or []

    def chunk(self, id: str, filters: Filters = EVERYTHING, neighbours: int = 0) -> Hit | None:
        """A chunk by its id, or None if there is none that `filters` allow."""
        if not re.fullmatch("[0-9a-f]+", id):
            return None
        return self._read(filters, lambda snapshot, _: snapshot.fetch(id, max(0, min(neighbours, MAX_NEIGHBOURS))))

    def _read(self, filters: Filters, read: Callable[["Snapshot", Binding], T]) -> T | None:
        """Starts again if a rebuild or a compaction takes the table away meanwhile. None if nothing is indexed."""
        from groundkit_core.retrieval.snapshot import Snapshot
        from groundkit_core.sinks.index import plain_errors

        with plain_errors(self._folder):
            while state := read_state(self._folder):
                table = None
                try:
                    table = self._database.open_table(state.table, version=state.pinned)
                    if read_state(self._folder) != state:  # This version may lack a document that is being replaced.
                        continue
                    found = read(Snapshot(table, filters, state.language), state.binding)
                    if self._is_live(state):
                        return found
                except (RuntimeError, ValueError, OSError):
                    if not self._has_moved_on(state, table):
                        raise
        return None

    def _is_live(self, state: IndexState) -> bool:
        latest = read_state(self._folder)
        return latest is not None and latest.table == state.table

    def _has_moved_on(self, state: IndexState, table: Any) -> bool:
        with contextlib.suppress(RuntimeError, ValueError, OSError):
            latest = self._database.open_table(state.table)
            if table is None or latest.version != table.version:
                return True
        return not self._is_live(state)

    def _embed(self, query: str, binding: Binding) -> "Vectors":
        loaded = self._loaded
        if not loaded or loaded[0] != binding:
            settings = self._settings_for(binding)
            # Someone is waiting for this answer, unlike for an ingest.
            hurried = settings.model_copy(update={"embed_retries": min(settings.embed_retries, 2)})
            loaded = self._loaded = binding, Model.of(settings), open_embedder(hurried)
        _, model, embedder = loaded
        binding.require(model.identity, checksum=embedder.checksum)
        vector = query_vector(embedder, query)
        binding.require(model.identity, len(vector))
        return vector

    def _settings_for(self, binding: Binding) -> Settings:
        """Before and during a migration, the collection's own settings may name a model that is not the one served."""
        own = self._folder.settings(self._flags)
        with contextlib.suppress(SettingsError):
            if Model.of(own).identity == binding.model:
                return own
        stored = json.loads(binding.settings)
        return own.model_copy(update=validate(stored).model_dump(include=set(stored)))

    @cached_property
    def _database(self) -> Any:
        from groundkit_core.sinks.index import connect

        return connect(self._folder)


def _require_bounds(k: int, neighbours: int) -> None:
    if not (1 <= k <= MAX_RESULTS and 0 <= neighbours <= MAX_NEIGHBOURS):
        raise SettingsError(
            f"A search returns 1 to {MAX_RESULTS:,} results, with up to {MAX_NEIGHBOURS} neighbours on each side."
        )
