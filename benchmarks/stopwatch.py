"""Timing a whole process, by the clock and by the CPU."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Times(NamedTuple):
    wall: float
    cpu: float
    """With the children that it waited for."""


def timed(command: Sequence[object], environment: Mapping[str, str] = os.environ) -> Times:
    """Its output is thrown away. If it fails, so does the benchmark."""
    compiled = {name: value for name, value in environment.items() if name != "PYTHONDONTWRITEBYTECODE"}
    used, started = _cpu_seconds(), time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=compiled, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.stderr.decode()[-3000:])
    return Times(time.perf_counter() - started, _cpu_seconds() - used)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
