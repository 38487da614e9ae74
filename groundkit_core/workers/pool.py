"""The parent's side: a pool whose members have time and memory limits.

The standard library's pools cannot kill one task, and they import the caller's main module again, which breaks any
script that lacks a `__main__` guard.
"""

import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, Self, TypeVar, cast

import psutil

from groundkit_core.errors import DocumentError, PassingError, SetupError
from groundkit_core.settings import Settings
from groundkit_core.workers.child import Reply, send

if sys.platform == "linux":
    import fcntl

T = TypeVar("T")
_Arguments = tuple[object, ...]

_WATCH_INTERVAL_S = 0.2
_PIPE_BYTES = 1 << 20
"""A child goes on with its next call while this much of its replies is unread."""
_RECYCLE_SHARE = 0.5
"""A child that still holds this share of the memory limit after a document is replaced."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
_SECRET = re.compile(r"GROUNDKIT_.*|.*(_KEY|PASSWORD|_SECRET|SESSION_TOKEN|_HEADERS|_URL)")


class _DiedError(DocumentError):
    """The child ended without being told to."""


class _OutgrownError(DocumentError):
    """The child was killed for its memory."""


class _Child:
    def __init__(self) -> None:
        inherited = {name: value for name, value in os.environ.items() if not _SECRET.fullmatch(name)}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", "from groundkit_core.workers.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=inherited | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(entry or "." for entry in sys.path)},
        )
        self._calls, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        if sys.platform == "linux":
            with contextlib.suppress(PermissionError):  # The system limits each user's pipes.
                fcntl.fcntl(self._replies, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._started = False
        self.is_working = False
        self.silence_s = 0.0
        """How long the call under way has been watched since it last showed progress."""
        self.memory_mb = 0
        self.killed_for: Exception | None = None

    def call(self, function: Callable[..., object], calls: list[_Arguments]) -> Iterator[tuple[Reply, Any]]:
        """What each call returned or raised, as it ends."""
        try:
            if not self._started:
                pickle.load(self._replies)
                self._started = True
            self.silence_s, self.is_working = 0, True
            send(self._calls, [pickle.dumps((function, arguments)) for arguments in calls])
            for left in reversed(range(len(calls))):
                while (reply := pickle.load(self._replies))[0] is Reply.ALIVE:
                    self.silence_s = 0
                self.silence_s, self.is_working = 0, bool(left)
                yield reply
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill(self._cause_of_death())
            raise cast(Exception, self.killed_for) from None
        except Exception as error:
            self.kill(error)  # Its further replies would be taken for those of other calls.
            raise

    def is_usable(self) -> bool:
        return self.killed_for is None and self._process.poll() is None

    def measure(self) -> None:
        with contextlib.suppress(psutil.Error):
            self.memory_mb = self._process.memory_info().rss >> 20

    def kill(self, cause: Exception) -> None:
        """Kill it and the programs that it started. The first cause given is what the call under way raises."""
        self.killed_for = self.killed_for or cause
        with contextlib.suppress(psutil.Error):
            for process in (self._process, *self._process.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        self.kill(PassingError("the run was stopped"))
        self._process.wait()
        for file in (self._calls, self._replies, self._log):
            with contextlib.suppress(OSError):
                file.close()

    def _cause_of_death(self) -> Exception:
        if self._started:
            return _DiedError("the parser crashed on this file, which is probably damaged; save or export it again")
        self._log.seek(0)
        return SetupError(f"A worker process could not start: {self._log.read()[-1000:].decode(errors='replace')}")


class WorkerPool:
    """Runs picklable functions in child processes, which start when first needed.

    A call that stalls, outgrows its memory or kills its process raises `DocumentError`.
    """

    def __init__(self, workers: int, timeout_s: float, memory_mb: int) -> None:
        self.workers = workers
        self._timeout_s, self._memory_mb = timeout_s, memory_mb
        self._threads = ThreadPoolExecutor(workers, "groundkit-worker")
        self._children: dict[int, _Child] = {}
        self._closed = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, name="groundkit-watchdog", daemon=True).start()

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.workers, settings.parse_timeout, settings.parse_memory_mb)

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self.submit_together(function, [arguments])[0]

    def submit_together(self, function: Callable[..., T], calls: Sequence[_Arguments]) -> list[Future[T]]:
        """For quick calls: one child makes them all without waiting for this process. Each still fails by itself."""
        futures: list[Future[T]] = [Future() for _ in calls]
        self._threads.submit(self._call, function, list(zip(futures, calls, strict=True)))
        return futures

    def close(self) -> None:
        """Drop the calls that wait, and kill those under way."""
        with self._lock:
            self._closed.set()
            for child in self._children.values():
                child.kill(PassingError("the run was stopped"))
        self._threads.shutdown()
        while self._children:
            self._children.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, function: Callable[..., T], calls: list[tuple[Future[T], _Arguments]]) -> None:
        waiting = deque(call for call in calls if call[0].set_running_or_notify_cancel())
        died_at = None
        while waiting:
            first = waiting[0]
            try:
                for kind, value in self._own_child().call(function, [arguments for _, arguments in waiting]):
                    future = waiting.popleft()[0]
                    future.set_exception(value) if kind is Reply.RAISED else future.set_result(value)
            except Exception as error:
                # The system, or what an earlier document left behind, may be to blame.
                if isinstance(error, _DiedError) and died_at is not waiting[0]:
                    died_at = waiting[0]
                elif not isinstance(error, _OutgrownError) or first is waiting[0]:
                    waiting.popleft()[0].set_exception(error)

    def _own_child(self) -> _Child:
        with self._lock:
            if self._closed.is_set():
                raise PassingError("the run was stopped")
            child = self._children.get(threading.get_ident())
            if child and child.is_usable() and child.memory_mb < self._memory_mb * _RECYCLE_SHARE:
                return child
            if child:
                child.close()
            child = self._children[threading.get_ident()] = _Child()
            return child

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_INTERVAL_S):
            with self._lock:
                for child in list(self._children.values()):
                    self._enforce_limits(child)

    def _enforce_limits(self, child: _Child) -> None:
        child.measure()
        if not child.is_working:
            return
        # Counted in rounds, not by the clock, which goes on while the processes are suspended.
        child.silence_s += _WATCH_INTERVAL_S
        if child.memory_mb > self._memory_mb:
            child.kill(
                _OutgrownError(f"parsing took more than {self._memory_mb} MB; raise `parse_memory_mb` and replay")
            )
        elif child.silence_s > self._timeout_s:
            child.kill(DocumentError(f"the parser stalled for {self._timeout_s:g} s; raise `parse_timeout` and replay"))
