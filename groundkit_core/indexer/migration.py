"""Moving a collection to another embedding model. The new vectors are built beside the old, which stay in service."""

from collections.abc import Callable
from dataclasses import dataclass

from groundkit_core.collection import claims, documents, publication
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.manifest import Transaction
from groundkit_core.embedding.model import Model
from groundkit_core.indexer import publishing
from groundkit_core.indexer.advancing import flow
from groundkit_core.indexer.planning import supposing
from groundkit_core.indexer.recording import BySource, by_source, record
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage


@dataclass(frozen=True, slots=True)
class Migration:
    model: str
    switched: bool
    """If not, the old model is still served, and the next `migrate` goes on from here."""
    waiting: int
    """Documents that are served now and are not ready under the new model."""
    chunks_embedded: int
    tokens_embedded: int
    dollars: float
    awaited: int
    """Chunks that are in jobs at the Batch API."""
    seconds: float
    faults: tuple[str, ...]


def migrate(run: Run, remember: Callable[[], object]) -> Migration:
    """`run` has the new model's settings, and `remember` makes them the collection's."""
    with run.folder.lock("migration"):
        waiting = _build_and_switch(run) if _begin(run) else 0
        if not waiting:
            remember()
            publishing.publish(run)
    with run.manifest.transaction() as manifest:
        awaited = len(claims.awaited(manifest))
    return Migration(
        model=run.keys.model.identity,
        switched=not waiting,
        waiting=waiting,
        chunks_embedded=round(run.total("chunks_embedded")),
        tokens_embedded=round(run.total("tokens_embedded")),
        dollars=round(run.total("embed_dollars"), 6),
        awaited=awaited,
        seconds=round(run.seconds, 2),
        faults=tuple(dict.fromkeys(run.faults)),
    )


def _begin(run: Run) -> bool:
    """Whether there is a model to move from."""
    model = run.keys.model.identity
    with run.manifest.transaction() as manifest:
        manifest.rows("UPDATE bindings SET role = if(model = ?, 'next', 'past') WHERE role != 'current'", model)
        manifest.rows("UPDATE bindings SET settings = ? WHERE model = ?", Model.settings_in(run.settings), model)
        # What the new model refused last time is tried again.
        manifest.rows(
            """DELETE FROM quarantine WHERE stage IN ('chunk', 'embed')
               AND key NOT IN (SELECT coalesce(chunk_key, '') FROM documents)"""
        )
        current = stored_binding(manifest)
    return current is not None and current.model != model


def _build_and_switch(run: Run) -> int:
    """Returns how many documents kept it from switching."""
    _build(run)
    # No listing can change anything now, so what this second pass builds is all that is missing.
    with run.folder.lock("discovery"):
        listed = _build(run) if not run.faults else _listed(run)
        with supposing(run, listed) as manifest:
            waiting = _not_ready(manifest, run)
        if waiting:
            return waiting
        with run.folder.lock("index"), run.manifest.transaction() as manifest:
            record(run, manifest, listed, listed)
            manifest.rows("UPDATE bindings SET role = if(role = 'next', 'current', 'past')")
            publication.publish(manifest)
    return 0


def _listed(run: Run) -> BySource:
    with run.manifest.transaction() as manifest:
        return by_source(documents.of_batch(manifest, None))


def _build(run: Run) -> BySource:
    listed = _listed(run)
    with supposing(run, listed) as manifest:
        works = documents.waiting(manifest, listed)
    flow(run, works, Stage.PARSE | Stage.CHUNK | Stage.EMBED)
    return listed


def _not_ready(manifest: Transaction, run: Run) -> int:
    """After publishing, those that would still be served with the old model's vectors, or no longer at all."""
    refused = manifest.rows(
        "SELECT path, quarantine_reason FROM document_state WHERE served_key IS NOT NULL AND quarantine_key IS NOT NULL"
    )
    run.faults += [
        f"{path} is served now, and under the new model {reason}; mend or exclude it" for path, reason in refused
    ]
    publication.publish(manifest)
    stale = manifest.column(
        "SELECT path FROM published JOIN chunkings ON key = chunk_key WHERE model != ?", run.keys.model.identity
    )
    if unreadable := manifest.column(
        "SELECT path FROM document_state WHERE obstacle = 'unreadable' AND served_key IS NOT NULL"
    ):
        run.faults.append(f"{unreadable[0]} is served but cannot be read now; mend or remove it, and ingest")
    return len(stale) + len(refused)
