"""Documents for tests, and waiting for things to happen."""

import contextlib
import json
import random
import socket
import time

import psutil

PATIENCE_S = 180
"""For what should take seconds. Only a test that fails waits this long."""
_RESERVATIONS = []
_SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "vas", "po", "zel", "dor", "ni"]


def prose(seed, sentences=6):
    """A paragraph that no other seed gives."""
    draw = random.Random(seed)

    def sentence():
        words = ("".join(draw.choices(_SYLLABLES, k=draw.randint(1, 3))) for _ in range(draw.randint(6, 12)))
        return " ".join(words).capitalize() + "."

    return " ".join(sentence() for _ in range(sentences))


def note(title, *paragraphs):
    return "\n\n".join([f"# {title}", *(paragraphs or [prose(title)])]) + "\n"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def notes(count, prefix=""):
    return {f"{prefix}note-{number:02}.md": note(f"Note {prefix}{number}") for number in range(count)}


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def free_port():
    """One that stays free: the system hands out none this low, and its UDP twin is held against other test runs."""
    for port in range(20_000, 32_768):
        twin = socket.socket(type=socket.SOCK_DGRAM)
        with contextlib.suppress(OSError), socket.socket() as trial:
            twin.bind(("127.0.0.1", port))
            trial.bind(("127.0.0.1", port))
            _RESERVATIONS.append(twin)
            return port
        twin.close()
    raise AssertionError("no port is free")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition, seconds=PATIENCE_S):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"did not happen within {seconds} s"
        time.sleep(0.05)
    return value
