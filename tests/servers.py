"""Starting real servers for tests. `.ci/servers` installs their programs; without one, its tests are skipped."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.writing import free_port

INSTALLED = (Path(__file__).parents[1] / ".servers").resolve()


def is_expected(name, environment="data"):
    return bool(os.environ.get("REQUIRE_SERVERS") or shutil.which(name, path=INSTALLED / environment / "bin"))


def program(name, environment="data"):
    found = shutil.which(name, path=INSTALLED / environment / "bin")
    if not found:
        (pytest.fail if is_expected(name, environment) else pytest.skip)(f"{name} is missing; run .ci/servers")
    return found


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(command, is_ready, seconds=180, stop=signal.SIGKILL, **options):
    """Runs `command` within the block, which begins once `is_ready()`. Its whole process group goes at the end."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
        try:
            deadline = time.monotonic() + seconds
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"{command[0]} did not start:\n{log.read()[-3000:].decode(errors='replace')}")
                time.sleep(0.2)
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, stop)
            process.wait()


@contextlib.contextmanager
def postgres(port=None):
    """Yields the URL of an empty server with pgvector. Postgres refuses to run as root."""
    port, options = port or free_port(), {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if options:
            shutil.chown(folder, **options)
        initdb = [program("initdb"), "-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder, **options)
        command = [program("postgres"), "-D", folder, "-p", str(port), "-h", "127.0.0.1", "-k", folder, "-F"]
        ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        with serving(command, lambda: not subprocess.call(ready), stop=signal.SIGQUIT, cwd=folder, **options):
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"


@contextlib.contextmanager
def redis():
    port = free_port()
    with serving(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], lambda: listens(port)
    ):
        yield f"redis://127.0.0.1:{port}/0"
