"""groundkit beside LlamaIndex, LangChain and CocoIndex, on the same files and changes, as whole processes.

    uv run python benchmarks/versus.py FOLDER METER [--peers cocoindex]

Each peer gets its own environment, LanceDB, chunks of about 256 tokens and sixteen requests of 64 inputs in flight.
FOLDER is copied, never changed.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ingest import copy_writable, insert_sentence
from metering import GROUNDKIT, SETTLE_S, metered

PEERS = {file.stem.removeprefix("with_"): file for file in sorted(Path(__file__).with_name("peers").glob("with_*.py"))}
QUIET = {"COCOINDEX_DISABLE_USAGE_TRACKING": "1", "LANGSMITH_TRACING": "false", "UV_LINK_MODE": "copy"}


def python_for(script: Path) -> str:
    subprocess.run(["uv", "sync", "--quiet", "--compile-bytecode", "--script", script], check=True)
    return subprocess.check_output(["uv", "python", "find", "--script", script], text=True).strip()


def changes(docs: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "first run", lambda: None
    yield "nothing changed", lambda: None
    if any(docs.rglob("*.md")):
        yield "a sentence inserted", lambda: insert_sentence(docs)
    if folders := [path for path in docs.iterdir() if path.is_dir()]:
        smallest = min(folders, key=lambda folder: len(list(folder.rglob("*"))))
        yield f"a folder of {len(list(smallest.rglob('*.*')))} files renamed", lambda: smallest.rename(docs / "renamed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("meter", type=Path)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    arguments = parser.parse_args()
    os.environ.update(QUIET)
    commands = {name: [python_for(PEERS[name]), PEERS[name]] for name in arguments.peers}
    with metered(arguments.meter) as meter, tempfile.TemporaryDirectory() as root:

        def run(name: str, docs: Path, store: Path) -> dict[str, float]:
            ours = [GROUNDKIT, "ingest", docs, "-c", store, "--embedder", "openai", "--json"]
            return meter.run([*commands[name], docs, store] if name in commands else ours)

        docs, warm = Path(root, "docs"), Path(root, "warm")
        copy_writable(arguments.folder, docs)
        warm.mkdir()
        (warm / "note.md").write_text("# Warming up\n\nEach program first reads this, untimed.\n")
        names = ["groundkit", *commands]
        for name in names:
            run(name, warm, Path(root, "discarded"))
            shutil.rmtree(Path(root, "discarded"))
        print(f"| Seconds, peak MB, characters billed | {' | '.join(names)} | Speed-up |\n{'|---' * (len(names) + 2)}|")
        for work, change in changes(docs):
            change()
            time.sleep(SETTLE_S)
            ours, *theirs = runs = [run(name, docs, Path(root, name)) for name in names]
            cells = " | ".join(f"{each['seconds']:.2f} s, {each['megabytes']:,} MB, {each['chars']:,}" for each in runs)
            print(f"| {work} | {cells} | {min(each['seconds'] for each in theirs) / ours['seconds']:.1f} |", flush=True)


if __name__ == "__main__":
    main()
