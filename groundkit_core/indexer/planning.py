"""What a sync would do and cost. It parses and chunks for real, and keeps that, but serves and pays for nothing."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from groundkit_core.collection import amendments, claims, documents, publication, quarantine
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.documents import Work
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.indexer.advancing import flow
from groundkit_core.indexer.discovery import Discovery
from groundkit_core.indexer.recording import BySource, record
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.spending import token_price, vision_price
from groundkit_core.indexer.stages import Stage
from groundkit_core.indexer.summary import Counts, count_documents

_TOKENS_A_SECOND = {"local": 4500, "openai": 1000}
"""For each core, or each request in flight, until the collection has figures of its own. Sixteen requests then stay
within OpenAI's lowest rate limit of a million tokens a minute."""
_SECONDS_A_CALL = 10
_CHUNKS_INDEXED_A_SECOND = 4000
_START_S = 3
_WORKS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Step:
    """What would happen to one document."""

    source_name: str
    source: str
    change: str
    """`added`, `changed`, `removed`, `redone` for new settings or decisions, or `resumed` from an earlier run."""
    status: str | None
    reason: str | None
    escalated_pages: int
    """Those that the first tier could not settle."""


@dataclass(frozen=True, slots=True)
class Plan(Counts):
    """The counts are as the sync would report them, apart from the text that vision adds."""

    parsed: int
    """By this plan, which spares the sync."""
    chunks_embedded: int
    tokens_embedded: int
    escalated_pages: int
    vision_calls: int
    dollars: float | None
    """None if a model's price is not known."""
    expected_seconds: float
    limits: tuple[str, ...]
    """What would stop the sync short of all this."""
    steps: tuple[Step, ...]


def plan(run: Run, sources: list[str], confirm_deletes: bool) -> Plan:
    _, listed = Discovery(run, confirm_deletes).survey(sources)
    with supposing(run, listed) as manifest:
        works = documents.waiting(manifest, sources)
    flow(run, works, Stage.PARSE | Stage.CHUNK)
    with supposing(run, listed) as manifest:
        works, since = documents.waiting(manifest, sources), publication.revision(manifest)
        doubts = amendments.open_doubts(manifest, run.settings, sources)
        manifest.rows(f"UPDATE chunkings SET embedded = true WHERE key IN {AMONG}", [w.chunk_key for w in works])
        publication.publish(manifest)
        counts, steps = count_documents(manifest, sources, since), _steps(manifest, run, sources, since)
        (indexed,) = manifest.column(
            "SELECT coalesce(sum(chunks), 0) FROM published JOIN chunkings ON key = chunk_key WHERE revision > ?", since
        )
    chunks, tokens = _unembedded(run, works)
    calls, price = 0, token_price(run.settings)
    dollars = tokens * (price or 0) if price is not None or not tokens else None
    if doubts:
        from groundkit_core.indexer.seeing import USUAL_TOKENS, Seeing

        calls, call_price = Seeing(run, doubts).calls_needed(), vision_price(run.settings, *USUAL_TOKENS)
        dollars = None if dollars is None or (calls and call_price is None) else dollars + calls * (call_price or 0)
    with run.manifest.transaction() as manifest:
        seconds = _seconds(run, manifest, tokens, calls) + (_START_S + indexed / _CHUNKS_INDEXED_A_SECOND) * bool(steps)
        limits = tuple(_limits(run, manifest, dollars or 0, calls))
    return Plan(
        **counts,
        parsed=round(run.total("parsed")),
        chunks_embedded=chunks,
        tokens_embedded=tokens,
        escalated_pages=sum(step.escalated_pages for step in steps),
        vision_calls=calls,
        dollars=dollars and round(dollars, 6),
        expected_seconds=round(seconds, 1),
        limits=(*limits, *dict.fromkeys(run.faults)),
        steps=steps,
    )


@contextlib.contextmanager
def supposing(run: Run, listed: BySource) -> Iterator[Transaction]:
    """The manifest as it would be if the run had recorded this listing. Nothing done to it lasts."""
    with run.manifest.transaction() as manifest, manifest.trial():
        record(run, manifest, {name: documents.of_source(manifest, name) for name in listed}, listed)
        quarantine.release_supplied(manifest, run.keys.state_of)
        yield manifest


def _steps(manifest: Transaction, run: Run, sources: list[str], since: int) -> tuple[Step, ...]:
    rows = manifest.rows(
        f"""SELECT source, path,
                CASE WHEN change IN ('added', 'changed', 'removed') THEN change
                    WHEN change IS NULL THEN 'resumed' ELSE 'redone' END,
                status, s.reason, coalesce(escalated_pages, 0)
            FROM (SELECT source, path, change FROM changes WHERE run = ?)
            FULL JOIN (SELECT source, path FROM published WHERE revision > ?) USING (source, path)
            LEFT JOIN document_status s USING (source, path) LEFT JOIN document_state USING (source, path)
            WHERE source IN {AMONG} ORDER BY source, path""",
        run.id,
        since,
        sources,
    )
    return tuple(Step(*row) for row in rows)


def _unembedded(run: Run, works: list[Work]) -> tuple[int, int]:
    """The chunks and tokens that have no vector and are in no job, equal texts counted once."""
    located = [(work.chunk_key, work.chunks_file) for work in works if work.chunks_file]
    tokens: dict[str, int] = {}
    for start in range(0, len(located), _WORKS_AT_ONCE):
        frame = run.files.read(located[start : start + _WORKS_AT_ONCE], ("key", "vector_key", "tokens"))
        wanted = dict(frame.drop("key").iter_rows())
        with run.manifest.transaction() as manifest:
            paid = {
                *claims.vector_files(manifest, wanted),
                *claims.awaited(manifest),
            }
        tokens |= {key: count for key, count in wanted.items() if key not in paid}
    return len(tokens), sum(tokens.values())


def _seconds(run: Run, manifest: Transaction, tokens: int, calls: int) -> float:
    past = Counter(
        dict(
            manifest.rows(
                """SELECT name, sum(value) FROM metrics
                   WHERE run IN (SELECT id FROM runs ORDER BY started DESC LIMIT 1000) GROUP BY ALL"""
            )
        )
    )
    binding, model = stored_binding(manifest), run.keys.model
    is_known = binding is not None and binding.model == model.identity and past["embed_seconds"] > _START_S
    rate = past["tokens_embedded"] / past["embed_seconds"] if is_known else _TOKENS_A_SECOND[model.provider]
    a_call = past["vision_seconds"] / past["vision_calls"] if past["vision_calls"] else _SECONDS_A_CALL
    embedding = tokens / rate / run.embedder.concurrency if tokens else 0
    return float(embedding + calls * a_call / run.settings.vision_concurrency)


def _limits(run: Run, manifest: Transaction, dollars: float, calls: int) -> Iterator[str]:
    settings, binding = run.settings, stored_binding(manifest)
    if binding and binding.model != run.keys.model.identity:
        yield f"the collection is bound to {binding.model}, so this takes `groundkit migrate`"
    if calls > settings.vision_calls:
        yield f"`vision_calls` allows {settings.vision_calls:,} calls in one run"
    if settings.run_budget is not None and dollars > settings.run_budget:
        yield f"`run_budget` allows ${settings.run_budget:g} in one run"
    if settings.day_budget is not None and dollars > (
        left := settings.day_budget - claims.committed(manifest, run.id)[1]
    ):
        yield f"`day_budget` has ${max(left, 0):.4g} left today"
