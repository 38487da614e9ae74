"""`groundkit metrics` and `explain`."""

import re
from pathlib import Path

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, table

_LISTED = 10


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
    """Show each source's health and the last runs' costs.

    \b
    VIEW gives one of these in full: source_health, confidence_distribution, chunk_sizes,
    review_backlog, run_costs, run_metrics, stage_times, arrivals, alarms.
    """
    from groundkit_core.cli import health
    from groundkit_core.metrics.views import VIEWS, Metrics

    if sql and (view or sources):
        raise click.UsageError("--sql takes no VIEW or --source; put them in the query.")
    reader = Metrics(collection)
    if sql or view:
        rows = reader.query(sql) if sql else reader.rows(str(view), sources, runs)
        if as_json:
            json_lines(rows)
        elif rows:
            table(list(rows[0]), (list(row.values()) for row in rows))
        else:
            note("There are no rows.")
    elif as_json:
        json_lines([{name: reader.rows(name, sources, runs) for name in VIEWS}])
    else:
        health.show(reader, sources, runs)


@click.command()
@click.argument("name", metavar="PATH|CHUNK_ID")
@options.collection
@click.option("--all", "list_all", is_flag=True, help=f"List every page and chunk, not {_LISTED}.")
@options.as_json
def explain(name: str, collection: Path | None, list_all: bool, as_json: bool) -> None:
    """Tell what became of a document or a chunk, and why.

    It shows the versions, scores, verdict, vision calls, reviews and chunks.

    PATH is as `groundkit documents` shows it, or the file itself. CHUNK_ID is from `groundkit search --json`.
    """
    import msgspec

    from groundkit_core.cli.story import tell, tell_chunk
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
        tell_chunk(chunk)
    tell(story, chunk.pages if chunk else (), None if list_all else _LISTED)
