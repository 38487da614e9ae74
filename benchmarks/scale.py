"""How time and memory grow with the collection.

    uv run python benchmarks/scale.py METER --documents 1000 10000 100000
    uv run --with pypdf python benchmarks/scale.py METER --pdfs FOLDER --times 10

Small documents are made up, and the meter answers them at once. Each copy of a PDF gets other bytes, so it is parsed
again, and another date, so its chunks are embedded again.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from metering import SETTLE_S, Meter, metered

_A_FOLDER = 500


def write_notes(docs: Path, count: int) -> None:
    draw = random.Random(0)
    for number in range(count):
        (folder := docs / str(number // _A_FOLDER)).mkdir(parents=True, exist_ok=True)
        sentences = (" ".join(f"w{int(draw.paretovariate(0.3)) % 50_000}" for _ in range(10)) for _ in range(4))
        (folder / f"{number}.md").write_text(f"# Note {number}\n\n{'. '.join(sentences)}.\n")


def write_copies(docs: Path, originals: Path, times: int) -> None:
    from pypdf import PdfWriter

    for file in sorted(originals.glob("*.pdf")):
        writer = PdfWriter(clone_from=file)
        for copy in range(times):
            (docs / str(copy)).mkdir(parents=True, exist_ok=True)
            writer.add_metadata({"/CreationDate": f"D:{2010 + copy}0615"})
            writer.write(docs / str(copy) / file.name)


def measure(meter: Meter, docs: Path) -> None:
    arguments = docs, "-c", docs.with_name("collection")
    time.sleep(SETTLE_S)
    first = meter.ingest(*arguments)
    idle = statistics.median(meter.ingest(*arguments)["seconds"] for _ in range(3))
    (docs / "0" / "0.md").write_text("# Edited\n\nOne document has changed.\n")
    edit = meter.ingest(*arguments)["seconds"]
    counts = f"{first['discovered']:,} | {first['inputs']:,}"
    print(f"| {counts} | {first['seconds']:.1f} | {first['megabytes']:,} | {idle:.2f} | {edit:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("meter", type=Path)
    parser.add_argument("--documents", type=int, nargs="*", default=[])
    parser.add_argument("--pdfs", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    print(
        "| Documents | Chunks embedded | First run, s | Peak MB | Nothing changed, s | One edit, s |\n"
        + "|---" * 6
        + "|"
    )
    with metered(arguments.meter, "--instant") as meter:
        for count in [*arguments.documents, *[None] * bool(arguments.pdfs)]:
            with tempfile.TemporaryDirectory() as root:
                docs = Path(root, "docs")
                write_notes(docs, count) if count else write_copies(docs, arguments.pdfs, arguments.times)
                measure(meter, docs)


if __name__ == "__main__":
    main()
