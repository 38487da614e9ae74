"""Runs that meet a full disk at one write after another. `test_crashes.py` starts this, with a small disk at $DISK."""

import contextlib
import itertools
import os
import shutil
from pathlib import Path

import pytest

from groundkit_core import Indexer
from groundkit_core.errors import SetupError
from tests.indexer.test_crashes import OPERATIONS, assert_recovers, rehearsed

GROWTH = float(os.environ.get("GROWTH", 4))
"""Of the room that is left, from one try to the next. 1.2 reaches more writes."""


@contextlib.contextmanager
def leaving(disk, room):
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
    yield
    ballast.unlink()


@pytest.mark.parametrize("name", OPERATIONS)
def test_it_stops_clearly_with_nothing_corrupted_and_can_be_run_again(api, docs, name):
    disk, operation = Path(os.environ["DISK"]), rehearsed(name, docs)
    for tries in itertools.count():
        collection, stop = shutil.copytree("before", disk / f"{name}-{tries}"), None
        with leaving(disk, int(16_000 * (GROWTH**tries - 1))):
            try:
                operation(Indexer(collection, workers=1))
            except (SetupError, OSError) as error:  # The command prints either as a message.
                stop = str(error)
        assert stop is None or "No space left" in stop
        assert_recovers(collection, name)
        shutil.rmtree(collection)
        if stop is None:
            break
    assert tries > 1
