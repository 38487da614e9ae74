"""The child's side: read a call from the parent, make it, write back what happened."""

import ctypes
import enum
import gc
import os
import pickle
import signal
import sys
import time
import traceback
from typing import IO

from groundkit_core import heartbeat
from groundkit_core.errors import GroundkitError

_PR_SET_PDEATHSIG = 1
_HEAVY_S = 0.5
_COLLECT_AFTER = 20_000
"""New objects. A parser makes many that live as long as its document, and the default of 700 keeps looking at them."""


class Reply(enum.Enum):
    READY = enum.auto()
    ALIVE = enum.auto()
    RETURNED = enum.auto()
    RAISED = enum.auto()


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def serve() -> None:
    """Answer calls until the parent closes the pipe. The parent alone decides what an interrupt means."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Libraries, and the programs that they start, must find neither pipe on the standard descriptors.
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    heartbeat.listeners.append(lambda: send(replies, (Reply.ALIVE, None)))
    send(replies, (Reply.READY, None))
    gc.set_threshold(_COLLECT_AFTER)
    while calls.peek(1):
        started = time.monotonic()
        for call in pickle.load(calls):
            try:
                function, arguments = pickle.loads(call)
                send(replies, (Reply.RETURNED, function(*arguments)))
            except GroundkitError as error:
                send(replies, (Reply.RAISED, error))
            except Exception:
                send(replies, (Reply.RAISED, RuntimeError(f"in a worker process:\n{traceback.format_exc()}")))
        if sys.platform == "linux" and time.monotonic() - started > _HEAVY_S:
            # glibc keeps what a large document has freed, which can be hundreds of megabytes. musl has no such call.
            getattr(ctypes.CDLL(None), "malloc_trim", bool)(0)
