"""The figures of the overview, for the inspector's first page and for `groundkit report`."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.metrics.alarms import Alarm
from groundkit_core.metrics.views import Metrics, Row

RUNS_IN_A_TREND = 30
_RUNS_LISTED = 8
_MOST_BARS = 16
_SIZE_STEP = 32
"""That of the `chunk_sizes` view."""

_TRENDS = """
    WITH counted AS (
        SELECT run, source, coalesce(sum(value) FILTER (name IN ('parsed', 'failed')), 0)::BIGINT AS tried,
            coalesce(sum(value) FILTER (name = 'failed'), 0) / nullif(tried, 0) AS failed,
            coalesce(sum(value) FILTER (name = 'pages_escalated'), 0) / nullif(sum(value) FILTER (name = 'pages'), 0)
                AS escalated
        FROM metrics GROUP BY run, source HAVING tried > 0
    ), scored AS (
        SELECT parses.run, source, avg(score) AS score
        FROM parses JOIN (SELECT DISTINCT source, parse_key FROM changes) ON key = parse_key GROUP BY ALL
    )
    SELECT source, started, tried, failed, escalated, score
    FROM counted JOIN runs ON id = run LEFT JOIN scored USING (run, source)
    QUALIFY row_number() OVER (PARTITION BY source ORDER BY started DESC) <= ? ORDER BY started
"""


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    health: Row
    formats: list[Row]
    statuses: Counter[str]
    trend: list[Row]
    """A row for each of the last runs that parsed any of it, oldest first."""
    waiting: int
    is_alarmed: bool


@dataclass(frozen=True, slots=True)
class Overview:
    taken: datetime
    model: str | None
    alarms: list[Alarm]
    sources: list[Source]
    """Those with an alarm first, then the largest."""
    statuses: Counter[str]
    waiting: int
    scores: list[tuple[float, int]]
    """Pages, from each tenth of the scale."""
    sizes: list[tuple[int, int]]
    """Chunks, from each number of tokens."""
    runs: list[Row]
    totals: Row


def survey(folder: Folder) -> Overview:
    """Each query is a transaction of its own, so that a run gets its turn between them."""
    metrics, manifest = Metrics(folder.path), Manifest(folder)

    def ask(sql: str, *parameters: object) -> list[Row]:
        with manifest.transaction() as transaction:
            return transaction.records(sql, *parameters)

    with manifest.transaction() as transaction:
        binding = stored_binding(transaction)
    alarms = metrics.alarms()
    counts = _by_source(ask("SELECT source, status, count(*) AS documents FROM document_status GROUP BY ALL"))
    trends, backlog = _by_source(ask(_TRENDS, RUNS_IN_A_TREND)), _by_source(ask("FROM review_backlog"))
    sources = [
        Source(
            name,
            health,
            formats,
            Counter({row["status"]: row["documents"] for row in counts[name]}),
            trends[name],
            sum(row["items"] for row in backlog[name]),
            any(alarm.source == name for alarm in alarms),
        )
        for name, (health, *formats) in _by_source(metrics.rows("source_health")).items()
    ]
    (totals,) = ask(
        """SELECT coalesce(sum(dollars), 0) AS dollars, coalesce(sum(tokens_embedded), 0) AS tokens_embedded
           FROM run_costs"""
    )
    pages = {
        row["score_from"]: row["pages"]
        for row in ask("SELECT score_from, sum(pages) AS pages FROM confidence_distribution GROUP BY ALL")
    }
    return Overview(
        taken=utc_now(),
        model=binding.model if binding else None,
        alarms=alarms,
        sources=sorted(sources, key=lambda source: (not source.is_alarmed, -source.health["documents"])),
        statuses=sum((source.statuses for source in sources), Counter()),
        waiting=sum(row["items"] for rows in backlog.values() for row in rows),
        scores=[(tenth / 10, pages.get(tenth / 10, 0)) for tenth in range(10)],
        sizes=_binned(ask("SELECT tokens_from, sum(chunks) AS chunks FROM chunk_sizes GROUP BY ALL")),
        runs=metrics.rows("run_costs", runs=_RUNS_LISTED),
        totals=totals,
    )


def _by_source(rows: list[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["source"]].append(row)
    return grouped


def _binned(rows: list[Row]) -> list[tuple[int, int]]:
    longest = max((row["tokens_from"] for row in rows), default=0)
    step = _SIZE_STEP * (longest // (_SIZE_STEP * _MOST_BARS) + 1)
    bins = dict.fromkeys(range(0, longest + 1, step), 0)
    for row in rows:
        bins[row["tokens_from"] // step * step] += row["chunks"]
    return list(bins.items())
