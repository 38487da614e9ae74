import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from groundkit_core import Indexer
from groundkit_core.errors import SetupError
from tests.fake_openai import vector_of
from tests.sinks.stores import TABLE
from tests.sinks.test_contract import long
from tests.writing import eventually, notes, write

pytestmark = pytest.mark.server


def test_3072_dimensions_are_indexed_and_odd_names_and_text_stay_text(pgvector, docs, monkeypatch):
    monkeypatch.setenv("GROUNDKIT_EMBEDDER", "openai:text-embedding-3-large")
    pgvector.sql('CREATE SCHEMA "My {0}"')
    sinks = {"out": pgvector.sinks["out"] | {"table": "My {0}.a\"; DROP $1 '%s"}}
    attach = [{"paths": "*", "metadata": {"k\0": "'\\u0000\0"}, "labels": ['{a,"b"}\0']}]
    Indexer(sinks=sinks, attach=attach).sync(write(docs, notes(2)))
    Indexer().forget([("docs", "note-01.md")])
    table = '"My {0}"."a""; DROP $1 \'%s"'
    wanted = {"metadata": {"k\ufffd": "'\\u0000\ufffd"}, "labels": ['{a,"b"}\ufffd']}
    assert (pgvector.sql(f"SELECT metadata, labels FROM {table}"), Indexer().verify().problems) == ([wanted], ())
    query = f"EXPLAIN SELECT id FROM {table} ORDER BY embedding <=> '{vector_of('a', 3072).tolist()}' LIMIT 1"
    plan = pgvector.sql(query, url=f"{pgvector.url}?options=-c%20enable_seqscan%3Doff")
    assert "embedding_idx" in plan[1]["QUERY PLAN"]


def test_a_reader_sees_whole_versions_through_edits_and_rebuilds(pgvector, docs):
    def texts(connection):
        return frozenset(connection.execute(f"SELECT text FROM {TABLE} WHERE source = 'long.md'"))

    def read():
        with psycopg.connect(pgvector.url, autocommit=True) as connection:
            while not is_over.wait(0.003):
                seen.add(texts(connection))

    Indexer(sinks=pgvector.sinks).sync(write(docs, notes(2) | {"long.md": long(0, 20)}))
    seen, is_over = set(), threading.Event()
    with ThreadPoolExecutor() as threads, psycopg.connect(pgvector.url, autocommit=True) as connection:
        whole, reading = {texts(connection)}, threads.submit(read)
        try:
            for version in (1, 2):
                eventually(lambda: whole <= seen or reading.done())
                Indexer().sync(write(docs, {"long.md": long(version, 20 - version)}))
                whole.add(texts(connection))
                Indexer().forget([("docs", f"note-0{version - 1}.md")])
            eventually(lambda: whole <= seen or reading.done())
        finally:
            is_over.set()
        reading.result()
    assert (seen, len(whole)) == (whole, 3)


def test_a_rebuild_keeps_grants_and_row_policies_and_breaks_no_view(pgvector, docs):
    Indexer(sinks=pgvector.sinks).sync(write(docs, notes(3)))
    pgvector.sql(
        f"""CREATE ROLE "the app" LOGIN; GRANT SELECT ON {TABLE} TO "the app";
            ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO PUBLIC;
            ALTER TABLE {TABLE} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY some_only ON {TABLE} TO "the app" USING (source LIKE '%01.md');
            CREATE VIEW mine AS SELECT text FROM {TABLE}"""
    )
    with pytest.raises(SetupError, match="view mine depends"):
        Indexer().forget([("docs", "note-00.md")])
    pgvector.sql("DROP VIEW mine")
    Indexer().sync()
    as_app = pgvector.url.replace("postgres@", "the%20app@")
    assert pgvector.sql(f"SELECT source FROM {TABLE}", url=as_app) == [{"source": "note-01.md"}]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        pgvector.sql(f"DELETE FROM {TABLE}", url=as_app)


def test_a_wrong_password_stops_the_run_after_the_other_sinks_and_none_is_stored(pgvector, qdrant, docs, monkeypatch):
    rules = Path(pgvector.sql("SHOW hba_file")[0]["hba_file"])
    rules.write_text(f"host all writer 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    pgvector.sql("CREATE ROLE writer LOGIN SUPERUSER PASSWORD 'open sesame'; SELECT pg_reload_conf()")
    place = {"kind": "pgvector", "url": pgvector.url.replace("postgres@", "writer@"), "secret_variable": "RAG_PASSWORD"}
    indexer = Indexer(sinks={"locked": place} | qdrant.sinks)
    with pytest.raises(SetupError, match="is not set"):
        indexer.sync(write(docs, notes(1)))
    monkeypatch.setenv("RAG_PASSWORD", "shut sesame")
    with pytest.raises(SetupError, match=r"`locked`.*RAG_PASSWORD.*authentication failed") as refusal:
        indexer.sync()
    assert ("sesame" in str(refusal.value), len(qdrant.rows())) == (False, 1)
    monkeypatch.setenv("RAG_PASSWORD", "open sesame")
    indexer.sync()
    assert len(pgvector.rows()) == 1
    assert not [file for file in indexer.collection.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()]
