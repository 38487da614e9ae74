"""What a run did, and how it left the documents."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from groundkit_core.collection.documents import in_batch
from groundkit_core.collection.manifest import AMONG
from groundkit_core.indexer.run import Run


@dataclass(frozen=True, slots=True)
class Summary:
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
    parsed: int
    chunked: int
    chunks_embedded: int
    tokens_embedded: int
    forced_splits: int
    seconds: float
    faults: tuple[str, ...]
    """The passing faults that left work pending."""


def summarize(run: Run, sources: Collection[str], since: int, batch: str | None = None) -> Summary:
    """`since` is the collection's revision before the run."""
    member, parameters = in_batch(batch)
    with run.manifest.transaction() as manifest:
        rows = manifest.rows(
            f"""SELECT status, coalesce(revision > ?, false), count(*)
                FROM document_status LEFT JOIN published USING (source, path)
                WHERE source IN {AMONG} AND {member} GROUP BY ALL""",
            since,
            list(sources),
            *parameters,
        )
        (removed,) = manifest.column(
            f"""SELECT count(*) FROM published ANTI JOIN documents USING (source, path)
                WHERE revision > ? AND source IN {AMONG}""",
            since,
            list(sources),
        )
    counts: Counter[str] = Counter()
    for status, is_new, count in rows:
        counts[status] += count
        if status in ("indexed", "partial"):
            counts["new" if is_new else "unchanged"] += count
    return Summary(
        discovered=sum(row[2] for row in rows),
        unchanged=counts["unchanged"],
        indexed=counts["new"],
        held=counts["held"],
        quarantined=counts["quarantined"],
        unsupported=counts["unsupported"],
        empty=counts["empty"],
        pending=counts["pending"] + counts["stale"],
        partial=counts["partial"],
        removed=removed,
        parsed=run.total("parsed"),
        chunked=run.total("chunked"),
        chunks_embedded=run.total("chunks_embedded"),
        tokens_embedded=run.total("tokens_embedded"),
        forced_splits=run.total("embedding.truncation_count"),
        seconds=round(run.seconds, 2),
        faults=tuple(dict.fromkeys(run.faults)),
    )
