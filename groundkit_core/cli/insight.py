"""`groundkit metrics` and `explain`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundkit_core.cli import options
from groundkit_core.cli.alarms import say_alarms
from groundkit_core.cli.output import dollars, duration, json_lines, note, say, table
from groundkit_core.phrasing import counted

if TYPE_CHECKING:
    from groundkit_core.metrics.stories import Story
    from groundkit_core.metrics.views import Metrics, Row
    from groundkit_core.retrieval.passage import Passage

_LISTED = 10
_GRADES = ("excellent", "good", "fair", "poor", "unspecified")


@click.command()
@click.argument("view", required=False)
@options.collection
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this source.")
@click.option("--runs", type=click.IntRange(1), default=_LISTED, show_default=True, help="How many of the last runs.")
@click.option("--sql", metavar="QUERY", help="Run a SELECT on the manifest instead.")
@options.as_json
def metrics(
    view: str | None, collection: Path | None, sources: tuple[str, ...], runs: int, sql: str | None, as_json: bool
) -> None:
    """Show each source's health and what the last runs cost, or one VIEW in full.

    \b
    The views: source_health, confidence_distribution, chunk_sizes, review_backlog,
    run_costs, run_metrics, stage_times, arrivals, alarms.
    """
    from groundkit_core.metrics.views import VIEWS, Metrics

    if sql and (view or sources):
        raise click.UsageError("--sql takes no VIEW or --source; put them in the query.")
    reader = Metrics(collection)
    if sql or view:
        rows = reader.query(sql) if sql else reader.rows(str(view), sources, runs)
        json_lines(rows) if as_json else _table(rows)
    elif as_json:
        json_lines([{name: reader.rows(name, sources, runs) for name in VIEWS}])
    else:
        _overview(reader, sources, runs)


def _overview(reader: "Metrics", sources: Sequence[str], runs: int) -> None:
    grades: dict[str, Counter[str]] = defaultdict(Counter)
    for each in reader.rows("confidence_distribution", sources):
        grades[each["source"]][each["grade"]] += each["pages"]
    backlog = Counter[str]()
    for each in reader.rows("review_backlog", sources):
        backlog[each["source"]] += each["items"]
    for row in (row for row in reader.rows("source_health", sources) if row["format"] is None):
        name, pages = row["source"], grades[row["source"]]
        say(f"{name}: {row['searchable']:,} of {counted(row['documents'], 'document')} searchable", bold=True)
        figures = {
            "pages by confidence": ", ".join(f"{pages[grade]:,} {grade}" for grade in _GRADES if pages[grade])
            or "none",
            **{
                rate: _share(row[rate])
                for rate in (
                    "docling.escalation_rate",
                    "held_rate",
                    "quarantine_rate",
                    "text_coverage",
                    "duplicate_rate",
                )
            },
            "chunks": f"{row['chunks']:,}, of {row['tokens'] / (row['chunks'] or 1):.0f} tokens on average",
            "embedding.truncation_count": f"{row['embedding.truncation_count']:,}",
            "freshness lag": duration(row["freshness_lag_seconds"]) if row["freshness_lag_seconds"] else "none",
            "last listed": _cell(row["listed"]) + " UTC",
            "review backlog": f"{backlog[name]:,}",
        }
        for label, figure in figures.items():
            say(f"  {label:<28}{figure}")
        say()
    table(
        ["run (UTC)", "operation", "outcome", "took", "parsed", "tokens paid", "tokens saved", "vision", "cost"],
        (
            [
                *(_cell(r["started"]), r["operation"], r["outcome"], r["seconds"] and duration(r["seconds"])),
                *map(
                    _cell,
                    (r["parsed"], r["tokens_embedded"], r["tokens_skipped"] + r["tokens_reused"], r["vision_calls"]),
                ),
                dollars(r["dollars"]),
            ]
            for r in reader.rows("run_costs", runs=runs)
        ),
    )
    seconds: dict[str, float] = defaultdict(float)
    for each in reader.rows("stage_times", runs=runs):
        seconds[each["stage"]] += each["seconds"]
    if times := [f"{stage} {duration(seconds[stage])}" for stage in sorted(seconds, key=lambda s: -seconds[s])]:
        say(f"Work in these runs, summed over workers: {', '.join(times)}")
    say_alarms(reader.alarms(sources=sources))


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _table(rows: Sequence["Row"]) -> None:
    if rows:
        table(list(rows[0]), ([_cell(value) for value in row.values()] for row in rows))
    else:
        note("There are no rows.")


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() or abs(value) > 1000 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


@click.command()
@click.argument("name", metavar="PATH|CHUNK_ID")
@options.collection
@click.option("--all", "list_all", is_flag=True, help=f"List every page and chunk, not {_LISTED}.")
@options.as_json
def explain(name: str, collection: Path | None, list_all: bool, as_json: bool) -> None:
    """Tell a document's story: its versions, scores, verdict, vision calls, reviews and chunks.

    PATH is as `groundkit documents` shows it, or the file itself. CHUNK_ID is from `groundkit search --json`.
    """
    import msgspec

    from groundkit_core.metrics.stories import Stories
    from groundkit_core.retrieval.catalog import Catalog
    from groundkit_core.retrieval.search import Searcher

    chunk = Searcher(collection).chunk(name) if re.fullmatch("[0-9a-f]{32}", name) else None
    story = Stories(collection).tell(
        *((chunk.source_name, chunk.source) if chunk else Catalog(collection).identify(name))
    )
    if as_json:
        json_lines([msgspec.to_builtins(story) | {"chunk": chunk}])
        return
    if chunk:
        _tell_chunk(chunk)
    _tell(story, chunk.pages if chunk else (), None if list_all else _LISTED)


def _tell_chunk(chunk: "Passage") -> None:
    say(f"Chunk {chunk.ordinal + 1} of {chunk.citation}", bold=True)
    facts = [
        counted(chunk.tokens, "token"),
        ", ".join(chunk.kinds),
        f"read by {chunk.tier}",
        f"confidence {_cell(chunk.confidence) or 'not scored'}",
    ]
    say("; ".join(facts + ["written by a vision model"] * chunk.generated), dim=True)
    say(f"{chunk.header}\n{chunk.text}")
    for box in chunk.boxes[:_LISTED]:
        say(f"page {box.page}, from ({box.left:g}, {box.top:g}) to ({box.right:g}, {box.bottom:g})", dim=True)
    say()


def _tell(story: "Story", wanted: Sequence[int], most: int | None) -> None:
    record = story.record
    say(f"{story.source_name}:{story.source} is {record.status if record else 'gone'}", bold=True)
    if record:
        facts = {
            "reason": record.reason,
            "title": record.title,
            "date": record.date,
            "format": record.format and f"{record.format}, {record.size:,} bytes",
            "parser": story.parser
            and story.parser + (f", in {story.parse_seconds:.2f} s" if story.parse_seconds else ""),
            "score": record.score is not None
            and f"{record.score:.2f} ({record.grade}); pages under {story.hold_below:g} are held",
            "notes": "; ".join(record.notes),
            "copies": ", ".join(story.copies),
        }
        for label, fact in facts.items():
            if fact:
                say(f"  {label:<8}{fact}")
    _section(
        "Versions",
        ["seen (UTC)", "content", "why"],
        [[_cell(v.seen), (v.digest or "")[:12], v.explanation] for v in story.versions],
        None,
    )
    say(story.since_then)
    pages = sorted(story.pages, key=lambda page: (page.number not in wanted, 1 if page.score is None else page.score))
    scores = ("score", "parse_score", "layout_score", "table_score", "ocr_score")
    _section(
        "Pages as parsed, worst first",
        ["page", "tier", "score", "parse", "layout", "table", "OCR", "gate", ""],
        [
            [
                p.number,
                p.tier,
                *("-" if (s := getattr(p, name)) is None else f"{s:.2f}" for name in scores),
                "held" if p.held else "passed",
                ", ".join(p.flags),
            ]
            for p in pages
        ],
        most,
    )
    _section(
        "Vision",
        ["what", "page", "model", "tokens", "outcome"],
        [[c.kind, c.page, c.model, c.tokens, c.outcome] for c in story.vision],
        most,
    )
    reviews = [
        [r.item, r.kind, r.page, r.cause, r.action or "waiting", r.reviewer, _cell(r.decided)] for r in story.reviews
    ]
    _section("Reviews", ["id", "what", "page", "cause", "decision", "by", "UTC"], reviews, most)
    chunks = [
        [c.id, ",".join(map(str, c.pages)), c.tokens, c.tier, " ".join(c.text.split())[:50]] for c in story.chunks
    ]
    _section("Chunks being served", ["id", "pages", "tokens", "tier", "start"], chunks, most)


def _section(title: str, heading: Sequence[str], rows: Sequence[Sequence[object]], most: int | None) -> None:
    if rows:
        say()
        say(f"{title}: {len(rows):,}" + " (--all lists them)" * (len(rows) > (most or len(rows))), bold=True)
        table(heading, rows[:most])
