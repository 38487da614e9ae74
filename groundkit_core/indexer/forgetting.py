"""Erasing documents from every file, cache and sink of a collection, and keeping them out."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from groundkit_core.collection import documents, publication
from groundkit_core.collection.documents import Document
from groundkit_core.collection.forgotten import REASON, Forgotten
from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.collection.originals import empty_spool, prune_spool
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.gates.amendments import words_of
from groundkit_core.gates.quotes import letters
from groundkit_core.indexer import collecting, publishing
from groundkit_core.indexer.leftovers import adopt_leftovers
from groundkit_core.indexer.recording import by_source, record_listing
from groundkit_core.indexer.run import Run
from groundkit_core.progress import Progress

_POLL_S = 0.2
_TELLING_LETTERS = 12
_ERASED = """(SELECT digest FROM forgotten WHERE digest IS NOT NULL)"""


@dataclass(frozen=True, slots=True)
class Erasure:
    documents: tuple[str, ...]
    """As `source name:path`: those that were named, their parts, and exact copies of any of them."""
    faults: tuple[str, ...]
    """If there are any, text may be left in a sink. Forgetting the same documents again finishes the job."""


def forget(run: Run, named: Sequence[tuple[str, str]]) -> Erasure:
    """Each step can be repeated, so a run that is cut off is finished by the next. The caller holds `garbage`."""
    with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
        listed = documents.of_batch(manifest, None)
        chosen = _mark(manifest, named)
        forgotten = Forgotten.read(manifest)
        erased = [
            document for document in listed if document.reason != REASON and forgotten.applied_to(document) != document
        ]
        # The parts of an archive go with it: their names alone may tell what it held.
        containers = tuple(f"{document.source}:{document.path}!/" for document in erased)
        kept = [forgotten.applied_to(d) for d in listed if not f"{d.source}:{d.path}".startswith(containers)]
        before = by_source(listed)
        record_listing(run, manifest, before, {name: {} for name in before} | by_source(kept))
        publication.publish(manifest)
    _delete_uploads(run, [document for document in kept if document.reason == REASON])
    with contextlib.suppress(SetupError):  # A sink that refuses must not keep the text on disk. The rebuild reports it.
        publishing.publish(run)
    _outlast_other_runs(run)  # They may have the text in hand, and store it.
    with run.manifest.transaction() as manifest:
        adopt_leftovers(run, manifest)
        _drop_quotes(run, manifest)
        _drop_rows(manifest)
        collecting.drop_orphans(run, manifest, grace=timedelta(0))
        _clear_spool(run, manifest)
    collecting.merge_files(run, most_waste=0)
    if collecting.delete_files(run):
        _outlast_other_runs(run)
        collecting.delete_files(run)
    run.manifest.rewrite()
    publishing.rebuild(run, take_over=False)
    names = {f"{source}:{path}" for source, path in chosen} | {f"{d.source}:{d.path}" for d in erased}
    return Erasure(tuple(sorted(names)), tuple(dict.fromkeys(run.faults)))


def readmit(run: Run, named: Sequence[tuple[str, str]]) -> None:
    """The next sync reads these documents again, and pays for them again."""
    with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
        for source, path in named:
            within = "source = ? AND (path = ? OR starts_with(path, ?))"
            if manifest.column(f"DELETE FROM forgotten WHERE {within}", source, path, f"{path}!/") == [0]:
                raise SettingsError(f"{source}:{path} was not forgotten. If it is a copy, name the one that was.")
        manifest.rows("UPDATE documents SET signature = NULL WHERE reason = ?", REASON)


def _mark(manifest: Transaction, named: Sequence[tuple[str, str]]) -> set[tuple[str, str]]:
    """An earlier version that another document holds now, such as a template, is that document's and stays."""
    chosen = set()
    for source, path in named:
        rows = manifest.rows(
            """SELECT source, path, digest, (source, path, digest) IN (SELECT source, path, digest FROM documents)
                    OR digest NOT IN (SELECT digest FROM documents WHERE digest IS NOT NULL)
               FROM changes WHERE source = ? AND (path = ? OR starts_with(path, ?))""",
            source,
            path,
            f"{path}!/",
        )
        if not rows:
            raise SetupError(f"The collection has never held {source}:{path}.")
        marks = {(source, at, digest if is_own else None) for source, at, digest, is_own in rows}
        marks |= {(source, path, digest) for digest in _under_earlier_names(manifest, {mark[2] for mark in marks})}
        marks -= set(manifest.rows("SELECT source, path, digest FROM forgotten"))
        manifest.insert(
            "forgotten", [dict(zip(("source", "path", "digest"), mark, strict=True)) for mark in marks], since=utc_now()
        )
        chosen |= {(source, at) for source, at, *_ in rows}
    return chosen


