"""What a run did, and how it left the documents."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from typing import Any

from groundkit_core.collection import claims
from groundkit_core.collection.documents import in_batch
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.indexer.run import Run
from groundkit_core.metrics import drift, events
from groundkit_core.metrics.alarms import Alarm

_IDLE_COUNTS = ("_skipped", "_seconds")
"""The endings of all that a run with nothing to do counts."""


@dataclass(frozen=True, slots=True)
class Counts:
    """`discovered` is the sum of the seven counts after it."""

    discovered: int
    unchanged: int
    """Searchable before this run, and still the same."""
    indexed: int
    """Made searchable by this run, partial documents too."""
    held: int
    quarantined: int
    unsupported: int
    empty: int
    pending: int
    """Waiting for a later run, whether or not an old version is served meanwhile."""
    partial: int
    """Of the unchanged and indexed, those with pages held back."""
    removed: int


@dataclass(frozen=True, slots=True)
class Summary(Counts):
    moved: int
    """Documents that left one path while their content came to a new one. The other counts have both paths."""
    parsed: int
    chunked: int
    chunks_embedded: int
    tokens_embedded: int
    forced_splits: int
    vision_calls: int
    dollars: float
    """At the prices in the settings. A model without a known price counts as free."""
    tokens_saved: int
    """Those that the skip gate and the cache of vectors spared."""
    awaited: int
    """Chunks that are in jobs at the Batch API."""
    seconds: float
    faults: tuple[str, ...]
    """The passing faults and spent budgets that left work pending."""
    limits: tuple[str, ...]
    """The spent budgets among them."""
    alarms: tuple[Alarm, ...]
    """Those that this run raised."""


def summarize(run: Run, sources: Collection[str], since: int, batch: str | None = None) -> Summary:
    """`since` is the collection's revision before the run."""
    with run.manifest.transaction() as manifest:
        counts, awaited = count_documents(manifest, sources, since, batch), claims.awaited(manifest)
        may_be_new = batch or any(not name.endswith(_IDLE_COUNTS) for *_, name in list(run.counts))
        is_due = may_be_new or drift.has_changed(manifest)
        alarms = drift.survey(manifest, run.id, run.settings, sources, batch) if is_due else []
    summary = Summary(
        **counts,
        moved=run.moved,
        parsed=round(run.total("parsed")),
        chunked=round(run.total("chunked")),
        chunks_embedded=round(run.total("chunks_embedded")),
        tokens_embedded=round(run.total("tokens_embedded")),
        forced_splits=round(run.total("embedding.truncation_count")),
        vision_calls=round(run.total("vision_calls")),
        dollars=round(run.total("embed_dollars") + run.total("vision_dollars"), 6),
        tokens_saved=round(run.total("tokens_skipped") + run.total("tokens_reused")),
        awaited=len(awaited),
        seconds=round(run.seconds, 2),
        faults=tuple(dict.fromkeys(run.faults)),
        limits=tuple(dict.fromkeys(run.limits)),
        alarms=tuple(alarms),
    )
    _announce(run, summary)
    return summary


def _announce(run: Run, summary: Summary) -> None:
    run.summary = asdict(summary)
    for alarm in summary.alarms:
        events.warn("alarm", **asdict(alarm))
    events.tell("summary", f"{summary.discovered:,} documents, {summary.indexed:,} newly searchable", **run.summary)
    if url := run.settings.alarm_webhook:
        from groundkit_core.metrics.webhook import deliver

        deliver(url, run.folder, run.manifest)


def count_documents(
    manifest: Transaction, sources: Collection[str], since: int, batch: str | None = None
) -> dict[str, Any]:
    """The fields of `Counts`."""
    member, parameters = in_batch(batch)
    rows = manifest.rows(
        f"""SELECT status, coalesce(revision > ?, false), count(*)
            FROM document_status LEFT JOIN published USING (source, path)
            WHERE source IN {AMONG} AND {member} GROUP BY ALL""",
        since,
        list(sources),
        *parameters,
    )
    counts = dict.fromkeys((field.name for field in fields(Counts)), 0)
    (counts["removed"],) = manifest.column(
        f"""SELECT count(*) FROM published ANTI JOIN documents USING (source, path)
            WHERE revision > ? AND source IN {AMONG}""",
        since,
        list(sources),
    )
    for status, is_new, count in rows:
        served = "indexed" if is_new else "unchanged"
        counts[{"indexed": served, "partial": served, "stale": "pending"}.get(status, status)] += count
        counts["partial"] += count * (status == "partial")
        counts["discovered"] += count
    return counts
