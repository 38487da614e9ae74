import shutil

import pytest

from groundkit_core.collection import database as module
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from tests.writing import PATIENCE_S, eventually


@pytest.fixture
def folder(workdir):
    (folder := Folder("kb")).make()
    return folder


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(module, "_LINGER_S", PATIENCE_S)
    monkeypatch.setattr(module, "_LONGEST_HOLD_S", PATIENCE_S)


def store(manifest, key):
    with manifest.transaction() as transaction:
        transaction.insert("vectors", [{"key": key, "file": ""}])


def stored(folder):
    with Manifest(folder).transaction() as transaction:
        assert transaction.rows("FROM document_status") == transaction.rows("FROM measurements(observations)") == []
        return transaction.column("SELECT key FROM vectors ORDER BY ALL")


def test_an_idle_run_lets_go_of_the_manifest(folder):
    with (manifest := Manifest(folder)).lingering():
        store(manifest, "a")
        eventually(lambda: not folder.is_locked("manifest"))
        assert stored(folder) == ["a"]


def test_a_busy_run_lets_go_of_it_now_and_then(folder, monkeypatch):
    monkeypatch.setattr(module, "_LINGER_S", PATIENCE_S)
    with (manifest := Manifest(folder)).lingering():
        eventually(lambda: store(manifest, "a") or not folder.is_locked("manifest"))


def test_what_is_committed_survives_a_death_while_the_file_is_open(folder, patient):
    with (manifest := Manifest(folder)).lingering():
        store(manifest, "a")
        store(manifest, "b")
        assert folder.is_locked("manifest")
        shutil.copytree(folder.path, "as-a-kill-leaves-it")
    assert not folder.is_locked("manifest")
    assert stored(Folder("as-a-kill-leaves-it")) == ["a", "b"]


def test_a_failed_transaction_undoes_only_itself(folder, patient):
    def fail():
        with manifest.transaction():
            store(manifest, "b")
            raise KeyError

    with (manifest := Manifest(folder)).lingering():
        store(manifest, "a")
        with pytest.raises(KeyError):
            fail()
        store(manifest, "c")
    assert stored(folder) == ["a", "c"]


def test_other_readers_in_the_process_need_not_wait(folder, patient):
    with (manifest := Manifest(folder)).lingering():
        store(manifest, "a")
        assert stored(folder) == ["a"]
        store(manifest, "b")
        manifest.rewrite()
        store(manifest, "c")
        assert manifest.select("SELECT count(*) AS keys FROM vectors") == [{"keys": 3}]


def test_a_run_can_end_while_an_interrupt_has_left_its_transaction_suspended(folder):
    with (manifest := Manifest(folder)).lingering():
        (suspended := manifest.transaction()).__enter__().insert("vectors", [{"key": "a", "file": ""}])
    suspended.gen.close()
    assert (folder.is_locked("manifest"), stored(folder)) == (False, [])
