"""`groundkit dev`. Dagster runs as another program, so the core never imports it."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note
from groundkit_core.errors import SettingsError, extra

if TYPE_CHECKING:
    from groundkit_core.indexer import Indexer

_ON_POSTGRES = "\nstorage:\n  postgres:\n    postgres_url:\n      env: DAGSTER_POSTGRES_URL\n"


@click.command()
@click.argument("paths", metavar="[SOURCE]...", nargs=-1)
@options.collection
@options.patterns
@options.all_settings
@click.option("-p", "--port", default=3000, show_default=True, help="The UI's port on 127.0.0.1.")
def dev(
    paths: tuple[str, ...],
    collection: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    port: int,
    **flags: Any,
) -> None:
    """Open Dagster's UI, with a sensor on the sources. It keeps the collection equal to them.

    Without SOURCE or -c, it serves every collection of the settings file.
    """
    from groundkit_core.indexer import Indexer
    from groundkit_core.settings import declared_collections

    settings = options.settings_from(flags)
    indexer = Indexer(collection, **settings)
    if indexer.settings.postgres_url:
        _require("postgres")
    if indexer.settings.broker_url:
        _require("celery")
    indexer.add_sources(paths, **options.source_patterns(paths, include, exclude))
    # As variables, flags outrank the settings file in every run, as they do here.
    variables = {f"GROUNDKIT_{key.upper()}": str(value) for key, value in settings.items()}
    declared, named = declared_collections(), paths or collection or os.environ.get("GROUNDKIT_COLLECTION")
    if named or not declared:
        variables["GROUNDKIT_COLLECTION"] = str(indexer.collection)
        note(f"Watching {', '.join(str(source.path) for source in indexer.remember_settings().sources.values())}")
    else:
        note(f"Serving the collections of the settings file: {', '.join(declared)}")
    write_instance(home := _home(indexer.collection), indexer.settings.postgres_url is not None)
    note(f"Dagster's UI is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    arguments = f"-m dagster dev -m groundkit_dagster.definitions -h 127.0.0.1 -p {port} --log-level warning"
    # A script's background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.execve(sys.executable, [sys.executable, *arguments.split()], _environment(indexer, home) | variables)


def erase_history(indexer: "Indexer") -> tuple[str, ...]:
    """After `forget`, have the instance that `dev` uses delete its runs of those documents. Returns any fault."""
    if not ((home := _home(indexer.collection)) / "dagster.yaml").exists():
        return ()
    environment = _environment(indexer, home) | {"GROUNDKIT_COLLECTION": str(indexer.collection)}
    done = subprocess.run([sys.executable, "-m", "groundkit_dagster.erasure"], env=environment, capture_output=True)
    fault = f"Dagster's runs in {home} may still show their text, until its `erasure_sensor` next ticks"
    return (fault,) if done.returncode else ()


def _require(name: str) -> None:
    """Dagster would start without the extra, and show a stack trace."""
    from importlib.metadata import distribution

    with extra(name):
        distribution(f"dagster-{name}")


def _home(collection: Path) -> Path:
    """Within the collection, or beside the first of those that the settings file declares, which share one."""
    from groundkit_core.collection.folder import DEFAULT_COLLECTION
    from groundkit_core.settings import declared_collections

    declared = list(declared_collections().values())
    is_shared = declared and collection in (*declared, Path(DEFAULT_COLLECTION).resolve())
    usual = declared[0].with_name(".groundkit.dagster") if is_shared else collection / "dagster"
    return Path(os.environ.get("DAGSTER_HOME") or usual).resolve()


def write_instance(home: Path, is_on_postgres: bool) -> None:
    """A `dagster.yaml` that the user has written or edited stays as it is."""
    file, usual = home / "dagster.yaml", Path(__file__).with_name("dagster.yaml").read_text()
    if not file.exists() or file.read_text() in (usual, usual + _ON_POSTGRES):
        if not home.exists():
            home.mkdir(parents=True)
            (home / ".gitignore").write_text("*\n")
        file.write_text(usual + _ON_POSTGRES * is_on_postgres)
    elif is_on_postgres and "postgres" not in file.read_text():
        raise SettingsError(f"`postgres_url` is set, but {file} does not use it. Add this to the file:{_ON_POSTGRES}")


def _environment(indexer: "Indexer", home: Path) -> dict[str, str]:
    return {
        **os.environ,
        **indexer.settings.dagster_variables,
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
    }
