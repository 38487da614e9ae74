"""A collection is bound to the model of its first vector, so that vectors of two models never mix."""

from typing import Literal

from groundkit_core.collection.manifest import Transaction
from groundkit_core.embedding.binding import Binding

Role = Literal["current", "next"]
"""The model that is served, and the one that a migration is building."""


def stored_binding(manifest: Transaction, role: Role = "current") -> Binding | None:
    rows = manifest.rows("SELECT model, dimensions, checksum, settings FROM bindings WHERE role = ?", role)
    return Binding(*rows[0]) if rows else None


def bind(manifest: Transaction, binding: Binding, role: Role = "current") -> None:
    """Bind the collection, or raise if it is bound to something else."""
    if stored := stored_binding(manifest, role):
        stored.require(binding.model, binding.dimensions, binding.checksum)
    else:
        manifest.insert("bindings", [binding], role=role)


def require_model(manifest: Transaction, model: str) -> None:
    if binding := stored_binding(manifest):
        binding.require(model)
