"""Writing vectors to disk as they arrive. The first of them binds the collection."""

from typing import TYPE_CHECKING

from groundkit_core.collection.binding import bind
from groundkit_core.embedding.binding import Binding
from groundkit_core.embedding.embedder import Embedder
from groundkit_core.embedding.model import Model
from groundkit_core.indexer.run import Run

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors


class VectorWriter:
    def __init__(self, run: Run, embedder: Embedder) -> None:
        self._run, self._embedder = run, embedder
        self._bound_to: int | None = None

    def write(self, keys: list[str], vectors: "Vectors") -> str:
        """Returns their file, which the manifest has yet to name."""
        run = self._run
        if (dimensions := vectors.shape[1]) != self._bound_to:
            settings = Model.settings_in(run.settings)
            with run.manifest.transaction() as manifest:
                bind(
                    manifest, Binding(run.keys.model.identity, dimensions, self._embedder.checksum, settings), run.role
                )
            self._bound_to = dimensions
        return run.files.write_vectors(run.id, keys, vectors)
