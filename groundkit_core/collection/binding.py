"""A collection is bound to the model of its first vector, so that vectors of two models never mix."""

from groundkit_core.collection.manifest import Transaction
from groundkit_core.embedding.binding import Binding


def stored_binding(manifest: Transaction) -> Binding | None:
    return next((Binding(*row) for row in manifest.rows("SELECT model, dimensions, checksum FROM bindings")), None)


def bind(manifest: Transaction, binding: Binding) -> None:
    """Bind the collection, or raise if it is bound to something else."""
    if stored := stored_binding(manifest):
        stored.require(binding.model, binding.dimensions, binding.checksum)
    else:
        manifest.insert("bindings", [binding])
