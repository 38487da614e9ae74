"""Real kills at random moments.

uv run python benchmarks/soak.py METER --kills 200       # whole versions, no survivors, convergence
uv run python benchmarks/soak.py METER --bill FOLDER     # what six kills add to the bill; how fast Ctrl-C stops
"""

import argparse
import contextlib
import itertools
import random
import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from metering import Meter, metered

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.collection.folder import Folder

DOCUMENTS, PARTS = 40, 4
BILLED_KILLS = 6


def edit(docs: Path, draw: random.Random, edition: int, count: int) -> None:
    for number in draw.sample(range(DOCUMENTS), count):
        words = (" ".join(f"w{draw.randrange(5000)}" for _ in range(30)) for _ in range(PARTS))
        parts = (f"## Part {part}\n\nHeron edition{edition} {text}." for part, text in enumerate(words))
        file = docs / f"{number}.md"
        file.unlink(missing_ok=True) if edition and draw.random() < 0.1 else file.write_text("\n\n".join(parts))


def stop_after(process: subprocess.Popen[bytes], seconds: float, how: int = signal.SIGKILL) -> float | None:
    """Returns how long it and its children took to end, or None if it had finished."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        if process.wait(seconds):
            raise SystemExit(f"A run failed: {process.communicate()[1].decode()}")
        return None
    children, sent = psutil.Process(process.pid).children(recursive=True), time.monotonic()
    process.send_signal(how)
    process.communicate()
    while any(map(is_alive, children)):
        if time.monotonic() - sent > 10:
            raise SystemExit("A child process outlived its parent.")
        time.sleep(0.01)
    return time.monotonic() - sent


def is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def require_whole_versions(collection: Path) -> None:
    hits = sorted(Searcher(collection).search("heron", 1000, "keyword"), key=lambda hit: hit.source)
    for source, group in itertools.groupby(hits, key=lambda hit: hit.source):
        editions = Counter(re.findall(r"edition\d+", " ".join(hit.text for hit in group)))
        if list(editions.values()) != [PARTS]:
            raise SystemExit(f"{source} is served in part: {editions}")
    if len(hits) < DOCUMENTS * PARTS / 2 or Folder(collection).runs_under_way():
        raise SystemExit("Most documents are missing, or a lock outlived its run.")
    Catalog(collection).documents()


def soak(meter: Meter, root: Path, kills: int) -> None:
    docs, kept, draw = root / "docs", root / "kept", random.Random(0)
    docs.mkdir()
    edit(docs, draw, 0, DOCUMENTS)
    longest, killed, converged = meter.ingest(docs, "-c", kept)["seconds"], 0, 0
    for edition in itertools.count(1):
        edit(docs, draw, edition, 5)
        was_killed = stop_after(meter.start(docs, "-c", kept), draw.uniform(0.2, longest)) is not None
        require_whole_versions(kept)
        killed += was_killed
        longest *= 1.01 if was_killed else 0.95  # So that kills reach the end of a run, and few come after it.
        if was_killed and killed % 20 and killed < kills:
            continue
        if was_killed:
            meter.ingest(docs, "-c", kept)
        meter.ingest(docs, "-c", fresh := root / f"fresh-{edition}") if was_killed else None
        if Indexer(kept).verify().problems or (
            was_killed and list(Catalog(kept).export()) != list(Catalog(fresh).export())
        ):
            raise SystemExit(f"After {killed} kills, the collection differs from a fresh one.")
        converged += 1
        if killed >= kills:
            print(f"{killed} kills: whole versions after each, and sound after each of {converged} completed runs.")
            return


def bill(meter: Meter, root: Path, docs: Path) -> None:
    clean, draw = meter.ingest(docs, "-c", root / "clean"), random.Random(0)
    killed = paid = 0
    while killed < BILLED_KILLS:  # Each run is killed once it has sent a random share of the work.
        process, goal = meter.start(docs, "-c", root / "killed"), paid + draw.uniform(0.02, 0.12) * clean["chars"]
        while paid < goal and process.poll() is None:
            time.sleep(0.02)
            paid += meter.read()["chars"]
        if stop_after(process, 0) is None:
            break
        killed += 1
    paid += meter.ingest(docs, "-c", root / "killed")["chars"]
    print(f"{killed} kills: {paid / clean['chars'] - 1:.1%} more characters billed than in a clean run.")
    moments = (share * clean["seconds"] for share in (0.15, 0.35, 0.55, 0.75))
    stops = [stop_after(meter.start(docs, "-c", root / f"stopped-{at}"), at, signal.SIGINT) for at in moments]
    print(f"Ctrl-C: the slowest of {len(stops)} stops took {max(filter(None, stops)):.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("meter", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--bill", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
    with metered(arguments.meter) as meter, tempfile.TemporaryDirectory() as root:
        bill(meter, Path(root), arguments.bill) if arguments.bill else soak(meter, Path(root), arguments.kills)


if __name__ == "__main__":
    main()
