"""What it costs to look at a large folder: a run with nothing to do, a sensor's tick, and one edit.

    python -m benchmarks.listing FOLDER [--files 100000]

One file is ingested for real. The others are listed for real, and the manifest is given copies of that file's results
for them, so the search index stays small: this measures the listing and the manifest, not the index.
"""

import argparse
import os
import time
from pathlib import Path

from groundkit_core import Indexer
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from tests.fake_openai import KEY, FakeOpenAI
from tests.writing import note, write

_SETTLING_S = 2.1


def fill(indexer: Indexer, docs: Path, files: int) -> None:
    write(docs, {f"{n // 100}/note-{n}.md": f"# Note {n}\n\nThis is note {n}.\n" for n in range(files - 1)})
    write(docs, {"first.md": note("First")})
    time.sleep(_SETTLING_S)
    indexer.add_source(docs, include=["first.md"])
    indexer.sync()
    indexer.add_source(docs, include=[])
    indexer.discover()
    with Manifest(Folder(indexer.collection)).transaction() as manifest:
        others = "(FROM documents WHERE path != 'first.md') d"
        for table, key in (("parses", "parse_key"), ("chunkings", "chunk_key")):
            manifest.rows(
                f"INSERT INTO {table} SELECT t.* REPLACE (d.{key} AS key, d.digest AS digest) FROM {table} t, {others}"
            )
        served = "source, path, chunk_key, parse_key, 0 AS revision"
        manifest.rows(f"INSERT INTO published BY NAME SELECT {served} FROM {others}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files and the collection are made, or were before")
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    docs, collection = arguments.folder / "docs", arguments.folder / "collection"
    with FakeOpenAI() as api:
        os.environ["OPENAI_API_KEY"] = KEY
        indexer = Indexer(collection, embedder="openai:text-embedding-3-small", base_url=api.url)
        if not collection.exists():
            fill(indexer, docs, arguments.files)

        def edit() -> None:
            write(docs, {"first.md": note(str(time.time()))})
            assert indexer.sync().indexed == 1

        edit()  # Loads the libraries.
        steps = {"nothing to do": indexer.sync, "sensor tick": lambda: indexer.discover(glance=True), "one edit": edit}
        for name, step in steps.items():
            wall, cpu = time.perf_counter(), time.process_time()
            step()
            print(f"{name:<14}{time.perf_counter() - wall:6.2f} s, {time.process_time() - cpu:.2f} s of CPU here")
        api.shutdown()


if __name__ == "__main__":
    main()
