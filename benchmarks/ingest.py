"""What `groundkit ingest` costs in time, memory and billed inputs, for a first run and for each kind of change.

    uv run python benchmarks/ingest.py FOLDER METER

FOLDER is copied, never changed. METER is `embedding_meter.py`, a stand-in for a hosted API that counts what it is sent.
Every run is a whole process with default settings and the real OpenAI client.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.request import urlopen

import psutil

SETTLE_S = 2.1
"""A file younger than this is hashed on every run, which is no part of what is measured."""
REPEATS = 5


def ingest(docs: Path, meter: str, *flags: str) -> dict[str, float]:
    """Memory is the peak of the whole process tree's resident sets, sampled ten times a second."""
    command = [Path(sys.executable).with_name("groundkit"), "ingest", docs, "--embedder", "openai", "--json", *flags]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"OPENAI_BASE_URL": f"{meter}/v1", "OPENAI_API_KEY": "none"}
    started, peak, output = time.perf_counter(), 0, None
    with subprocess.Popen(
        command, cwd=docs.parent, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while output is None:
            try:
                output, errors = process.communicate(timeout=0.1)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    peak = max(peak, sum(member.memory_info().rss for member in (parent, *parent.children())))
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(errors.decode())
    with urlopen(f"{meter}/meter") as reply:
        return json.loads(output) | json.load(reply) | {"seconds": seconds, "megabytes": peak >> 20}


def changes(docs: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    def files() -> list[Path]:
        return [path for path in docs.rglob("*") if path.is_file()]

    def insert_sentence(file: Path) -> None:
        text = file.read_text(encoding="utf-8")
        at = text.index(". ", len(text) // 2) + 2
        file.write_text(f"{text[:at]}This sentence was added later. {text[at:]}", encoding="utf-8")

    yield "every file touched", lambda: [file.touch() for file in files()]
    yield "the folder renamed", lambda: (docs / "original").rename(docs / "renamed")
    if texts := [file for file in files() if file.suffix in (".md", ".txt")]:
        yield "a sentence inserted", lambda: insert_sentence(max(texts, key=lambda file: file.stat().st_size))
    yield "the folder copied", lambda: shutil.copytree(docs / "renamed", docs / "copy")


def show(work: str, run: dict[str, float]) -> None:
    counts = " | ".join(f"{run[name]:,}" for name in ("megabytes", "parsed", "inputs", "chars"))
    print(f"| {work} | {run['seconds']:.2f} | {counts} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("meter", type=Path)
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        docs = Path(stack.enter_context(tempfile.TemporaryDirectory()), "docs")
        server = stack.enter_context(subprocess.Popen([sys.executable, arguments.meter, "0"], stdout=subprocess.PIPE))
        stack.callback(server.kill)
        meter = f"http://127.0.0.1:{int(server.stdout.readline())}"
        shutil.copytree(arguments.folder, docs / "original", copy_function=shutil.copyfile)
        for folder in (docs / "original").glob("**/"):
            folder.chmod(0o755)
        time.sleep(SETTLE_S)

        print("| Work | Seconds | Peak MB | Parsed | Inputs billed | Characters billed |\n|---|---|---|---|---|---|")
        show("first run", ingest(docs, meter))
        idle = [ingest(docs, meter) for _ in range(REPEATS)]
        show("nothing changed", idle[0] | {"seconds": statistics.median(run["seconds"] for run in idle)})
        for work, change in changes(docs):
            change()
            time.sleep(SETTLE_S)
            show(work, ingest(docs, meter))
        show("a new chunk size", ingest(docs, meter, "--chunk-tokens", "400"))


if __name__ == "__main__":
    main()
