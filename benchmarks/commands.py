"""What a user waits for, apart from an ingest, in a small collection and in a large one.

    uv run python benchmarks/commands.py METER [--documents 200 20000] [--keep FOLDER] [--cpu]

The documents are made-up notes, which the meter embeds at once. Commands and Python scripts are timed as whole
processes, and requests on a server that is already running. Each figure is the median of `--times` tries.
"""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import psutil
from metering import GROUNDKIT, SETTLE_S, Meter, metered
from scale import write_notes
from stopwatch import Times, timed

QUERY, DOCUMENT = "w7 w120 w4051", "0/7.md"
COMMANDS = [
    ["status"],
    ["documents"],
    ["search", QUERY],
    ["search", QUERY, "--mode", "keyword"],
    ["plan"],
    ["export"],
    ["verify"],
    ["metrics"],
    ["explain", DOCUMENT],
]
SCRIPT = "import sys; from groundkit_core import Searcher; Searcher(sys.argv[1]).search(sys.argv[2])"
PAGES = {
    "overview": "",
    "documents": "documents",
    "a document": f"document?{urlencode({'source': 'docs', 'path': DOCUMENT})}",
    "search": f"search?{urlencode({'q': QUERY})}",
    "review": "review",
    "quarantine": "quarantine",
}

Trial = Callable[[], Times]


def build(meter: Meter, root: Path, count: int) -> Path:
    if not (docs := root / "docs").exists():
        write_notes(docs, count)
        time.sleep(SETTLE_S)
    meter.ingest(docs, "-c", root / "collection")
    return root / "collection"


def processes(meter: Meter, collection: Path) -> Iterator[tuple[str, Trial]]:
    commands: dict[str, list[object]] = {"`--help`": [GROUNDKIT, "--help"]}
    for words in COMMANDS:
        shown = " ".join(word for word in words if word not in (QUERY, DOCUMENT))
        commands[f"`{shown}`"] = [GROUNDKIT, *words, "-c", collection]
    commands["Python: a script that searches once"] = [sys.executable, "-c", SCRIPT, collection, QUERY]
    return ((name, partial(timed, command, meter.environment)) for name, command in commands.items())


@contextlib.contextmanager
def requests(meter: Meter, collection: Path) -> Iterator[dict[str, Trial]]:
    command = [GROUNDKIT, "serve", "-c", collection, "--port", "0"]
    with subprocess.Popen(command, env=meter.environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            body, kind = json.dumps({"query": QUERY}).encode(), {"Content-Type": "application/json"}
            asked = {"HTTP: search": Request(f"{url}/search", body, kind), "HTTP: status": Request(f"{url}/status")}
            asked |= {f"Inspector: {name}": Request(f"{url}/inspector/{path}") for name, path in PAGES.items()}
            yield {name: partial(fetch, request, psutil.Process(server.pid)) for name, request in asked.items()}
        finally:
            server.terminate()


def fetch(request: Request, server: psutil.Process) -> Times:
    used, started = sum(server.cpu_times()[:2]), time.perf_counter()
    with urlopen(request) as reply:
        reply.read()
    return Times(time.perf_counter() - started, sum(server.cpu_times()[:2]) - used)


def measure(meter: Meter, collection: Path, tries: int) -> dict[str, list[Times]]:
    """The first request of each kind has a row of its own, since it may load or work out what later ones reuse."""
    found = {name: [trial() for _ in range(tries)] for name, trial in processes(meter, collection)}
    with requests(meter, collection) as trials:
        for name, trial in trials.items():
            found[f"{name}, first"], found[name] = [trial()], [trial() for _ in range(tries)]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("meter", type=Path)
    parser.add_argument("--documents", type=int, nargs="+", default=[200, 20_000])
    parser.add_argument("--times", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which the collections stay for the next run")
    parser.add_argument("--cpu", action="store_true", help="show CPU time, which other programs disturb less")
    arguments = parser.parse_args()
    with metered(arguments.meter, "--instant") as meter, tempfile.TemporaryDirectory() as scratch:
        collections = (build(meter, Path(arguments.keep or scratch, str(size)), size) for size in arguments.documents)
        columns = [measure(meter, collection, arguments.times) for collection in collections]
    sizes = " | ".join(f"{size:,} documents" for size in arguments.documents)
    print(f"| {'CPU seconds' if arguments.cpu else 'Seconds'} | {sizes} |\n{'|---' * (len(columns) + 1)}|")
    for name in columns[0]:
        medians = (statistics.median(t.cpu if arguments.cpu else t.wall for t in column[name]) for column in columns)
        print(f"| {name} | {' | '.join(f'{median:.2f}' for median in medians)} |")


if __name__ == "__main__":
    main()
