"""Short transactions on the DuckDB manifest, which allows one process at a time."""

import contextlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from groundkit_core.collection.folder import FORMAT_VERSION, Folder
from groundkit_core.errors import SetupError

_MIGRATIONS = Path(__file__).with_name("migrations")
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}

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
        return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def insert(self, table: str, rows: Sequence[object], skip_known_keys: bool = False) -> None:
        """Rows are dataclasses or dicts with the table's column names."""
        if not rows:
            return
        described = self._connection.execute(f"FROM {table} LIMIT 0").description
        shape = _json([{column[0]: str(column[1]) for column in described}])
        unknown = f"WHERE key NOT IN (SELECT key FROM {table})" if skip_known_keys else ""
        self.rows(
            f"INSERT INTO {table} SELECT * FROM "
            f"(SELECT unnest(row) FROM (SELECT unnest(from_json(?, '{shape}')) AS row)) {unknown}",
            list(rows),
        )

    def delete_paths(self, table: str, source: str, paths: Iterable[str]) -> None:
        if paths := list(paths):
            self.rows(f"DELETE FROM {table} WHERE source = ? AND path IN {AMONG}", source, paths)


class Manifest:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._thread = threading.local()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Wait for the lock, then commit at the end or not at all. Within another, it is part of that one."""
        if outer := getattr(self._thread, "transaction", None):
            yield outer
            return
        file = self._folder.path / "manifest.duckdb"
        if not file.exists() and (self._folder.path / "vectors").exists():
            raise SetupError(f"{file} is missing. Restore it from a backup, or ingest into a new collection.")
        try:
            with self._folder.lock("manifest"), duckdb.connect(file, config=_CONFIG) as connection:
                connection.begin()
                self._thread.transaction = Transaction(connection)
                _migrate(connection)
                yield self._thread.transaction
                connection.commit()
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise SetupError(
                "The manifest cannot be used. Close any program that has it open, free some disk space or, if it is "
                f"damaged, restore it from a backup. DuckDB says: {error}"
            ) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C.
                raise KeyboardInterrupt from None
            raise
        finally:
            self._thread.transaction = None


def _migrate(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
    ((version,),) = connection.execute("SELECT coalesce(max(version), 0) FROM format").fetchall()
    if version > FORMAT_VERSION:
        raise SetupError(f"The manifest has format version {version}, newer than this groundkit. Upgrade groundkit.")
    for number in range(version + 1, FORMAT_VERSION + 1):
        (script,) = _MIGRATIONS.glob(f"{number:03}_*.sql")
        connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO format VALUES (?)", [number])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
