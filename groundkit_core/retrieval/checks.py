"""The gates and invariants as checks, each with the documents that it objects to."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.retrieval.batch_catalog import BatchCatalog
from groundkit_core.retrieval.reading import Row

_HOUR_S = 3600
_DEPTH = 10


@dataclass(frozen=True, slots=True)
class Check:
    passed: bool
    description: str
    figures: dict[str, float]
    objections: list[Row]
    is_grave: bool = True
    """Whether a failure is an error, or only a warning."""


def confidence(catalog: BatchCatalog, batch: str) -> Check:
    """Warns when any page is held. Blocks the batch only when more than `max_held_share` of its pages are."""
    verdicts = list(catalog.verdicts(batch))
    pages, held = sum(count for _, count, _ in verdicts), sum(len(verdict.held) for *_, verdict in verdicts)
    share = held / pages if pages else 0.0
    return Check(
        not held,
        f"{held:,} of {pages:,} pages score too low and are held.",
        {"pages": pages, "pages_held": held, "held_share": round(share, 4)},
        [{"document": path, "reason": verdict.reason} for path, _, verdict in verdicts if verdict.held],
        is_grave=share > catalog.settings.max_held_share,
    )


def quarantine_rate(catalog: BatchCatalog, batch: str) -> Check:
    """Warns when more than `max_quarantine_share` of the batch's documents cannot be read."""
    rows = catalog.states(batch, "path AS document, quarantine_reason AS reason")
    failed = [row for row in rows if row["reason"]]
    share = len(failed) / len(rows) if rows else 0.0
    return Check(
        share <= catalog.settings.max_quarantine_share,
        f"{len(failed):,} of {len(rows):,} documents are in quarantine.",
        {"quarantined": len(failed), "quarantine_rate": round(share, 4)},
        failed,
        is_grave=False,
    )


def text_coverage(catalog: BatchCatalog, batch: str) -> Check:
    """Blocks unless the stored chunks hold every paragraph and cell that passed the gate."""
    losses = list(catalog.losses(batch))
    lost = sum(count for _, count in losses)
    return Check(
        not lost,
        f"The chunks of {len(losses):,} documents lack {lost:,} passages.",
        {"documents_compared": len(losses), "passages_lost": lost},
        [{"document": path, "passages_lost": count} for path, count in losses if count],
    )


def token_limit(catalog: BatchCatalog, batch: str) -> Check:
    """Blocks if a chunk, with its header, is longer than `chunk_tokens` or `token_limit`."""
    limit = min(filter(None, (catalog.settings.chunk_tokens, catalog.settings.token_limit)))
    rows = catalog.states(batch, "path AS document, longest", "chunks > 0")
    longest = max((row["longest"] for row in rows), default=0)
    return Check(
        longest <= limit,
        f"The longest chunk has {longest:,} tokens, and the limit is {limit:,}.",
        {"longest": longest, "limit": limit},
        [row for row in rows if row["longest"] > limit],
    )


def chunk_review(catalog: BatchCatalog, batch: str) -> Check:
    """Warns while generated or doubtful chunks, or the vision model's failed readings, wait for a reviewer."""
    waiting = catalog.findings(batch)
    description = f"{len(waiting):,} items wait for `groundkit review`."
    return Check(not waiting, description, {"waiting": len(waiting)}, waiting, is_grave=False)


def lockstep(catalog: BatchCatalog, batch: str) -> Check:
    """Blocks unless the index holds exactly the chunks of each document's served version, each with a vector."""
    compared = catalog.indexed(batch)
    differing = [
        {"document": path, "missing": len(wanted - found), "surplus": len(found - wanted)}
        for path, wanted, found in compared
        if wanted != found
    ]
    return Check(
        not differing,
        f"The index differs from the manifest in {len(differing):,} of {len(compared):,} documents."
        + " Run `groundkit verify --repair`." * bool(differing),
        {"chunks_compared": sum(len(wanted) for _, wanted, _ in compared), "documents_differing": len(differing)},
        differing,
    )


def freshness(collection: str | Path | None) -> Check:
    """Fails when a change has waited, or a source has gone unlisted, for more than `freshness_hours`."""
    (folder := Folder(collection)).require()
    settings, now = folder.settings({}), utc_now()
    with Manifest(folder).transaction() as manifest:
        lags = dict(manifest.rows("SELECT source, freshness_lag_seconds FROM source_health WHERE format IS NULL"))
        listed = dict(manifest.rows("SELECT source, listed FROM listings"))
    hours = {
        source: (lags.get(source, 0) / _HOUR_S, (now - listed[source]).total_seconds() / _HOUR_S)
        for source in settings.sources
        if source in listed
    }
    late = [{"source": source, "reason": "it has never been listed"} for source in settings.sources - hours.keys()]
    late += [
        {"source": source, "reason": f"a change has waited {waited:.1f} h; it was last listed {unlisted:.1f} h ago"}
        for source, (waited, unlisted) in hours.items()
        if max(waited, unlisted) > settings.freshness_hours
    ]
    return Check(
        not late,
        f"{len(late):,} of {len(settings.sources):,} sources are more than {settings.freshness_hours:g} h behind.",
        {"hours_behind": round(max(map(max, hours.values()), default=0.0), 3)},
        late,
    )


def evaluation_floor(collection: str | Path | None) -> Check | None:
    """Fails when the last evaluation's recall at 10 is under `min_recall`. It is skipped until there has been one."""
    (folder := Folder(collection)).require()
    with Manifest(folder).transaction() as manifest:
        last = manifest.rows(
            """SELECT finished, result FROM evaluations WHERE (result ->> 'mode') = 'hybrid' AND (result ->> 'k') = ?
               ORDER BY finished DESC LIMIT 1""",
            str(_DEPTH),
        )
        # The questions themselves may quote a document, so they stay in the collection.
        missed = manifest.records("SELECT path AS document, lost_at, id AS item FROM misses ORDER BY ALL")
    if not last:
        return None
    scores, floor = msgspec.json.decode(last[0][1]), folder.settings({}).min_recall
    return Check(
        scores["recall"] >= floor,
        f"Recall at {_DEPTH} was {scores['recall']:.3f} on {last[0][0]:%Y-%m-%d}, and the floor is {floor:g}.",
        {"recall": round(scores["recall"], 4), "mrr": round(scores["mrr"], 4)},
        missed,
    )
