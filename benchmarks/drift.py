"""Whether drift alarms come when they should and only then: on real files, and in simulation.

    uv run python benchmarks/drift.py [CORPORA] [--seed N]

CORPORA holds `pages`, `tables`, `manual` and `scans`. Without it, the simulation runs. Settings are the defaults.
Nothing is embedded, since no alarm depends on that: each run is `discover`, `parse` and `chunk`.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from degrading import blur, fax, low_resolution
from PIL import Image

from groundkit_core import Indexer
from groundkit_core.metrics.alarms import Alarm
from groundkit_core.metrics.surprise import find_rise
from groundkit_core.settings import validate

ORDINARY_RUNS = 20
DAMAGE = ((blur, 1.5), (low_resolution, 1.5), (fax, 1.5), (blur, 1.0))
DEFAULTS = validate({})


def run(indexer: Indexer) -> list[Alarm]:
    indexer.discover()
    return [*indexer.parse().alarms, *indexer.chunk().alarms]


def deliveries(files: Sequence[Path], draw: random.Random) -> Iterator[Sequence[Path]]:
    """A third of the files at first, and the rest in runs of uneven size."""
    cuts = [
        len(files) // 3,
        *sorted(draw.sample(range(len(files) // 3 + 1, len(files)), ORDINARY_RUNS - 1)),
        len(files),
    ]
    return (files[start:end] for start, end in zip([0, *cuts], cuts, strict=False))


def on_real_files(corpora: Path, work: Path, draw: random.Random) -> None:
    pdfs = sorted([*corpora.glob("pages/docs/*.pdf"), *corpora.glob("tables/docs/*.pdf")])
    sources = {
        "reports": draw.sample(pdfs, len(pdfs)),
        "manual": draw.sample(sorted(corpora.glob("manual/**/*.md")), 300),
    }
    indexer = Indexer(work / "collection", embedder="openai")
    for name in sources:
        (work / name).mkdir()
        indexer.add_source(work / name)
    for number, parts in enumerate(zip(*(deliveries(files, draw) for files in sources.values()), strict=True)):
        for name, files in zip(sources, parts, strict=True):
            for index, file in enumerate(files):
                shutil.copy(file, work / name / f"{number}-{index}-{file.name}")
        show(f"run {number}: {' and '.join(str(len(files)) for files in parts)} files", run(indexer))
    for file, (damage, strength) in zip(
        draw.sample(sorted(corpora.glob("scans/docs/*")), len(DAMAGE)), DAMAGE, strict=True
    ):
        image = damage(Image.open(file).convert("L"), strength)
        for name in sources:
            image.save(work / name / f"{damage.__name__}-{file.name}")
    show(f"{len(DAMAGE)} bad scans in each source", run(indexer))
    show("nothing new", run(indexer))


def show(what: str, alarms: Sequence[Alarm]) -> None:
    print(f"{what}: {len(alarms)} alarms", flush=True)
    for alarm in alarms:
        print(f"  {alarm.metric} (chance {alarm.chance:.1g}): {alarm.message}")


def documents(count: int, rate: float, draw: random.Random) -> list[float]:
    """Half have one page. The others have twelve, whose faults have a correlation of 0.5."""

    def share(pages: int) -> float:
        own = draw.betavariate(rate, 1 - rate) if 0 < rate < 1 else rate
        return sum(draw.random() < own for _ in range(pages)) / pages

    return [share(draw.choice((1, 12))) for _ in range(count)]


def alarmed(new: list[float], history: list[float]) -> int | None:
    """How many earlier documents the alarm takes in, if there is one."""
    rise = find_rise(new, history, None, DEFAULTS.alarm_change)
    return rise.earlier if rise and rise.chance < DEFAULTS.alarm_chance else None


def false_alarms(rate: float, correlation: float, draw: random.Random, sources: int = 100, runs: int = 50) -> float:
    """With a `correlation`, each run has a rate of its own around the source's."""
    raised = 0
    for _ in range(sources):
        history = documents(draw.choice((10, 50, 300)), rate, draw)
        for _ in range(runs):
            weight = 1 / correlation - 1 if correlation else 0
            own = draw.betavariate(rate * weight, (1 - rate) * weight) if correlation else rate
            new = documents(draw.choice((1, 1, 2, 3, 5, 10, 30, 100)), own, draw)
            earlier = alarmed(new, history)
            history = (new + history)[:1000] if earlier is None else history[earlier:]
            raised += earlier is not None
    return raised / (sources * runs)


def simulate(draw: random.Random) -> None:
    print("| Usual rate | Steady | Correlation 0.01 | Correlation 0.05 |")
    for rate in (0.01, 0.05, 0.2, 0.5):
        print(f"| {rate:.0%} | {' | '.join(f'{false_alarms(rate, each, draw):.2%}' for each in (0, 0.01, 0.05))} |")
    sizes, tries = (2, 3, 5, 10, 30, 100), 200
    print(f"\n| Change | {' | '.join(map(str, sizes))} |")
    for usual, now in ((0, 1), (0.05, 1), (0.2, 1), (0.01, 0.5), (0.01, 0.2), (0.2, 0.5)):
        histories = [documents(200, usual, draw) for _ in range(tries)]
        caught = (sum(alarmed(documents(size, now, draw), past) is not None for past in histories) for size in sizes)
        print(f"| {usual:.0%} to {now:.0%} | {' | '.join(f'{count / tries:.0%}' for count in caught)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.corpora:
        with tempfile.TemporaryDirectory() as work:
            on_real_files(arguments.corpora, Path(work), random.Random(arguments.seed))
    else:
        simulate(random.Random(arguments.seed))


if __name__ == "__main__":
    main()
