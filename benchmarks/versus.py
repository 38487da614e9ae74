"""groundkit beside LlamaIndex, LangChain and CocoIndex, on the same files and changes, as whole processes.

    uv run python benchmarks/versus.py FOLDER METER [--peers cocoindex] [--rounds 3]

Each peer gets its own environment, LanceDB, chunks of about 256 tokens and 1,024 inputs in flight, as groundkit has: in
eight requests or in sixteen, whichever is quicker for it. Each figure is the median of the rounds.
FOLDER is copied, never changed.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from ingest import copy_writable, insert_sentence
from metering import GROUNDKIT, SETTLE_S, Meter, metered

PEERS = {file.stem.removeprefix("with_"): file for file in sorted(Path(__file__).with_name("peers").glob("with_*.py"))}
QUIET = {"COCOINDEX_DISABLE_USAGE_TRACKING": "1", "LANGSMITH_TRACING": "false", "UV_LINK_MODE": "copy"}
_SHOWN = ("seconds", "megabytes", "chars")

Figures = dict[str, float]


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


def one_round(meter: Meter, folder: Path, peers: dict[str, list[object]]) -> Iterator[tuple[str, str, Figures]]:
    """The work, the program and its figures."""

    def run(name: str, docs: Path, store: Path) -> Figures:
        ours = [GROUNDKIT, "ingest", docs, "-c", store, "--embedder", "openai", "--json"]
        return meter.run([*peers[name], docs, store] if name in peers else ours)

    with tempfile.TemporaryDirectory() as root:
        docs, warm, names = Path(root, "docs"), Path(root, "warm"), ["groundkit", *peers]
        copy_writable(folder, docs)
        warm.mkdir()
        (warm / "note.md").write_text("# Warming up\n\nEach program first reads this, untimed.\n")
        for name in names:
            run(name, warm, Path(root, "discarded"))
            shutil.rmtree(Path(root, "discarded"))
        for work, change in changes(docs):
            change()
            time.sleep(SETTLE_S)
            yield from ((work, name, run(name, docs, Path(root, name))) for name in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("meter", type=Path)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ.update(QUIET)
    peers = {name: [python_for(PEERS[name]), PEERS[name]] for name in arguments.peers}
    found: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    with metered(arguments.meter) as meter:
        for _ in range(arguments.rounds):
            for work, name, figures in one_round(meter, arguments.folder, peers):
                found[work][name].append(figures)
    print(f"| Seconds, peak MB, characters billed | groundkit | {' | '.join(peers)} | Speed-up |")
    print("|---" * (len(peers) + 3) + "|")
    for work, programs in found.items():
        rows = [[median(run[key] for run in runs) for key in _SHOWN] for runs in programs.values()]
        cells = " | ".join("{:.2f} s, {:,.0f} MB, {:,.0f}".format(*row) for row in rows)
        print(f"| {work} | {cells} | {min(row[0] for row in rows[1:]) / rows[0][0]:.1f} |")


if __name__ == "__main__":
    main()
