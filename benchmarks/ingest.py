"""What `groundkit ingest` costs in time, memory and billed inputs, for a first run and for each kind of change.

    uv run python benchmarks/ingest.py FOLDER METER

FOLDER is copied, never changed. METER is `embedding_meter.py`, a stand-in for a hosted API that counts what it is sent.
Every run is a whole process with default settings and the real OpenAI client.
"""

import argparse
import functools
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from metering import SETTLE_S, metered

REPEATS = 5


def copy_writable(folder: Path, copy: Path) -> None:
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    for each in copy.glob("**/"):
        each.chmod(0o755)


def insert_sentence(docs: Path) -> None:
    """In the middle of the longest Markdown file."""
    file = max(docs.rglob("*.md"), key=lambda file: file.stat().st_size)
    text = file.read_text(encoding="utf-8")
    at = text.index(". ", len(text) // 2) + 2
    file.write_text(f"{text[:at]}This sentence was added later. {text[at:]}", encoding="utf-8")


def changes(docs: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "every file touched", lambda: [file.touch() for file in docs.rglob("*") if file.is_file()]
    yield "the folder renamed", lambda: (docs / "original").rename(docs / "renamed")
    if any(docs.rglob("*.md")):
        yield "a sentence inserted", lambda: insert_sentence(docs)
    yield "the folder copied", lambda: shutil.copytree(docs / "renamed", docs / "copy")


def show(work: str, run: dict[str, float]) -> None:
    counts = " | ".join(f"{run[name]:,}" for name in ("megabytes", "parsed", "inputs", "chars"))
    print(f"| {work} | {run['seconds']:.2f} | {counts} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("meter", type=Path)
    arguments = parser.parse_args()
    with metered(arguments.meter) as meter, tempfile.TemporaryDirectory() as root:
        docs = Path(root, "docs")
        ingest = functools.partial(meter.ingest, docs, "-c", Path(root, "collection"))
        copy_writable(arguments.folder, docs / "original")
        time.sleep(SETTLE_S)

        print("| Work | Seconds | Peak MB | Parsed | Inputs billed | Characters billed |\n|---|---|---|---|---|---|")
        show("first run", ingest())
        idle = [ingest() for _ in range(REPEATS)]
        show("nothing changed", idle[0] | {"seconds": statistics.median(run["seconds"] for run in idle)})
        for work, change in changes(docs):
            change()
            time.sleep(SETTLE_S)
            show(work, ingest())
        show("a new chunk size", ingest("--chunk-tokens", "400"))


if __name__ == "__main__":
    main()
