"""What `forget` keeps out of the collection: paths, and the contents that they have had, under any name."""

from dataclasses import dataclass

from groundkit_core.collection.documents import Document, Obstacle
from groundkit_core.collection.manifest import Transaction

REASON = "it was erased by `groundkit forget`; `groundkit forget --undo` lets it back in"


@dataclass(frozen=True, slots=True)
class Forgotten:
    paths: set[tuple[str, str]]
    digests: set[str]

    @classmethod
    def read(cls, manifest: Transaction) -> "Forgotten":
        rows = manifest.rows("SELECT source, path, digest FROM forgotten")
        return cls({(source, path) for source, path, _ in rows}, {digest for *_, digest in rows if digest})

    def applied_to(self, document: Document) -> Document:
        """A forgotten document stays listed, without content."""
        if not self.paths or not (document.digest in self.digests or (document.source, document.path) in self.paths):
            return document
        return Document(*document[:6], obstacle=Obstacle.UNSUPPORTED, reason=REASON)
