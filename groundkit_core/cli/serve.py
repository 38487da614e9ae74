"""`groundkit serve` and `groundkit mcp`."""

import contextlib
import signal
from pathlib import Path

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note


@click.command()
@options.collection
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name by which clients reach the server.")
def serve(collection: Path | None, host: str, port: int, names: tuple[str, ...]) -> None:
    """Serve the inspector and the HTTP API. The API has search, documents, status, syncs and uploads.

    GROUNDKIT_TOKEN sets a token with full access, and `tokens` in groundkit.toml sets limited ones. Once there is a
    token, every request needs one.
    """
    from groundkit_core.service import http_server

    def announce(port: int, is_open: bool) -> None:
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        note(f"Serving at {url} (open it in a browser; the API is described at {url}/docs). Ctrl-C stops it.")
        if is_open:
            note("No token is set, so every program on this machine may read and write.")

    with contextlib.suppress(KeyboardInterrupt):
        http_server.serve(collection, host, port, names, announce)


@click.command()
@options.collection
@click.option("--label", "labels", multiple=True, help="Serve only the documents with this access label.")
def mcp(collection: Path | None, labels: tuple[str, ...]) -> None:
    """Serve the collection to an MCP client. It speaks over standard input and output, and only reads."""
    from groundkit_core.service.access import Access
    from groundkit_core.service.mcp_server import create_server
    from groundkit_core.service.reader import Reader

    # There is nothing to save, and an exception would wait for the thread that reads standard input.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    create_server(Reader(collection), Access(labels=labels or None)).run()
