"""`groundkit dev`. Dagster runs as another program, so the core never imports it."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note


@click.command()
@click.argument("paths", metavar="[SOURCE]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.collection
@options.patterns
@options.all_settings
@click.option("-p", "--port", default=3000, show_default=True, help="The UI's port on 127.0.0.1.")
def dev(
    paths: tuple[Path, ...],
    collection: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    port: int,
    **flags: Any,
) -> None:
    """Open Dagster's UI, with a sensor that keeps the collection equal to its sources."""
    from groundkit_core.indexer import Indexer

    settings = options.settings_from(flags)
    indexer = Indexer(collection, **settings)
    indexer.add_sources(paths, **options.source_patterns(paths, include, exclude))
    sources = indexer.remember_settings().sources

    home = Path(os.environ.get("DAGSTER_HOME") or indexer.collection / "dagster").resolve()
    home.mkdir(parents=True, exist_ok=True)
    if not (home / "dagster.yaml").exists():
        shutil.copyfile(Path(__file__).with_name("dagster.yaml"), home / "dagster.yaml")
    environment = os.environ | {
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "GROUNDKIT_COLLECTION": str(indexer.collection),
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
    }
    # As variables, flags outrank the settings file in every run, as they do here.
    environment |= {f"GROUNDKIT_{key.upper()}": str(value) for key, value in settings.items()}
    note(f"Watching {', '.join(str(source.path) for source in sources.values())}")
    note(f"Dagster's UI is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    arguments = f"-m dagster dev -m groundkit_dagster.definitions -h 127.0.0.1 -p {port} --log-level warning"
    os.execve(sys.executable, [sys.executable, *arguments.split()], environment)
