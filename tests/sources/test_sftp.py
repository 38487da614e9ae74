import contextlib
import os
import socket
import threading
from pathlib import Path
from types import SimpleNamespace

import paramiko
import pytest

from groundkit_core import Indexer
from groundkit_core.errors import MassDeleteError, PassingError, SetupError
from tests.indexer.served import exported, found, reason, statuses
from tests.writing import note, notes, write

pytestmark = pytest.mark.server


class Login(paramiko.ServerInterface):
    def __init__(self, state):
        self.state = state

    def check_auth_password(self, username, password):
        self.state.passwords.append(password)
        return paramiko.AUTH_SUCCESSFUL if (username, password) == ("reader", "sesame") else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Files(paramiko.SFTPServerInterface):
    def __init__(self, login):
        self.state = login.state

    def list_folder(self, path):
        if path.endswith(self.state.hangs_up_at):
            self.state.transports[-1].close()
        if path.endswith(self.state.locked):
            return paramiko.SFTP_PERMISSION_DENIED
        return [paramiko.SFTPAttributes.from_stat(file.lstat(), file.name) for file in self._at(path).iterdir()]

    def stat(self, path):
        file = self._at(path)
        return paramiko.SFTPAttributes.from_stat(file.stat()) if file.exists() else paramiko.SFTP_NO_SUCH_FILE

    def open(self, path, flags, attributes):
        self.state.opened.append(path)
        handle = paramiko.SFTPHandle()
        handle.readfile = self._at(path).open("rb")
        return handle

    def _at(self, path):
        return self.state.root / path.lstrip("/")


@pytest.fixture
def server(api, workdir, monkeypatch):
    """paramiko's server, on the folder `served`. The user's home knows its key."""
    key, listener = paramiko.ECDSAKey.generate(), socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    state = SimpleNamespace(root=workdir / "served", url=f"sftp://reader@127.0.0.1:{port}/docs", locked=())
    vars(state).update(opened=[], passwords=[], transports=[], hangs_up_at=())
    state.know = lambda key: write(
        workdir, {".ssh/known_hosts": f"[127.0.0.1]:{port} {key.get_name()} {key.get_base64()}\n" if key else ""}
    )

    def serve():
        with contextlib.suppress(OSError):
            while True:
                state.transports.append(transport := paramiko.Transport(listener.accept()[0]))
                transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
                transport.start_server(threading.Event(), Login(state))

    state.know(key)
    monkeypatch.setenv("HOME", str(workdir))
    monkeypatch.setenv("SFTP_PASSWORD", "sesame")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield state
        listener.shutdown(socket.SHUT_RDWR)
    for transport in state.transports:
        transport.close()


def settled(server, files):
    for name in files:
        os.utime(write(server.root / "docs", {name: files[name]}) / name, (1e9, 1e9))
    return server.url


def test_a_folder_on_a_server_is_kept_in_step(server):
    url = settled(server, notes(12, "sub #?/") | {"a.md": note("A", "A heron."), ".hidden/b.md": "x"})
    os.mkfifo(server.root / "docs/pipe.txt")
    (server.root / "docs/loop").symlink_to(".")
    assert (Indexer().sync(url).indexed, len(server.opened)) == (13, 13)
    assert (reason("pipe.txt"), reason("loop")) == ("not a regular file", "a link is not followed")
    write(server.root / "docs", {"a.md": note("A", "A stork.")})
    assert (Indexer().sync().indexed, server.opened[13:], found("stork")) == (1, ["/docs/a.md"], {"a.md"})
    assert list(Indexer().settings.sources) == ["docs"]
    assert not any(b"sesame" in file.read_bytes() for file in Path(".groundkit").rglob("*") if file.is_file())


def test_a_locked_folder_a_lost_connection_and_an_unmounted_share_delete_nothing(server):
    Indexer().sync(settled(server, notes(11, "share/") | notes(12)))
    before = exported()
    server.locked = "share/"
    assert (Indexer().sync().removed, statuses()["share/"]) == (0, "quarantined")
    server.locked, server.hangs_up_at = (), "share/"
    with pytest.raises(PassingError, match="Nothing was removed"):
        Indexer().sync(confirm_deletes=True)
    server.hangs_up_at = ()
    for file in (server.root / "docs/share").iterdir():
        file.unlink()
    with pytest.raises(MassDeleteError, match="/docs/share held 11 documents and is now empty"):
        Indexer().sync()
    assert exported() == before


@pytest.mark.parametrize(("key", "message"), [(None, "is not known"), (paramiko.ECDSAKey.generate(), "is not the one")])
def test_a_server_with_another_host_key_is_never_given_the_password(server, key, message):
    server.know(key)
    with pytest.raises(SetupError, match=message):
        Indexer().sync(settled(server, notes(1)))
    assert server.passwords == []


def test_a_wrong_password_stops_the_run(server, monkeypatch):
    monkeypatch.setenv("SFTP_PASSWORD", "wrong")
    with pytest.raises(SetupError, match="the login failed"):
        Indexer().sync(settled(server, notes(1)))
