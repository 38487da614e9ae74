"""Whatever has happened in between, a sync leaves in every sink what a fresh ingest would.

pgvector is among them if its server is installed. HISTORIES=200 tries more histories.
"""

import contextlib
import dataclasses
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from groundkit_core import Catalog, Indexer, ReviewQueue
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import SetupError
from tests import servers
from tests.fake_openai import error
from tests.indexer.crashing import dying_at
from tests.indexer.served import exported, statuses
from tests.sinks.stores import Pgvector, Qdrant, assert_holds
from tests.writing import note, prose, write

CONTENTS = st.sampled_from(
    [
        *(note("Shared", *(prose(seed) for seed in range(start, start + 8))) for start in range(3)),
        note("Other"),
        "Held, as it is garbled: " + "\ufffd" * 12,
        "",
        b"%PDF-1.7 broken",
    ]
)
PATHS = st.sampled_from(["a.md", "b.md", "x/a.md", "x/y/c.md"])
SETTINGS = st.sampled_from(
    [{"chunk_tokens": 64}, {"chunk_tokens": 256}, {"hold_below": 0.0}, {"hold_below": 0.5}, {"language": "german"}]
)
FAULTS = st.sampled_from([error(503), error(429), error(429, "insufficient_quota"), (200, {"data": []})])


class History(RuleBasedStateMachine):
    def __init__(self, api, workdir, postgres):
        super().__init__()
        self.api, self.root = api, Path(tempfile.mkdtemp(dir=workdir))
        self.docs, self.kept, self.earlier = self.root / "docs", self.root / "kept", []
        self.settings = {"workers": 1, "embed_retries": 0, "dimensions": 32}
        self.stores = {"qdrant": Qdrant(self.root / "qdrant")} | ({"pgvector": Pgvector(postgres)} if postgres else {})
        self.paid = set()
        """The texts whose vectors the collection must still have."""

    def indexer(self):
        return Indexer(self.kept, **self.settings, sinks={name: s.sinks["out"] for name, s in self.stores.items()})

    def newly_billed(self):
        billed = self.api.take_billed()
        assert (len(billed), self.paid.intersection(billed)) == (len(set(billed)), set())
        return set(billed)

    @initialize(files=st.dictionaries(PATHS, CONTENTS, min_size=2))
    def begin(self, files):
        self.api.take_billed()
        self.indexer().sync(write(self.docs, files))
        self.paid = self.newly_billed()

    @rule(path=PATHS, content=CONTENTS)
    def add_or_edit(self, path, content):
        self.earlier += [{path: (self.docs / path).read_bytes()}] if (self.docs / path).exists() else []
        write(self.docs, {path: content})

    @precondition(lambda self: self.earlier)
    @rule()
    def revert(self):
        write(self.docs, self.earlier.pop())

    @rule(path=PATHS, to=st.none() | PATHS)
    def rename_or_delete(self, path, to):
        if (file := self.docs / path).exists():
            content = file.read_bytes()
            file.unlink()
            write(self.docs, {to: content} if to else {})

    @rule(change=SETTINGS)
    def change_a_setting(self, change):
        self.settings |= change

    @rule(action=st.sampled_from(["accept", "reject", "correct"]))
    def review(self, action):
        queue = ReviewQueue(self.kept)
        for case in queue.cases(queue.items()[:1]):
            decision = case.correct(prose(case.item.id)) if action == "correct" else getattr(case, action)()
            self.indexer().decide([decision], "test")

    @rule(fault=FAULTS)
    def sync_while_the_provider_fails(self, fault):
        self.api.fault = lambda inputs: fault
        try:
            self.indexer().sync()
        except SetupError as stop:
            assert "quota" in str(stop)  # noqa: PT017
        self.api.fault = lambda inputs: None

    @rule(boundary=st.integers(3, 22))
    def crash(self, boundary):
        with dying_at(boundary) as died:
            self.indexer().sync()
        billed = self.newly_billed()
        self.paid |= set() if died else billed

    @rule()
    def collect_garbage(self):
        self.indexer().collect_garbage()
        self.paid = {f"{chunk.header}\n{chunk.text}" for chunk in Catalog(self.kept).export()}

    @rule()
    def sync(self):
        assert self.indexer().sync().faults == ()
        self.paid |= self.newly_billed()
        assert self.indexer().verify().problems == ()
        fresh = Indexer(tempfile.mkdtemp(dir=self.root), **self.settings)
        fresh.add_source(self.docs)
        copy_decisions(self.kept, fresh.collection)
        fresh.sync()
        self.api.take_billed()
        assert statuses(self.kept) == statuses(fresh.collection)
        wanted = exported(fresh.collection)
        assert list(map(dataclasses.astuple, exported(self.kept))) == list(map(dataclasses.astuple, wanted))
        for store in self.stores.values():
            assert_holds(store.rows() if store.tables() else [], fresh.collection, self.settings["dimensions"])

    def teardown(self):
        if self.kept.exists():
            self.sync()


def copy_decisions(collection, other):
    for table in ("decisions", "decided"):
        with Manifest(Folder(collection)).transaction() as manifest:
            rows = manifest.records(f"FROM {table}")
        with Manifest(Folder(other)).transaction() as manifest:
            manifest.insert(table, rows)


@pytest.mark.server
def test_any_history_converges(api, workdir):
    limits = settings(
        max_examples=int(os.environ.get("HISTORIES", 4)),
        stateful_step_count=14,
        suppress_health_check=list(HealthCheck),
    )
    with servers.postgres() if servers.is_expected("postgres") else contextlib.nullcontext() as postgres:
        run_state_machine_as_test(lambda: History(api, workdir, postgres), settings=limits)
