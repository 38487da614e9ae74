"""Searching files for a word: as they lie, and unpacked, since Parquet, DuckDB and Lance all compress text."""

import duckdb
import lancedb
import polars as pl

SECRET = "Zyzzyvaquux"


def holders(folder, word=SECRET):
    """The entries of the folder in which the start of the word is, in any letter case."""
    return {
        path.relative_to(folder).parts[0]
        for path in folder.rglob("*")
        if any(word.lower().encode()[:9] in data.lower() for data in _contents(path))
    }


def _contents(path):
    if path.is_file():
        yield path.read_bytes()
    if path.suffix == ".parquet":
        yield pl.read_parquet(path).write_ndjson().encode()
    elif path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as database:
            for (table,) in database.sql("SELECT table_name FROM duckdb_tables()").fetchall():
                yield str(database.sql(f"SELECT row::TEXT FROM {table} AS row").fetchall()).encode()
    elif path.suffix == ".lance" and path.is_dir():
        table = lancedb.connect(path.parent).open_table(path.stem)
        for version in table.list_versions():
            table.checkout(version["version"])
            yield str(table.to_arrow().drop_columns("vector").to_pylist()).encode()
