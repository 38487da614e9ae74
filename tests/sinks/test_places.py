"""Naming sinks in the settings, and what their servers' answers lead to."""

import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from groundkit_core import Catalog, Indexer
from groundkit_core.errors import PassingError, SettingsError, SetupError
from groundkit_core.settings import validate
from groundkit_core.settings.sinks import Place
from groundkit_core.sinks import qdrant as qdrant_sink
from groundkit_core.sinks.sink import open_sink
from tests.sinks.test_contract import assert_serves_the_collection, long
from tests.writing import notes, write


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"kind": "chroma", "url": "http://db"}, "one of pgvector, qdrant"),
        ({"kind": "pgvector", "path": "here"}, "starts with postgresql://"),
        ({"kind": "pgvector", "url": "host=db password=sesame"}, "starts with postgresql://"),
        ({"kind": "pgvector", "url": "postgresql://me:sesame@db/rag"}, "PGPASSWORD"),
        ({"kind": "pgvector", "url": "postgresql://me:se/sesame@db/rag"}, "PGPASSWORD"),
        ({"kind": "pgvector", "url": "postgresql://db/rag?pass%77ord=sesame"}, "PGPASSWORD"),
        ({"kind": "pgvector", "url": "postgresql://db/rag", "table": "é" * 25}, "48 bytes"),
        ({"kind": "qdrant", "url": "https://db?api_key=sesame"}, "QDRANT_API_KEY"),
        ({"kind": "qdrant", "url": "https://db", "secret_variable": "sesame-1"}, "secret_variable"),
        ({"kind": "qdrant", "url": "https://db", "path": "here"}, "or a `path`"),
        ({"kind": "qdrant", "path": "here", "table": "../up"}, "`table` must match"),
    ],
)
def test_a_bad_place_is_refused_without_repeating_a_secret(place, message):
    with pytest.raises(SettingsError, match=message) as refusal:
        validate({"sinks": {"out": place}})
    assert "sesame" not in str(refusal.value)


def test_a_sink_is_remembered_until_it_is_taken_out(qdrant, docs, workdir, monkeypatch):
    write(workdir, {"groundkit.toml": '[sinks.out]\nkind = "qdrant"\npath = "qdrant"\n'})
    Indexer().sync(write(docs, notes(1)))
    monkeypatch.chdir(docs)
    Indexer(workdir / ".groundkit").sync(write(docs, notes(2)))
    monkeypatch.chdir(write(workdir, {"groundkit.toml": ""}))
    Indexer().sync(write(docs, notes(3)))
    assert (len(qdrant.rows()), Catalog().status().index_is_current) == (2, True)
    Indexer(sinks=qdrant.sinks).sync()
    monkeypatch.setenv("GROUNDKIT_SINKS", "{}")
    Indexer().sync(write(docs, notes(4)))
    assert len(qdrant.rows()) == 3


def test_a_run_with_nothing_to_do_imports_no_client(qdrant, docs):
    Indexer(sinks=qdrant.sinks).sync(write(docs, notes(1)))
    script = "import sys, groundkit_core; groundkit_core.Indexer().sync(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"lancedb", "qdrant_client", "psycopg", "polars"}.intersection(modules)


def test_a_document_larger_than_a_qdrant_request_arrives_whole(qdrant, docs, monkeypatch):
    monkeypatch.setattr(qdrant_sink, "_POINTS_A_REQUEST", 2)
    Indexer(sinks=qdrant.sinks).sync(write(docs, notes(3) | {"long.md": long("a", 5)}))
    assert_serves_the_collection(qdrant)


@pytest.mark.parametrize(("kind", "scheme"), [("pgvector", "postgresql"), ("qdrant", "http")])
def test_a_refused_connection_is_a_passing_fault(kind, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = Place(kind=kind, url=f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(PassingError, match="refused"), open_sink(place):
            pass


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
@pytest.mark.parametrize(
    ("status", "kind"), [(401, SetupError), (200, SetupError), (429, PassingError), (503, PassingError)]
)
def test_the_status_of_qdrants_answer_decides_the_kind_of_failure(status, kind, monkeypatch):
    keys = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["api-key"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"Not with sesame.")

    monkeypatch.setenv("QDRANT_API_KEY", "sesame")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with (
            pytest.raises(kind) as error,
            open_sink(Place(kind="qdrant", url=f"http://127.0.0.1:{server.server_port}")),
        ):
            pass
    assert (keys, "sesame" in str(error.value)) == (["sesame"], False)
