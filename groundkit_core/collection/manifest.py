"""Short transactions on the DuckDB manifest."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import duckdb
import msgspec

from groundkit_core.collection.database import Database
from groundkit_core.collection.folder import Folder
from groundkit_core.errors import SettingsError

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


class Manifest:
    def __init__(self, folder: Folder) -> None:
        self._database, self._lingers = Database.of(folder), False

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Wait for the lock, then commit at the end or not at all. Within another, it is part of that one."""
        with self._database.transaction(self._lingers) as connection:
            yield Transaction(connection)

    @contextlib.contextmanager
    def lingering(self) -> Iterator[None]:
        """For many transactions in a row. The lock is still given up about twice a second."""
        self._lingers = True
        try:
            yield
        finally:
            self._lingers = False
            self._database.release()

    def select(self, sql: str) -> list[dict[str, Any]]:
        """A user's query. It can change nothing, and can reach no other file."""
        with self._database.sealed() as connection:
            try:
                return Transaction(connection).records(sql)
            except duckdb.Error as error:
                raise SettingsError(f"The query failed: {error}") from None

    def rewrite(self) -> None:
        """Leave no deleted row in the file."""
        self._database.rewrite()


def utc_now() -> datetime:
    """As the manifest stores times: UTC without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
