"""Simulating the death of a run between two writes."""

import contextlib
import itertools
import os

import pytest

from groundkit_core.collection import manifest


class Crash(BaseException):
    pass


@contextlib.contextmanager
def dying_at(boundary):
    """From that boundary on, no transaction begins and no file is completed. The list says whether it came."""
    passed, died = itertools.count(), []

    def guarded(function):
        def call(*arguments):
            if next(passed) >= boundary:
                died.append(True)
                raise Crash
            return function(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(manifest.Transaction, "__init__", guarded(manifest.Transaction.__init__))
        patch.setattr(os, "fsync", guarded(os.fsync))
        yield died
