"""Each sink as another program sees it: through the store's own client."""

import contextlib
import shutil
import uuid
from pathlib import Path

import numpy as np
import psycopg
from psycopg.rows import dict_row
from qdrant_client import QdrantClient, models

from groundkit_core import Catalog, Searcher
from groundkit_core.collection.folder import Folder
from groundkit_core.sinks import index
from tests.fake_openai import vector_of

TABLE = "groundkit_chunks"


def assert_holds(rows, collection, dimensions):
    def described(row):
        return [row[name] for name in ("id", "source", "ordinal", "header", "text")] + [list(row["section"])]

    wanted = [row for frame in Catalog(collection).frames() for row in frame.iter_rows(named=True)]
    assert sorted(map(described, rows)) == sorted(map(described, wanted))
    for row in rows:
        assert np.allclose(row["vector"], vector_of(f"{row['header']}\n{row['text']}", dimensions), atol=1e-4)


class Lance:
    name, sinks = "The index", {}

    def rows(self):
        return index.live_table(Folder()).to_arrow().to_pylist()

    def folder(self):
        return Folder().path / "index"

    def nearest(self, vector):
        return Searcher().search_by(None, vector, 1)[0].source

    def tables(self):
        return {table.name for table in Folder().path.glob("index/*.lance")}

    def alter(self, source, **values):
        index.live_table(Folder()).update(f"source = '{source}'", values)

    def delete(self, source):
        index.live_table(Folder()).delete(f"source = '{source}'")

    def wipe(self):
        for table in Folder().path.glob("index/*.lance"):
            shutil.rmtree(table)


class Pgvector:
    name = "Sink `out`"

    def __init__(self, server):
        self.server, self.database = server, f"d{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {self.database}", url=server)
        self.url = f"{server.removesuffix('postgres')}{self.database}"
        self.sinks = {"out": {"kind": "pgvector", "url": self.url}}

    def sql(self, statement, *parameters, url=None):
        with psycopg.connect(url or self.url, autocommit=True, row_factory=dict_row) as connection:
            found = connection.execute(statement, parameters or None)
            return found.fetchall() if found.description else None

    def rows(self):
        return self.sql(f"SELECT *, embedding::real[] AS vector FROM {TABLE}")

    def folder(self):
        """With the database's tables and catalogues, and without the server's log."""
        self.sql("CHECKPOINT")
        (found,) = self.sql("SELECT current_setting('data_directory') AS root, pg_relation_filepath('pg_am') AS file")
        return Path(found["root"], found["file"]).parent

    def nearest(self, vector):
        return self.sql(f"SELECT source FROM {TABLE} ORDER BY embedding <=> %s", str(vector.tolist()))[0]["source"]

    def tables(self):
        found = self.sql("SELECT relid FROM pg_stat_user_tables")
        return {row["relid"] for row in found}

    def alter(self, source, text=None, vector=None):
        column, value = ("text", text) if text else ("embedding", str(vector))
        self.sql(f"UPDATE {TABLE} SET {column} = %s WHERE source = %s", value, source)

    def delete(self, source):
        self.sql(f"DELETE FROM {TABLE} WHERE source = %s", source)

    def wipe(self):
        self.sql(f"DROP TABLE {TABLE}")

    def occupy(self):
        self.sql(f"CREATE TABLE {TABLE} AS SELECT 'mine' AS text, ARRAY[1.0] AS embedding")

    @contextlib.contextmanager
    def down(self):
        self.sql(f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS false", url=self.server)
        yield
        self.sql(f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS true", url=self.server)


class Qdrant:
    name = "Sink `out`"

    def __init__(self, path):
        self.path, self.sinks = str(path), {"out": {"kind": "qdrant", "path": str(path)}}

    def client(self):
        return contextlib.closing(QdrantClient(path=self.path))

    down = client
    """Local mode admits one client at a time."""

    def rows(self):
        with self.client() as client:
            points, _ = client.scroll(TABLE, limit=10_000, with_vectors=True)
        return [point.payload | {"vector": point.vector} for point in points]

    def folder(self):
        return Path(self.path)

    def nearest(self, vector):
        with self.client() as client:
            return client.query_points(TABLE, np.array(vector), limit=1).points[0].payload["source"]

    def tables(self):
        with self.client() as client:
            return {each.name for each in client.get_collections().collections}

    def alter(self, source, text=None, vector=None):
        ids = self._ids(source)
        with self.client() as client:
            if text:
                client.set_payload(TABLE, {"text": text}, ids)
            else:
                client.update_vectors(TABLE, [models.PointVectors(id=id, vector=vector) for id in ids])

    def delete(self, source):
        ids = self._ids(source)
        with self.client() as client:
            client.delete(TABLE, ids)

    def wipe(self):
        shutil.rmtree(self.path)

    def occupy(self):
        with self.client() as client:
            client.create_collection(TABLE, models.VectorParams(size=1, distance="Dot"))
            client.upsert(TABLE, [models.PointStruct(id=1, vector=[1.0], payload={"text": "mine"})])

    def _ids(self, source):
        return [str(uuid.UUID(row["id"])) for row in self.rows() if row["source"] == source]
