"""What bad parsers do. Child processes import this by name."""

import os
import subprocess
import sys
import time
from pathlib import Path

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError

_leaked = []


def chatter(value):
    print("noise on standard output")
    os.write(1, b"and on its descriptor")
    return value


def hang_with_a_helper(pid_file):
    Path(pid_file).write_text(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid))
    time.sleep(600)


def plod(steps, seconds):
    for _ in range(steps):
        time.sleep(seconds)
        heartbeat.beat()
    return steps


def crash_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        os._exit(1)
    return "recovered"


def leak(megabytes, seconds):
    _leaked.append(b"x" * (megabytes << 20))
    time.sleep(seconds)
    return os.getpid()


def meet(folder, count):
    """Returns once that many processes are in this call."""
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < count:
        time.sleep(0.02)
    return os.getpid()


def refuse():
    raise DocumentError("locked", "password")
