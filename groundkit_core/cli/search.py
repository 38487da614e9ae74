"""`groundkit search`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say

if TYPE_CHECKING:
    from groundkit_core.retrieval.passage import Hit
    from groundkit_core.retrieval.search import Mode

_COPIES_NAMED = 3
_WIDTH = 100

mode_option = click.option(
    "--mode", type=click.Choice(["hybrid", "dense", "keyword"]), default="hybrid", show_default=True
)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1)
@options.collection
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="How many results.")
@mode_option
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this source.")
@click.option("--path", "paths", multiple=True, metavar="PATTERN", help="Only matching paths, such as 'hr/*.pdf'.")
@click.option("--since", metavar="DATE", help="Only documents dated from 2025, 2025-11 or 2025-11-03.")
@click.option("--until", metavar="DATE", help="Only documents dated up to then.")
@click.option("--meta", multiple=True, metavar="KEY=VALUE", help="Only documents with this metadata.")
@click.option("--label", "labels", multiple=True, help="Only documents with this access label.")
@click.option("--neighbours", "--neighbors", default=0, metavar="N", help="Add N chunks before and after each result.")
@click.option(
    "--queries",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="JSON Lines with a `question` each. Writes a JSON list for each line.",
)
@options.as_json
def search(
    words: tuple[str, ...],
    collection: Path | None,
    k: int,
    mode: "Mode",
    meta: tuple[str, ...],
    labels: tuple[str, ...],
    neighbours: int,
    queries: Path | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Find the passages that best answer QUERY."""
    from groundkit_core.evaluation.questions import read_questions
    from groundkit_core.retrieval.filters import Filters
    from groundkit_core.retrieval.search import Searcher

    if bool(words) == bool(queries):
        raise click.UsageError("Give either a QUERY or --queries FILE.")
    filters = Filters(metadata=options.pairs(meta, "--meta"), labels=labels or None, **limits)
    searcher = Searcher(collection)
    texts = [question.question for question in read_questions(queries)] if queries else [" ".join(words)]
    results = (searcher.search(text, k, mode, filters, neighbours) for text in texts)
    if as_json or queries:
        json_lines(results)
    else:
        _show(next(results))


def _show(hits: Sequence["Hit"]) -> None:
    if not hits:
        note("Nothing found.")
    for rank, hit in enumerate(hits, 1):
        say(f"{rank}. {hit.citation}", bold=True)
        for passage in (*hit.before, hit, *hit.after):
            for line in passage.text.splitlines():
                say(textwrap.fill(line, _WIDTH, initial_indent="   ", subsequent_indent="   "), dim=passage is not hit)
        if others := list(dict.fromkeys(copy.source for copy in hit.copies)):
            more = f" and {len(others) - _COPIES_NAMED:,} more" if len(others) > _COPIES_NAMED else ""
            say(f"   Also in {', '.join(others[:_COPIES_NAMED])}{more}", dim=True)
        say()
