"""The manifest's DuckDB file, which allows one process at a time: its lock, opening it, and its migrations."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

import duckdb

from groundkit_core.collection.folder import FORMAT_VERSION, Folder
from groundkit_core.errors import SetupError

_MIGRATIONS = Path(__file__).with_name("migrations")
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
_IDLE: deque[duckdb.DuckDBPyConnection] = deque(maxlen=2)
_LINGER_S, _LONGEST_HOLD_S = 0.1, 0.5


class _Held(NamedTuple):
    """The open file, and its lock."""

    connection: duckdb.DuckDBPyConnection
    resources: contextlib.ExitStack
    since: float


class Database:
    """A process has one for each collection, and its threads take turns."""

    _all: ClassVar[WeakValueDictionary[Path, "Database"]] = WeakValueDictionary()
    _making = threading.Lock()

    def __init__(self, folder: Folder) -> None:
        self._folder, self._file = folder, folder.path / "manifest.duckdb"
        self._thread = threading.local()
        self._turn = threading.RLock()
        """Ctrl-C can leave a transaction suspended, and its thread then goes on to close the run."""
        self._held: _Held | None = None
        self._timer = threading.Timer(_LINGER_S, self.release)

    @classmethod
    def of(cls, folder: Folder) -> "Database":
        with cls._making:
            return cls._all.setdefault(folder.path, cls(folder))

    @contextlib.contextmanager
    def transaction(self, linger: bool) -> Iterator[duckdb.DuckDBPyConnection]:
        """With `linger` the file stays open for a moment afterwards, in case another transaction follows.

        Opening it costs more than most transactions do, and closing it writes a checkpoint and drops DuckDB's cache.
        """
        if outer := getattr(self._thread, "connection", None):
            yield outer
            return
        with self._turn, _plain_errors():
            self._timer.cancel()
            held, self._held = self._held or self._open(), None
            with held.resources:
                try:
                    self._thread.connection = held.connection.begin()
                    yield held.connection
                finally:
                    self._thread.connection = None
                held.connection.commit()
                if linger and time.monotonic() - held.since < _LONGEST_HOLD_S:
                    self._held = held._replace(resources=held.resources.pop_all())
                    self._timer = threading.Timer(_LINGER_S, self.release)
                    self._timer.start()

    def release(self) -> None:
        with self._turn:
            self._close()

    @contextlib.contextmanager
    def sealed(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection that can change nothing, and can reach no other file."""
        with self.transaction(linger=False):
            pass  # There is a manifest now, in this release's format.
        config = _CONFIG | {"enable_external_access": False, "lock_configuration": True}
        with self._closed(), duckdb.connect(self._file, True, config) as connection:
            yield connection

    def rewrite(self) -> None:
        """Copy what is alive into a new file. DuckDB neither shrinks its file nor overwrites deleted rows."""
        copy = self._file.with_name(f".{self._file.name}.partial")
        with self._closed():
            _remove(copy)
            try:
                with _attached(self._file) as connection:
                    connection.execute(f"{_attach(copy, 'copy')}; COPY FROM DATABASE manifest TO copy; DETACH copy")
                copy.replace(self._file)
            finally:
                _remove(copy)

    @contextlib.contextmanager
    def _closed(self) -> Iterator[None]:
        with self._turn:
            self._close()
            with self._folder.lock("manifest"), _plain_errors():
                yield

    def _open(self) -> _Held:
        if not self._file.exists() and (self._folder.path / "vectors").exists():
            raise SetupError(f"{self._file} is missing. Restore it from a backup, or ingest into a new collection.")
        with contextlib.ExitStack() as resources:
            resources.enter_context(self._folder.lock("manifest"))
            _migrate(connection := resources.enter_context(_attached(self._file)))
            return _Held(connection, resources.pop_all(), time.monotonic())

    def _close(self) -> None:
        """All is committed. If the checkpoint fails, the next transaction replays the log and meets the cause."""
        self._timer.cancel()
        held, self._held = self._held, None
        if held:
            with contextlib.suppress(duckdb.Error):
                held.resources.close()


def _remove(file: Path) -> None:
    """With its log."""
    for each in file.parent.glob(f"{file.name}*"):
        each.unlink()


def start_engine() -> None:
    """In the background, for the first transaction of a process that still has other things to import."""
    threading.Thread(target=lambda: _IDLE.append(_engine()), name="groundkit-duckdb").start()


def _engine() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(":memory:", config=_CONFIG | {"temp_directory": ""})


@contextlib.contextmanager
def _attached(file: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Starting an engine takes five times as long as opening the file in one that runs, so idle engines are kept."""
    try:
        connection = _IDLE.pop()
    except IndexError:
        connection = _engine()
    try:
        connection.execute(f"{_attach(file, 'manifest')}; USE manifest")
        yield connection
        connection.execute("USE memory; DETACH manifest")
    except BaseException:
        connection.close()
        raise
    _IDLE.append(connection)


def _attach(file: Path, name: str) -> str:
    """Small blocks suit many small tables. Small row groups keep a checkpoint short: it rewrites those changed."""
    quoted, blocks = str(file).replace("'", "''"), "" if file.exists() else ", BLOCK_SIZE 16384"
    return f"ATTACH '{quoted}' AS {name} (TYPE duckdb, ROW_GROUP_SIZE 8192{blocks})"


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise SetupError(
            "The manifest cannot be used. Close any program that has it open, free some disk space or, if it is "
            f"damaged, restore it from a backup. DuckDB says: {error}"
        ) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C.
            raise KeyboardInterrupt from None
        raise


def _migrate(connection: duckdb.DuckDBPyConnection) -> None:
    try:
        ((version,),) = connection.execute("SELECT max(version) FROM format").fetchall()
    except duckdb.CatalogException:
        version = 0
    if version > FORMAT_VERSION:
        raise SetupError(f"The manifest has format version {version}, newer than this groundkit. Upgrade groundkit.")
    for number in range(version + 1, FORMAT_VERSION + 1):
        connection.begin().execute("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
        for script in sorted(_MIGRATIONS.glob(f"{number:03}_*/*.sql")):
            connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO format VALUES (?)", [number]).commit()
