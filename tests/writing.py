"""Documents for tests, and waiting for things to happen."""

import json
import random
import socket
import time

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
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"did not happen within {seconds} s"
        time.sleep(0.05)
    return value
