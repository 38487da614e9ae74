"""Short transactions on the DuckDB manifest, which allows one process at a time."""

import contextlib
import itertools
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec

from groundkit_core.collection.folder import FORMAT_VERSION, Folder
from groundkit_core.errors import SettingsError, SetupError

_FILE = "manifest.duckdb"
_MIGRATIONS = Path(__file__).with_name("migrations")
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
_IDLE: deque[duckdb.DuckDBPyConnection] = deque(maxlen=2)
_LINGER_S, _LONGEST_HOLD_S = 0.1, 0.5
_ROWS_AT_ONCE = 5000
"""DuckDB takes ten times the size of a JSON text to read it."""

AMONG = "(SELECT unnest(from_json(?, '[\"TEXT\"]')))"
"""For `key IN {AMONG}`, with a list as its parameter."""


class Transaction:
    """Lists and rows cross into DuckDB as one JSON text, which is far quicker than a parameter for each value."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        bound = [_json(list(value)) if isinstance(value, list | set | tuple) else value for value in parameters]
        return self._connection.execute(sql, bound).fetchall()

    def records(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        rows = self.rows(sql, *parameters)
        names = [column[0] for column in self._connection.description]
        names = [name + "_" * names[:at].count(name) for at, name in enumerate(names)]  # A query may repeat one.
        return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def insert(self, table: str, rows: Iterable[object], skip_known_keys: bool = False, **same: object) -> None:
        """Rows are dataclasses or dicts with the table's column names. `same` gives columns that all rows share."""
        unknown = f"WHERE key NOT IN (SELECT key FROM {table})" if skip_known_keys else ""
        rest = iter(rows)
        while some := list(itertools.islice(rest, _ROWS_AT_ONCE)):
            described = self._connection.execute(f"FROM {table} LIMIT 0").description
            shape = _json([{column[0]: str(column[1]) for column in described if column[0] not in same}])
            self.rows(
                f"INSERT INTO {table} BY NAME SELECT {''.join(f'? AS {name}, ' for name in same)}* FROM "
                f"(SELECT unnest(row) FROM (SELECT unnest(from_json(?, '{shape}')) AS row)) {unknown}",
                *same.values(),
                some,
            )

    @contextlib.contextmanager
    def trial(self) -> Iterator[None]:
        """Commit what has been done so far, and undo all that is done within the block."""
        self._connection.commit().begin()
        try:
            yield
        finally:
            self._connection.rollback().begin()

    def delete_paths(self, table: str, source: str, paths: Iterable[str]) -> None:
        if paths := list(paths):
            self.rows(f"DELETE FROM {table} WHERE source = ? AND path IN {AMONG}", source, paths)


class _Held(NamedTuple):
    """The open file, and its lock."""

    connection: duckdb.DuckDBPyConnection
    resources: contextlib.ExitStack
    since: float
    timer: threading.Timer


class Manifest:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._thread, self._turn = threading.local(), threading.Lock()
        self._lingers = False
        self._held: _Held | None = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Wait for the lock, then commit at the end or not at all. Within another, it is part of that one."""
        if outer := getattr(self._thread, "transaction", None):
            yield outer
            return
        with self._turn, _plain_errors():
            held, self._held = self._held or self._open(), None
            held.timer.cancel()
            with held.resources as resources:
                try:
                    self._thread.transaction = Transaction(held.connection.begin())
                    yield self._thread.transaction
                finally:
                    self._thread.transaction = None
                held.connection.commit()
                if self._lingers and time.monotonic() - held.since < _LONGEST_HOLD_S:
                    self._held = held._replace(resources=resources.pop_all(), timer=self._timer())
                    self._held.timer.start()

    @contextlib.contextmanager
    def lingering(self) -> Iterator[None]:
        """Within the block, the file stays open for a moment after a transaction, in case another follows.

        Opening it costs more than most transactions do, and closing it writes a checkpoint and drops DuckDB's cache.
        """
        self._lingers = True
        try:
            yield
        finally:
            self._lingers = False
            self._release()

    def select(self, sql: str) -> list[dict[str, Any]]:
        """A user's query. It can change nothing, and can reach no other file."""
        with self.transaction():
            pass  # There is a manifest now, in this release's format.
        config = _CONFIG | {"enable_external_access": False, "lock_configuration": True}
        with (
            self._folder.lock("manifest"),
            _plain_errors(),
            duckdb.connect(self._folder.path / _FILE, True, config) as connection,
        ):
            try:
                return Transaction(connection).records(sql)
            except duckdb.Error as error:
                raise SettingsError(f"The query failed: {error}") from None

    def rewrite(self) -> None:
        """Copy what is alive into a new file. DuckDB neither shrinks its file nor overwrites deleted rows."""
        file, copy = self._folder.path / _FILE, self._folder.path / f".{_FILE}.partial"
        with self._folder.lock("manifest"), _plain_errors():
            for leftover in self._folder.path.glob(f"{copy.name}*"):
                leftover.unlink()
            with _attached(file) as connection:
                connection.execute(f"{_attach(copy, 'copy')}; COPY FROM DATABASE manifest TO copy; DETACH copy")
            copy.replace(file)

    def _open(self) -> _Held:
        file = self._folder.path / _FILE
        if not file.exists() and (self._folder.path / "vectors").exists():
            raise SetupError(f"{file} is missing. Restore it from a backup, or ingest into a new collection.")
        with contextlib.ExitStack() as resources:
            resources.enter_context(self._folder.lock("manifest"))
            _migrate(connection := resources.enter_context(_attached(file)))
            return _Held(connection, resources.pop_all(), time.monotonic(), self._timer())

    def _timer(self) -> threading.Timer:
        return threading.Timer(_LINGER_S, self._release)

    def _release(self) -> None:
        """All is committed. If the checkpoint fails, the next transaction replays the log and meets the cause."""
        with self._turn, contextlib.suppress(duckdb.Error):
            if held := self._held:
                self._held = None
                held.timer.cancel()
                held.resources.close()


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


def utc_now() -> datetime:
    """As the manifest stores times: UTC without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
