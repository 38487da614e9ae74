"""`IngestionPipeline`: load and chunk, store nothing.

It has no memory, so it parses and chunks everything that it is given, every time. `Indexer` therefore never composes
it: that would put chunking ahead of the skip gate. The two share `discover_files` and `DEFAULT_MAX_CONCURRENT`, and
no other orchestration.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundkit_core.chunking.chunk import Chunk
from groundkit_core.collection.folder import Folder
from groundkit_core.embedding.embedder import chunk_counting, open_embedder
from groundkit_core.errors import DocumentError, PassingError, SetupError
from groundkit_core.gates.quality import Verdict
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.formats import CONTAINERS
from groundkit_core.progress import Progress, Watcher, unwatched
from groundkit_core.settings import DEFAULT_MAX_CONCURRENT, Given, Source, absolute, validate
from groundkit_core.sources.content import identify, unsupported_reason
from groundkit_core.sources.listing import File, discover_files, matcher
from groundkit_core.sources.naming import names_for
from groundkit_core.sources.origin import Origin, list_parts
from groundkit_core.workers.loading import load
from groundkit_core.workers.pool import WorkerPool

__all__ = ["DEFAULT_MAX_CONCURRENT", "Ingested", "IngestionPipeline"]

_AHEAD = 32
"""Documents for each worker that may be under way or waiting for their turn to be yielded."""


@dataclass(frozen=True, slots=True)
class Ingested:
    """What became of one document. A file that cannot be read is an outcome, not an exception."""

    source_name: str
    source: str
    """Its path within the folder that was given."""
    status: str
    """`passed`, `partial`, `held`, `failed` or `unsupported`."""
    reason: str | None = None
    document: ParsedDocument | None = None
    chunks: tuple[Chunk, ...] = ()


_Loading = Future[tuple[ParsedDocument, Verdict, tuple[Chunk, ...]]]
_Refusal = tuple[str, str]
"""A status and a reason."""


class IngestionPipeline:
    """Parses, gates and chunks files in child processes, for callers who embed and store chunks themselves.

    It is stateless and never embeds. To keep a collection, use `Indexer`, which does not go through this class
    because it must compare fingerprints before anything is parsed or chunked.

    Keyword arguments are settings; `embedder` chooses the tokenizer and its limit, and `workers` bounds concurrency.
    With `like`, the settings start from those that this collection remembers.
    """

    def __init__(self, *, like: str | Path | None = None, watcher: Watcher = unwatched, **settings: Any) -> None:
        if like:
            Folder(like).require()
        self.settings = Folder(like).settings(settings) if like else validate(Given.read(settings).values)
        self._watcher = watcher

    def ingest(self, path: str | Path) -> Ingested:
        """One file. For the parts of an archive or a mail, give it to `ingest_directory`."""
        found = None if Path(path).is_dir() else next(self.stream(path), None)
        if found is None:
            raise SetupError(f"{path} is not a file; for a folder, use ingest_directory.")
        return found

    def ingest_directory(
        self, path: str | Path, include: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> list[Ingested]:
        return list(self.stream(path, include=include, exclude=exclude))

    def stream(
        self, *paths: str | Path, include: Sequence[str] = (), exclude: Sequence[str] = (), chunk: bool = True
    ) -> Iterator[Ingested]:
        """Every document, in order, with only a few in memory. Without `chunk`, no tokenizer is loaded."""
        settings, files = self.settings, []
        patterns = Source.model_validate({"path": ".", "include": include, "exclude": exclude})
        excluded = patterns.exclude + settings.exclude
        for path, name in zip(paths, names_for(map(absolute, paths), {}), strict=True):
            listing = discover_files(path, patterns.include or settings.include, excluded)
            files += [(name, file) for file in listing.files]
            yield from (Ingested(name, at, "unsupported", reason) for at, reason in listing.passed_over.items())
            yield from (Ingested(name, at, "failed", reason) for at, reason in listing.unreadable.items())
        counting = chunk_counting(open_embedder(settings), settings) if chunk else None
        arguments = settings.parse_options, settings.hold_below, counting
        is_excluded = matcher(excluded)
        queue: deque[tuple[int, str, str, _Loading | _Refusal]] = deque()
        with WorkerPool.of(settings) as pool:
            for number, (name, file) in enumerate(files, 1):
                for at, found in self._documents(file, pool):
                    if at != file.path and is_excluded(at):
                        continue
                    queue.append(
                        (number, name, at, pool.submit(load, found, *arguments) if isinstance(found, Origin) else found)
                    )
                    if len(queue) > _AHEAD * settings.workers:
                        yield self._finish(*queue.popleft(), len(files))
            while queue:
                yield self._finish(*queue.popleft(), len(files))

    def _documents(self, file: File, pool: WorkerPool) -> Iterator[tuple[str, Origin | _Refusal]]:
        """The paths of the file and its parts, each with where to read it or why it cannot be."""
        try:
            if (content := identify(file.location, self.settings.max_file_mb)) is None:
                yield file.path, ("unsupported", unsupported_reason(file.path))
                return
            origin = Origin(file.location, content.digest, content.format)
            is_container = origin.format in CONTAINERS
            parts = pool.submit(list_parts, origin, self.settings.parse_options).result() if is_container else []
        except (DocumentError, PassingError, OSError) as error:
            yield file.path, ("failed", str(error))
            return
        yield file.path, origin
        for part in parts:
            path = f"{file.path}!/{part.member}"
            if part.digest and part.format:
                yield path, Origin(file.location, part.digest, part.format, part.member)
            else:
                yield path, ("failed", part.problem) if part.problem else ("unsupported", unsupported_reason(path))

    def _finish(self, number: int, name: str, path: str, found: _Loading | _Refusal, total: int) -> Ingested:
        try:
            if isinstance(found, tuple):
                return Ingested(name, path, *found)
            document, verdict, chunks = found.result()
            return Ingested(name, path, verdict.outcome, verdict.reason, document, chunks)
        except (DocumentError, PassingError) as error:
            return Ingested(name, path, "failed", str(error))
        finally:
            self._watcher(Progress("parse", number, total, number / total))
