"""CPU time and peak memory of parsing and chunking each format, on a generated large file and one a tenth its size.

    uv run python benchmarks/formats.py [EXTENSION...] [--scale 1]
    uv run python benchmarks/formats.py --folder FOLDER

Each file is measured in a new process. What a format costs only once there, mostly imports, is given apart. `Growth` is
the large file's time over ten times the small one's, so 1 is linear. A container is timed with its members.
With `--folder`, its files are timed, by format; PDFs and images have benchmarks of their own.
"""

import argparse
import contextlib
import multiprocessing
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from samples import SAMPLES

from groundkit_core.embedding.tokens import Counting, load_budget
from groundkit_core.errors import DocumentError
from groundkit_core.gates.amendments import Amendments
from groundkit_core.parsing.formats import CONTAINERS
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.sources.content import identify
from groundkit_core.sources.origin import Origin, list_parts
from groundkit_core.workers.jobs import ChunkOrder, prepare

T = TypeVar("T")
ORDER = ChunkOrder("", "", 0.5, Counting(None, 256), "", Amendments())
MAX_MB = 1024
HEAD = "MB | Chunks | First call, s | Parse, s | Chunk, s | Peak MB"


class Cost(NamedTuple):
    first_call: float
    parse: float
    chunk: float
    chunks: int
    peak_mb: int


def apart(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write(folder: Path, extension: str, count: int) -> Path:
    content, path = SAMPLES[extension][2](count), folder / f"{count}.{extension}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def origin_of(path: Path) -> Origin | None:
    content = identify(str(path), MAX_MB)
    return content and Origin(str(path), content.digest, content.format)


def cpu_seconds() -> float:
    """With that of LibreOffice."""
    return time.process_time() + sum(os.times()[2:4])


def prepared(path: Path) -> tuple[float, float, int]:
    """The seconds of parsing and of the rest, and the chunks."""
    origin = origin_of(path)
    assert origin
    started, chunking, chunks = cpu_seconds(), 0.0, 0
    parts = list_parts(origin, ParseOptions()) if origin.format in CONTAINERS else []
    members = [
        Origin(str(path), part.digest, part.format, part.member) for part in parts if part.digest and part.format
    ]
    for each in (origin, *members):
        with contextlib.suppress(DocumentError):
            _, chunked = prepare(each, ParseOptions(), ORDER)
            assert chunked
            chunking, chunks = chunking + chunked.counts["chunk_seconds"], chunks + int(chunked.counts["chunks_made"])
    return cpu_seconds() - started - chunking, chunking, chunks


def measure(first: Path, paths: Sequence[Path]) -> Cost:
    time.perf_counter = time.process_time  # So that the job's own timing is of CPU too.
    load_budget(ORDER.counting)
    first_call = sum(prepared(first)[:2]) - sum(prepared(first)[:2])
    parse, chunk, chunks = map(sum, zip(*map(prepared, paths), strict=True))
    status = Path("/proc/self/status").read_text()  # `ru_maxrss` would start from the parent's.
    return Cost(first_call, parse, chunk, int(chunks), int(status.partition("VmHWM:")[2].split()[0]) >> 10)


def cells(paths: Sequence[Path], cost: Cost) -> str:
    size = sum(path.stat().st_size for path in paths) / 1e6
    return (
        f"{size:.1f} | {cost.chunks:,} | {cost.first_call:.2f} | {cost.parse:.2f} | {cost.chunk:.2f} | {cost.peak_mb}"
    )


def time_generated(extensions: Sequence[str], scale: float) -> None:
    print(f"| Format | Large file | {HEAD} | Small file, s | Small file, MB | Growth |\n" + "|---" * 11 + "|")
    for extension in extensions:
        count = round(SAMPLES[extension][0] * scale)
        with tempfile.TemporaryDirectory() as folder:
            first, *paths = (apart(write, Path(folder), extension, each) for each in (1, count // 10, count))
            small, large = (apart(measure, first, [path]) for path in paths)
            seconds = small.parse + small.chunk
            print(
                f"| {extension} | {count:,} {SAMPLES[extension][1]} | {cells(paths[1:], large)} | {seconds:.2f} | "
                f"{small.peak_mb} | {(large.parse + large.chunk) / seconds / 10:.1f} |",
                flush=True,
            )


def time_folder(folder: Path, formats: Sequence[str]) -> None:
    found = defaultdict(list)
    for path in sorted(filter(Path.is_file, folder.rglob("*")), key=lambda path: path.stat().st_size):
        if (origin := origin_of(path)) and origin.format not in ("pdf", "image"):
            found[origin.format].append(path)
    print(f"| Format | Files | {HEAD} |\n" + "|---" * 8 + "|")
    for format in formats or sorted(found):
        paths = found[format]
        print(f"| {format} | {len(paths)} | {cells(paths, apart(measure, paths[0], paths))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="EXTENSION")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    if arguments.folder:
        time_folder(arguments.folder, arguments.only)
    else:
        time_generated(arguments.only or list(SAMPLES), arguments.scale)


if __name__ == "__main__":
    main()
