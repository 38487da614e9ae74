"""Running whole processes against `embedding_meter.py`, a stand-in for a hosted API that counts what it is sent."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import psutil

GROUNDKIT = Path(sys.executable).with_name("groundkit")
SETTLE_S = 2.1
"""A file younger than this is hashed on every run, which is no part of what is measured."""


@dataclass(frozen=True)
class Meter:
    url: str

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return inherited | {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "none"}

    def read(self) -> dict[str, int]:
        """The requests, inputs and characters since the last reading."""
        with urlopen(f"{self.url}/meter") as reply:
            return json.load(reply)

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        return self._open([GROUNDKIT, "ingest", *arguments, "--embedder", "openai", "--json"])

    def ingest(self, *arguments: object) -> dict[str, float]:
        return self._measure(self.start(*arguments))

    def run(self, command: Sequence[object]) -> dict[str, float]:
        """For another program, whose last line of output is a JSON object."""
        return self._measure(self._open(command))

    def _open(self, command: Sequence[object]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            list(map(str, command)), env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    def _measure(self, process: subprocess.Popen[bytes]) -> dict[str, float]:
        """Memory is the peak of the whole process tree's resident sets, sampled ten times a second."""
        started, peak, output = time.perf_counter(), 0, None
        while output is None:
            try:
                output, errors = process.communicate(timeout=0.1)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    peak = max(peak, sum(member.memory_info().rss for member in (parent, *parent.children(True))))
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(errors.decode()[-3000:])
        return json.loads(output.splitlines()[-1]) | self.read() | {"seconds": seconds, "megabytes": peak >> 20}


@contextlib.contextmanager
def metered(script: Path, *flags: str) -> Iterator[Meter]:
    with subprocess.Popen(
        [sys.executable, script, "0", *flags], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield Meter(f"http://127.0.0.1:{int(server.stdout.readline())}")
        finally:
            server.kill()
