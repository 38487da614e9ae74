"""A table in PostgreSQL with pgvector. Its cursor is the table's comment, which changes in the rows' transaction."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
import psycopg
from pgvector import HalfVector, Vector
from pgvector.psycopg import register_vector
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from groundkit_core.errors import PassingError, SetupError
from groundkit_core.settings.sinks import Place
from groundkit_core.sinks.records import COMPARED, FIELDS, Record, records, without_nul
from groundkit_core.sinks.sink import Cursor, Slot, secret_variable

_TYPES = dict.fromkeys(FIELDS, "text") | {
    "ordinal": "int4", "section": "text[]", "pages": "int4[]", "metadata": "jsonb", "labels": "text[]",
    "tokens": "int4", "boxes": "jsonb", "kinds": "text[]", "confidence": "float8", "generated": "bool",
}  # fmt: skip
_UNSAMPLED = ("header", "text", "section", "title")
"""ANALYZE copies values into a catalogue, where they would outlast a forgotten document."""
_MOST_INDEXED = {"vector": 2000, "halfvec": 4000}
"""Dimensions that HNSW takes."""
_CONNECTION = {
    "connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3,
    "application_name": "groundkit", "client_encoding": "utf8",
}  # fmt: skip
_REFUSALS = re.compile(
    "authentication failed|password|does not exist|pg_hba|permission denied|not permitted|certificate"
)
"""libpq gives no error code for a failed connection."""
_PASSING_STATES = ("08", "40", "53", "55", "57", "58", "25006")
"""Connection, rollback, resources, locks, shutdown and system errors, and a standby that is read-only."""

_GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
_GRANTS = "FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee != relowner"
_REVOKING = f"SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::regclass, {_GRANTEE}) {_GRANTS}"
_ACCESS = f"""
    SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass, {_GRANTEE},
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) {_GRANTS}
    UNION ALL
    SELECT format('ALTER TABLE %s %s ROW LEVEL SECURITY', oid::regclass, word)
    FROM pg_class, LATERAL (VALUES ('ENABLE', relrowsecurity), ('FORCE', relforcerowsecurity)) AS flags (word, is_on)
    WHERE oid = $1::regclass AND is_on
    UNION ALL
    SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', policyname, $1::regclass, permissive, cmd,
                  (SELECT string_agg(quote_ident(name), ', ') FROM unnest(roles) AS name),
                  'USING (' || qual || ')', 'WITH CHECK (' || with_check || ')')
    FROM pg_policies WHERE format('%I.%I', schemaname, tablename)::regclass = $1::regclass"""
"""The statements that give a table of the same name the grants and row policies that this one has."""


@contextlib.contextmanager
def opened(place: Place, password: str | None) -> Iterator["PgvectorSink"]:
    try:
        options: dict[str, Any] = _CONNECTION | conninfo_to_dict(str(place.url), password=password)
        with psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **options) as connection:
            yield PgvectorSink(connection, place.table)
    except psycopg.Error as error:
        said = " ".join(str(error).split("\nCONTEXT:")[0].split())
        if error.sqlstate is None and isinstance(error, psycopg.OperationalError):
            if not _REFUSALS.search(said):
                raise PassingError(said) from None
            raise SetupError(f"Check its `url` and {secret_variable(place)}. Postgres says: {said}") from None
        if (error.sqlstate or "").startswith(_PASSING_STATES):
            raise PassingError(said) from None
        raise SetupError(f"Mend this in the database, then run again. Postgres says: {said}") from None


class PgvectorSink:
    def __init__(self, connection: psycopg.Connection[Any], table: str) -> None:
        self._connection = connection
        *schema, self._name = table.split(".")
        self._tables = {
            "live": sql.Identifier(*schema, self._name),
            "staged": sql.Identifier(*schema, f"{self._name}__next"),
        }
        self._seen: dict[Slot, Cursor | None] = {}
        # While a switch waits for a long reader, every new reader waits behind it.
        self._run("SET lock_timeout = '3s'")

    def cursor(self, slot: Slot) -> Cursor | None:
        self._seen[slot] = self._read_cursor(slot)
        return self._seen[slot]

    def stage(self, cursor: Cursor) -> None:
        self._run("CREATE EXTENSION IF NOT EXISTS vector")
        columns = ", ".join(f'"{name}" {kind}' for name, kind in _TYPES.items())
        with self._holding("staged"):
            self._run("DROP TABLE IF EXISTS {staged}")
            self._run(f"CREATE TABLE {{staged}} ({columns}, embedding {_type(cursor)}({cursor.dimensions}) NOT NULL)")
            self._run("ALTER TABLE {staged} ADD PRIMARY KEY (id)")
            self._run("CREATE INDEX ON {staged} (document)")
            self._run(f"ALTER TABLE {{staged}} {', '.join(f'ALTER {name} SET STATISTICS 0' for name in _UNSAMPLED)}")
            self._write_cursor("staged", cursor)

    def replace(self, slot: Slot, documents: Sequence[str], rows: pl.DataFrame | None, cursor: Cursor) -> None:
        with self._holding(slot):
            self._run(f"DELETE FROM {{{slot}}} WHERE document = ANY($1)", list(documents))
            if rows is not None:
                self._copy(slot, rows, _type(cursor))
            self._write_cursor(slot, cursor)

    def switch(self) -> None:
        cursor = self._seen["staged"]
        assert cursor
        if cursor.dimensions <= _MOST_INDEXED[_type(cursor)]:
            self._index("hnsw", f"embedding {_type(cursor)}_cosine_ops")
        self._index("gin", "labels")
        self._run("ANALYZE {staged}")
        with self._holding("staged"), self._holding("live"):
            access = self._about("live", _ACCESS) if self._seen["live"] else []
            if self._seen["live"]:
                self._each(self._about("staged", _REVOKING))
                self._run("DROP TABLE {live}")
            self._run("ALTER TABLE {staged} RENAME TO {name}")
            self._each(access)
        self._seen = {"live": cursor, "staged": None}

    def maintain(self, thorough: bool) -> None:
        if self._seen.get("staged"):
            with self._holding("staged"):
                self._run("DROP TABLE {staged}")
            self._seen["staged"] = None
        if thorough:
            self._run("VACUUM (ANALYZE) {live}")

    def scan(self) -> Iterator[Record]:
        columns = ", ".join(f'"{name}"' for name in COMPARED)
        register_vector(self._connection)
        with self._connection.transaction(), self._connection.cursor("scan", binary=True) as rows:
            for *fields, vector in rows.execute(self._sql(f"SELECT {columns}, embedding FROM {{live}}")):
                yield Record(dict(zip(COMPARED, fields, strict=True)), vector.to_numpy().astype(np.float32))

    @contextlib.contextmanager
    def _holding(self, slot: Slot) -> Iterator[None]:
        """A transaction in which the table is as this writer last saw it. The lock keeps no reader out."""
        with self._connection.transaction():
            if self._seen[slot]:
                self._run(f"LOCK TABLE {{{slot}}} IN SHARE UPDATE EXCLUSIVE MODE")
            if self._read_cursor(slot) != self._seen[slot]:
                raise PassingError("something else is writing to its table")
            yield

    def _read_cursor(self, slot: Slot) -> Cursor | None:
        found = self._about(slot, "SELECT obj_description(oid, 'pg_class') FROM pg_class WHERE oid = to_regclass($1)")
        return Cursor.of_table(self._tables[slot].as_string(), found[0]) if found else None

    def _write_cursor(self, slot: Slot, cursor: Cursor) -> None:
        self._connection.execute(sql.SQL("COMMENT ON TABLE {} IS {}").format(self._tables[slot], cursor.json))
        self._seen[slot] = cursor

    def _copy(self, slot: Slot, rows: pl.DataFrame, kind: str) -> None:
        if not self._connection.adapters.types.get(kind):
            register_vector(self._connection)
        columns, wrap = ", ".join(f'"{name}"' for name in FIELDS), HalfVector if kind == "halfvec" else Vector
        statement = self._sql(f"COPY {{{slot}}} ({columns}, embedding) FROM STDIN (FORMAT BINARY)")
        with self._connection.cursor().copy(statement) as copy:
            copy.set_types([*_TYPES.values(), kind])
            for fields, vector in records(rows):
                copy.write_row([*(without_nul(fields[name]) for name in FIELDS), wrap(vector)])

    def _index(self, method: str, column: str) -> None:
        """An earlier try at the switch may have built it."""
        methods = """SELECT amname FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam
                     WHERE indrelid = $1::regclass"""
        if method not in self._about("staged", methods):
            self._run(f"CREATE INDEX ON {{staged}} USING {method} ({column})")

    def _about(self, slot: Slot, query: str) -> list[Any]:
        return [value for (value,) in self._run(query, self._tables[slot].as_string())]

    def _each(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self._connection.execute(statement.encode())

    def _run(self, statement: str, *parameters: object) -> psycopg.Cursor[Any]:
        return self._connection.execute(self._sql(statement), parameters or None)

    def _sql(self, statement: str) -> sql.Composed:
        return sql.SQL(statement).format(name=sql.Identifier(self._name), **self._tables)


def _type(cursor: Cursor) -> str:
    return "halfvec" if _MOST_INDEXED["vector"] < cursor.dimensions <= _MOST_INDEXED["halfvec"] else "vector"
