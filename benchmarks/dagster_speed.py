"""What Dagster adds to the command line's time, and what a second worker gains.

    uv run python benchmarks/dagster_speed.py overhead FOLDER METER
    uv run python benchmarks/dagster_speed.py workers FOLDER METER

FOLDER is copied, never changed. METER is `embedding_meter.py`, a stand-in for a hosted API. `workers` needs the servers
that `.ci/servers` installs.
"""

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
import psutil
from ingest import copy_writable
from metering import SETTLE_S, Meter, metered

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.cli.dev import write_instance
from tests.orchestration.deployment import dev, soon, worker
from tests.servers import postgres, redis


def cpu_seconds() -> float:
    """Of all processes that this one has started, living or not."""
    ended, living = resource.getrusage(resource.RUSAGE_CHILDREN), 0.0
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            living += sum(child.cpu_times()[:4])
    return ended.ru_utime + ended.ru_stime + living


def overhead(files: Path, meter: Meter) -> None:
    """Dagster is up and watching an empty folder. Its time runs from the files' arrival to the end of the last run."""
    before = cpu_seconds()
    by_hand = meter.ingest(files)
    print("| Work | Seconds | CPU seconds |\n|---|---|---|")
    print(f"| the command line | {by_hand['seconds']:.1f} | {cpu_seconds() - before:.1f} |", flush=True)

    (docs := Path("watched")).mkdir()
    with dev(
        str(docs), "-c", "watching", *(f"--set={job}_cron=0 0 1 1 *" for job in ("reconcile", "maintenance"))
    ) as ui:

        def ended() -> float | None:
            runs = ui.ask("{ runsOrError { ... on Runs { results { status endTime } } } }")["runsOrError"]["results"]
            if any(run["status"] == "FAILURE" for run in runs):
                sys.exit("A run failed.")
            is_over = runs and all(run["endTime"] for run in runs) and not Catalog("watching").documents(["pending"])
            return max(run["endTime"] for run in runs) if is_over else None

        soon(Path("watching/manifest.duckdb").exists)  # The sensor has ticked.
        time.sleep(SETTLE_S)
        before, started = cpu_seconds(), time.time()
        files.rename(docs / "files")
        seconds = soon(ended) - started
        print(f"| Dagster, in {len(ui.runs())} runs | {seconds:.1f} | {cpu_seconds() - before:.1f} |", flush=True)
        if Catalog("watching").status().chunks != Catalog().status().chunks:
            sys.exit("The two collections differ.")

        searcher, waits = Searcher("watching"), []
        for word in ("axolotl", "quokka"):
            before, started = cpu_seconds(), time.time()
            (docs / f"{word}.md").write_text(f"# Sighting\n\nWe saw the {word} today.\n")
            while not searcher.search(word, mode="keyword"):
                time.sleep(0.5)
            waits.append(time.time() - started)
            soon(ended)
            print(f"| a dropped file, until it is found | {waits[-1]:.1f} | {cpu_seconds() - before:.1f} |", flush=True)
    print(f"\nDagster takes {seconds / by_hand['seconds']:.2f} times as long. The longest wait is {max(waits):.1f} s.")


def workers(files: Path, meter: Meter) -> None:
    """The first batch of the folder is parsed on workers with one slot each, which have parsed before."""
    with postgres() as database, redis() as broker, contextlib.ExitStack() as stack:
        settings = {"POSTGRES_URL": database, "BROKER_URL": broker, "FILE_STORE": str(Path("store").resolve())}
        settings["COLLECTION"] = str(Path("spread").resolve())
        os.environ.update({f"GROUNDKIT_{name}": value for name, value in settings.items()})
        os.environ.update(Indexer().settings.dagster_variables, DAGSTER_HOME=str(Path("home").resolve()))
        write_instance(Path("home"), is_on_postgres=True)
        instance = stack.enter_context(dg.DagsterInstance.get())
        stack.enter_context(worker("groundkit-collection", Path("keeper").resolve(), "keeper"))
        stack.enter_context(worker("groundkit-parse", Path("one").resolve(), "one"))
        with worker("groundkit-parse", Path("two").resolve(), "two"):
            smallest = sorted((file for file in files.rglob("*") if file.is_file()), key=lambda f: f.stat().st_size)
            parse(instance, smallest[:4])
            two = parse(instance, [files])
        one = parse(instance, [files])
    print("| Workers | Seconds of parsing | With handing out and taking back | CPU seconds |\n|---|---|---|---|")
    for count, figures in enumerate((one, two), 1):
        print(f"| {count} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
    print(
        f"\nTwo parse {one[0] / two[0]:.2f} times as fast as one, and {one[1] / two[1]:.2f} times for the whole asset."
    )


def parse(instance: dg.DagsterInstance, sources: list[Path]) -> tuple[float, float, float]:
    shutil.rmtree("spread", ignore_errors=True)
    Indexer().add_sources(sources)
    batch = Indexer().discover().batches[0]
    instance.add_dynamic_partitions("groundkit_batches", [batch])
    command = (
        f"-m dagster asset materialize -m groundkit_dagster.definitions --select parsed_documents --partition {batch}"
    )
    before = cpu_seconds()
    if (done := subprocess.run([sys.executable, *command.split()], capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    steps = instance.get_run_step_stats(instance.get_runs(limit=1)[0].run_id)

    def span(word: str) -> float:
        chosen = [step for step in steps if word in step.step_key]
        return max(step.end_time for step in chosen) - min(step.start_time for step in chosen)

    return span("parse_parcel"), span("parsed_documents."), cpu_seconds() - before


@contextlib.contextmanager
def metered_folder(script: Path, *flags: str) -> Iterator[Meter]:
    """Within a new current folder, with the meter as every process's embedder."""
    with metered(script, *flags) as meter, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(meter.environment, GROUNDKIT_EMBEDDER="openai")
        yield meter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("overhead", "workers"))
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("meter", type=Path)
    arguments = parser.parse_args()
    with metered_folder(arguments.meter) as meter:
        copy_writable(arguments.folder, files := Path("files").resolve())
        time.sleep(SETTLE_S)
        {"overhead": overhead, "workers": workers}[arguments.part](files, meter)


if __name__ == "__main__":
    main()