def _under_earlier_names(manifest: Transaction, digests: set[str | None]) -> list[str]:
    """The versions, held by no document now, of each path that had one of these contents and is gone."""
    return manifest.column(
        f"""WITH RECURSIVE gone AS (FROM changes ANTI JOIN documents USING (source, path) WHERE digest IS NOT NULL),
            lineage(digest) AS (
                {AMONG} UNION
                SELECT other.digest FROM lineage JOIN gone USING (digest) JOIN gone other USING (source, path)
                WHERE other.digest NOT IN (SELECT digest FROM documents WHERE digest IS NOT NULL))
            FROM lineage""",
        [digest for digest in digests if digest],
    )


def _delete_uploads(run: Run, erased: Sequence[Document]) -> None:
    """An upload's own file lies within the collection."""
    for document in erased:
        if run.settings.sources[document.source].path == run.folder.uploads and document.member is None:
            Path(run.origin(document).location).unlink(missing_ok=True)


def _clear_spool(run: Run, manifest: Transaction) -> None:
    """The archive that holds an erased part goes too, even if its other parts are waiting."""
    holders = "SELECT signature FROM documents WHERE member IS NOT NULL AND reason = ?"
    empty_spool(run.folder, set(manifest.column(f"{_ERASED} UNION {holders}", REASON)))
    prune_spool(run.folder, manifest, run.settings, patient=False)


def _outlast_other_runs(run: Run) -> None:
    others = run.folder.runs_under_way() - {run.id}
    total = len(others)
    while others := set(filter(run.folder.is_running, others)):
        run.watcher(Progress("wait", total - len(others), total, 1 - len(others) / total))
        time.sleep(_POLL_S)


def _drop_quotes(run: Run, manifest: Transaction) -> None:
    """A decision on a question holds a quote, which may come from any document."""
    quotes = manifest.rows(
        """SELECT id, coalesce(nullif(details::JSON ->> 'text', ''),
               (details::JSON ->> '$.subject.text')::JSON ->> 'quote', '')
           FROM decisions WHERE kind = 'question'"""
    )
    for key, file in manifest.rows(f"SELECT key, file FROM parses WHERE digest IN {_ERASED}") if quotes else ():
        text = letters(" ".join(map(words_of, run.files.read_parsed(key, file).elements)))
        lines = ((id, letters(line)) for id, quote in quotes for line in quote.splitlines())
        quoting = {id for id, line in lines if len(line) >= _TELLING_LETTERS and line in text}
        manifest.rows(f"DELETE FROM decisions WHERE id IN {AMONG}", quoting)


def _drop_rows(manifest: Transaction) -> None:
    keys = manifest.column(f"SELECT unnest([parse_key, chunk_key]) FROM changes WHERE digest IN {_ERASED}")
    manifest.rows(f"DELETE FROM quarantine WHERE key IN {AMONG}", keys)
    manifest.rows(f"DELETE FROM decisions WHERE (details::JSON ->> '$.subject.digest') IN {_ERASED}")
    manifest.rows("DELETE FROM decided WHERE decision NOT IN (SELECT id FROM decisions)")
    manifest.rows(f"DELETE FROM pushed WHERE digest = '' OR digest IN {_ERASED}")
    # A question may quote the document without naming it. The next evaluation finds the other misses again.
    manifest.rows("DELETE FROM misses")
    manifest.rows(
        """DELETE FROM decisions WHERE kind = 'question' AND EXISTS (
               FROM forgotten WHERE ends_with(path, nullif(details::JSON ->> '$.subject.source', '')))"""
    )
    # What only a plan has seen has no path, so it could be a version of anything.
    seen = "SELECT digest FROM changes WHERE digest IS NOT NULL"
    for table, digest in (("parses", "digest"), ("chunkings", "digest"), ("parts", "split_part(key, ':', 1)")):
        manifest.rows(f"DELETE FROM {table} WHERE {digest} IN {_ERASED} OR {digest} NOT IN ({seen})")
