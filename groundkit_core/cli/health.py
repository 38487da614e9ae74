"""What `groundkit metrics` shows without a view: each source's health, the last runs and the open alarms."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from groundkit_core.cli.alarms import say_alarms
from groundkit_core.cli.output import say, table
from groundkit_core.metrics.views import Metrics, Row
from groundkit_core.phrasing import counted, dollars, duration, moment, percent

_GRADES = ("excellent", "good", "fair", "poor", "unspecified")
_RATES = ("docling.escalation_rate", "held_rate", "quarantine_rate", "text_coverage", "duplicate_rate")


def show(metrics: Metrics, sources: Sequence[str], runs: int) -> None:
    grades: dict[str, Counter[str]] = defaultdict(Counter)
    for row in metrics.rows("confidence_distribution", sources):
        grades[row["source"]][row["grade"]] += row["pages"]
    backlog = Counter[str]()
    for row in metrics.rows("review_backlog", sources):
        backlog[row["source"]] += row["items"]
    for row in metrics.rows("source_health", sources):
        if row["format"] is None:
            _show_source(row, grades[row["source"]], backlog[row["source"]])
    _show_runs(metrics.rows("run_costs", runs=runs))
    _show_stages(metrics.rows("stage_times", runs=runs))
    say_alarms(metrics.alarms(sources=sources))


def _show_source(health: Row, pages: Counter[str], backlog: int) -> None:
    say(
        f"{health['source']}: {health['searchable']:,} of {counted(health['documents'], 'document')} searchable",
        bold=True,
    )
    figures = {
        "pages by confidence": ", ".join(f"{pages[grade]:,} {grade}" for grade in _GRADES if pages[grade]) or "none",
        **{rate: percent(health[rate]) for rate in _RATES},
        "chunks": f"{health['chunks']:,}, of {health['tokens'] / (health['chunks'] or 1):.0f} tokens on average",
        "embedding.truncation_count": f"{health['embedding.truncation_count']:,}",
        "freshness lag": duration(lag) if (lag := health["freshness_lag_seconds"]) else "none",
        "last listed": moment(health["listed"]),
        "review backlog": f"{backlog:,}",
    }
    for label, figure in figures.items():
        say(f"  {label:<28}{figure}")
    say()


def _show_runs(runs: Sequence[Row]) -> None:
    columns = {
        "run (UTC)": [run["started"] for run in runs],
        "operation": [run["operation"] for run in runs],
        "outcome": [run["outcome"] for run in runs],
        "took": [run["seconds"] and duration(run["seconds"]) for run in runs],
        "parsed": [run["parsed"] for run in runs],
        "tokens paid": [run["tokens_embedded"] for run in runs],
        "tokens saved": [run["tokens_skipped"] + run["tokens_reused"] for run in runs],
        "vision": [run["vision_calls"] for run in runs],
        "cost": [dollars(run["dollars"]) for run in runs],
    }
    table(list(columns), zip(*columns.values(), strict=True))


def _show_stages(times: Sequence[Row]) -> None:
    seconds: dict[str, float] = defaultdict(float)
    for row in times:
        seconds[row["stage"]] += row["seconds"]
    if parts := [f"{stage} {duration(seconds[stage])}" for stage in sorted(seconds, key=lambda each: -seconds[each])]:
        say(f"Work in these runs, summed over workers: {', '.join(parts)}")
