"""What an orchestrator has to start, and what it can leave to a sync that is under way."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from filelock import Timeout

from groundkit_core.collection import amendments, batches, publication
from groundkit_core.fingerprint import fingerprint
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.spending import is_spent_for_today
from groundkit_core.sinks.currency import index_is_current

_MOST_LOCKS = 64
"""Each is an open file, and a shell's wildcard can name thousands of sources."""


@dataclass(frozen=True, slots=True)
class Pending:
    """What the collection still needs after a look at its sources."""

    batches: tuple[str, ...]
    """Those with content that lacks a result."""
    reconciling: bool
    """Whether `discover` and `publish` have work: deletes, renames, copies, or files too large to glance at."""
    urgent: bool
    """Whether that should not wait for the batches, because it takes a document out or finds more batches."""
    over_budget: bool
    """Whether `day_budget` has stopped a run today, so that the batches cannot be finished before tomorrow."""


def pending(run: Run, sources: Sequence[str], is_unread: bool) -> Pending:
    """Puts new content into batches. `is_unread` says that the listing was given up as too long."""
    with run.manifest.transaction() as manifest:
        batches.assign(manifest)
        is_urgent = is_unread or publication.is_due(manifest, withdrawals=True)
        is_behind = bool(sources) and not index_is_current(run.folder, manifest, run.settings.language)
        doubted = amendments.open_doubts(manifest, run.settings, sources)
        waiting = batches.waiting(manifest, sources, [str(document.parse_key) for document in doubted])
        return Pending(tuple(waiting), is_urgent or is_behind, is_urgent, is_spent_for_today(manifest, run.settings))


def working_on(run: Run, sources: Sequence[str]) -> contextlib.ExitStack:
    """Tells a watcher to leave these sources alone. It keeps no other sync out."""
    held = contextlib.ExitStack()
    for source in sources[:_MOST_LOCKS]:
        with contextlib.suppress(Timeout):
            held.enter_context(run.folder.lock(_lock(source)).acquire(blocking=False))
    return held


def unattended(run: Run, sources: Sequence[str]) -> list[str]:
    return [source for source in sources if not run.folder.is_locked(_lock(source))]


def _lock(source: str) -> str:
    return f"sync-{fingerprint(source)}"
