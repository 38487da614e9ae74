"""The CPU time and bytes that sizing starts from.

    uv run python benchmarks/dagster_sizing.py stages FOLDER METER
    uv run python benchmarks/dagster_sizing.py scale COUNT METER

`stages` takes FOLDER through Dagster's assets. `scale` times the sensor and a one-file run beside COUNT small files,
which are really listed and hashed; their results are rows written straight into the manifest, without chunks.
"""

import contextlib
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from dagster_speed import metered_folder
from metering import SETTLE_S

from groundkit_core import Catalog, Indexer
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from tests.orchestration.driving import STAGES, Driver

_AS_IF_INGESTED = """
    CREATE TEMP TABLE new AS FROM document_state WHERE has_work;
    INSERT INTO parses SELECT p.* REPLACE (parse_key AS key, new.digest AS digest) FROM parses p, new;
    INSERT INTO chunkings SELECT c.* REPLACE (chunk_key AS key, new.digest AS digest) FROM chunkings c, new;
    INSERT INTO published SELECT source, path, chunk_key, parse_key, attributes, 0 FROM new"""


@contextlib.contextmanager
def measured(work: str) -> Iterator[None]:
    def used() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    before = used()
    yield
    print(f"| {work} | {used() - before:.2f} CPU seconds |", flush=True)


def show_bytes(**folders: Path) -> None:
    for name, path in folders.items():
        size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        print(f"| {name} | {size / 1e6:.2f} MB |")


def warm_up(driver: Driver) -> None:
    """Imports are paid once a run, and are no part of a stage's cost."""
    Path("docs").mkdir()
    Path("docs/first.md").write_text("# First\n\nThe first note.\n")
    time.sleep(SETTLE_S)
    Indexer().add_source("docs")
    with measured("a first run of one file, with the stages' imports"):
        driver()


def stages(driver: Driver, folder: Path) -> None:
    Indexer().add_source(folder, name="measured")
    with measured("listing and hashing"):
        batches = Indexer().discover().batches
    driver.instance.add_dynamic_partitions("groundkit_batches", list(batches))
    for asset in STAGES:
        with measured(f"`{asset}` with its checks"):
            if not all(driver.only(batch, asset).success for batch in batches):
                sys.exit("A run failed.")
    records, root = Catalog().documents(), Folder().path
    print(f"| documents, pages, batches | {len(records)}, {sum(r.pages or 0 for r in records)}, {len(batches)} |")
    with Manifest(Folder()).transaction() as manifest:
        print("| chunks, tokens | {}, {} |".format(*manifest.rows("SELECT sum(chunks), sum(tokens) FROM chunkings")[0]))
    Manifest(Folder()).rewrite()
    show_bytes(source=folder, **{name: root / name for name in ("parsed", "chunks", "vectors", "index")})


def scale(driver: Driver, count: int) -> None:
    for number in range(count):
        (folder := Path(f"docs/{number // 500}")).mkdir(exist_ok=True)
        (folder / f"{number}.md").write_text(f"# Note {number}\n")
    time.sleep(SETTLE_S)
    Indexer().discover()
    with measured("a tick that requests runs"):
        driver.evaluate()
    with Manifest(Folder()).transaction() as manifest:
        manifest.rows(_AS_IF_INGESTED)
    Indexer().publish()
    while "found finished" in driver.evaluate().skip_message:
        pass
    with measured("a tick with nothing to do"):
        print(f"| it says | {driver.evaluate().skip_message} |")
    Path("docs/new.md").write_text("# New\n\nA new note.\n")
    time.sleep(SETTLE_S)
    (batch,) = Indexer().discover().batches
    driver.instance.add_dynamic_partitions("groundkit_batches", [batch])
    with measured("a run of one file"):
        if not driver.only(batch, *STAGES).success:
            sys.exit("The run failed.")
    Manifest(Folder()).rewrite()
    show_bytes(manifest=Folder().path / "manifest.duckdb")


if __name__ == "__main__":
    part, given, meter = sys.argv[1:]
    argument = int(given) if part == "scale" else Path(given).resolve()
    with metered_folder(Path(meter), "--instant"), dg.instance_for_test() as instance:
        warm_up(own := Driver(instance))
        {"stages": stages, "scale": scale}[part](own, argument)
