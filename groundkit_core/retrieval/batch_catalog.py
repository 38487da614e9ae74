"""What the collection holds of one batch, read from the stored results rather than from the run that made them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from groundkit_core.chunking.chunk import Chunk
from groundkit_core.chunking.coverage import missing_text
from groundkit_core.collection import amendments, batches, documents
from groundkit_core.collection.documents import Document, in_batch
from groundkit_core.collection.manifest import AMONG
from groundkit_core.errors import SetupError
from groundkit_core.gates.admission import admit
from groundkit_core.gates.amendments import Action, Amendments, Kind
from groundkit_core.gates.quality import Verdict, judge
from groundkit_core.parsing.document import Page, ParsedDocument
from groundkit_core.retrieval.reading import CollectionReader, Row


@dataclass(frozen=True, slots=True)
class _Pages:
    """The part of a stored document that the gate reads."""

    pages: tuple[Page, ...]


class BatchCatalog(CollectionReader):
    def __init__(self, collection: str | Path | None = None) -> None:
        super().__init__(collection)
        self.settings = self._folder.settings({})

    def require(self, batch: str) -> None:
        """Every stage would succeed for an unknown batch, since it has no work."""
        with self._manifest.transaction() as manifest:
            if not manifest.rows("FROM batches WHERE key = ? LIMIT 1", batch):
                raise SetupError(
                    f"{self._folder.path} has no batch `{batch}`. Maintenance may have merged it into another, or this "
                    "process is set to another collection than the sensor."
                )

    def finished(self) -> dict[str, tuple[int, int]]:
        """The documents and chunks of each batch that has no work left."""
        with self._manifest.transaction() as manifest:
            return batches.finished(manifest)

    def forgotten(self, after: datetime | None) -> dict[str, datetime]:
        """The batches that held content which `forget` erased after that moment, and when."""
        with self._manifest.transaction() as manifest:
            return batches.forgotten(manifest, after)

    def states(self, batch: str, columns: str, condition: str = "true") -> list[Row]:
        """Columns of `document_state` for the documents that hold the batch's content now."""
        member, parameters = in_batch(batch)
        with self._manifest.transaction() as manifest:
            query = f"SELECT {columns} FROM document_state WHERE {member} AND {condition} ORDER BY source, path"
            return manifest.records(query, *parameters)

    def unembedded(self, batch: str) -> int:
        return len(self.states(batch, "path", "has_work AND chunks > 0"))

    def chunks_of(self, batch: str, shown: int) -> tuple[int, int, list[Row]]:
        """How many chunks and tokens a batch has, and the first few chunks, whether or not they are published."""
        with self._reading():
            rows = self.states(batch, "chunk_key, chunks_file, chunks, tokens", "chunks > 0")
            stored = [(row["chunk_key"], row["chunks_file"]) for row in rows[:shown]]
            columns = ("key", "header", "text", "tokens")
            first = self._files.read(stored, columns).drop("key").head(shown).to_dicts() if rows else []
        return sum(row["chunks"] for row in rows), sum(row["tokens"] for row in rows), first

    def verdicts(self, batch: str) -> Iterator[tuple[str, int, Verdict]]:
        """For each parsed document: its path, its pages, and the gate's verdict after any amendments."""
        for document, text, amended in self._parsed(batch):
            hold_below = self.settings.hold_below_in(document.source)
            if document.amendments:
                parsed = msgspec.json.decode(text, type=ParsedDocument)
                yield document.path, len(parsed.pages), admit(parsed, hold_below, str(document.digest), amended).verdict
            else:
                pages = msgspec.json.decode(text, type=_Pages).pages
                yield document.path, len(pages), judge(pages, hold_below)

    def losses(self, batch: str) -> Iterator[tuple[str, int]]:
        """For each chunked document: its path, and how many passages that passed the gate its chunks lack.

        One whose chunks a reviewer has rewritten or rejected is meant to differ, and is passed over.
        """
        with self._reading():
            rows = self.states(batch, "chunk_key, chunks_file", "verdict IS NOT NULL")
            files = {row["chunk_key"]: row["chunks_file"] for row in rows}
            chunks = defaultdict(list)
            if stored := [(key, file) for key, file in files.items() if file]:
                for key, text, repeated in self._files.read(stored, ("key", "text", "repeated")).iter_rows():
                    chunks[key].append(Chunk(text, "", (), (), 0, repeated=repeated))
        for document, text, amended in self._parsed(batch):
            rewritten = (d.subject.kind is Kind.CHUNK and d.action is not Action.ACCEPT for d in amended.decisions)
            if document.chunk_key in files and not any(rewritten):
                parsed = msgspec.json.decode(text, type=ParsedDocument)
                admitted = admit(parsed, self.settings.hold_below_in(document.source), str(document.digest), amended)
                yield document.path, len(missing_text(admitted.admitted.elements, chunks[document.chunk_key]))

    def findings(self, batch: str) -> list[Row]:
        """What a model wrote or read badly, and the doubtful chunks, where nobody has decided yet."""
        member, parameters = in_batch(batch)
        with self._manifest.transaction() as manifest:
            return manifest.records(
                f"""SELECT path AS document, page, kind, cause, f.reason, f.id AS item
                    FROM findings f JOIN (FROM documents WHERE {member}) d ON f.key = chunk_key
                    ANTI JOIN standing_decisions USING (digest, kind, mark)
                    WHERE cause NOT IN ('held', 'sample') ORDER BY value DESC, path, page""",
                *parameters,
            )

    def indexed(self, batch: str) -> list[tuple[str, set[str], set[str]]]:
        """For each document: its path, the ids of the chunks that it should have in the index, and those it has."""
        import polars as pl

        from groundkit_core.collection import served
        from groundkit_core.sinks import index

        wanted, found = defaultdict(set), defaultdict(set)
        with self._reading(), self._folder.lock("index"):
            with self._manifest.transaction() as manifest:
                paths = {served.document_id(d.source, d.path): d[:2] for d in documents.of_batch(manifest, batch)}
                versions = batches.versions(manifest, batch)
            for group in served.in_groups(versions):
                if (rows := served.served_chunks(self._files, group)) is not None:
                    for document, id in rows.select("document", "id").iter_rows():
                        wanted[document].add(id)
            if paths and (live := index.live_table(self._folder)) is not None:
                query = live.search().select(["document", "id"]).limit(None)
                table = query.where(f"{index.one_of('document', paths)} AND vector IS NOT NULL").to_arrow()
                for document, id in pl.DataFrame(table).iter_rows():
                    found[document].add(id)
        return [(path, wanted[document], found[document]) for document, (_, path) in paths.items()]

    def _parsed(self, batch: str) -> Iterator[tuple[Document, str, Amendments]]:
        with self._reading():
            with self._manifest.transaction() as manifest:
                listed = sorted(documents.of_batch(manifest, batch), key=lambda document: document[:2])
                keys = [document.parse_key for document in listed]
                files = manifest.rows(f"SELECT key, file FROM parses WHERE key IN {AMONG}", keys)
                amended = amendments.load(manifest, listed)
            stored = dict(self._files.read(files).iter_rows()) if files else {}
        return ((d, stored[d.parse_key], amended[d.amendments]) for d in listed if d.parse_key in stored)
