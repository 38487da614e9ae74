"""Whether the confidence scores find what was read badly, and leave alone what was read well.

    uv run python benchmarks/confidence.py CORPORA [--only pages tables clean ocr] [--seed N]

pages   the share of the tenth of `pages` that parse worst that is among the fifth that score lowest
tables  how well a table's score parts misread tables from right ones, on real tables printed in many styles
clean   the shares of the pages of `filings` and `manual` that are held and that are flagged
ocr     `ocr_score` against the character error rate, on degraded scans and printed passages (four minutes)
"""

import argparse
import io
import itertools
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import correlation, median

import degrading
import restyling

from groundkit_core.parsing.confidence import UNSURE
from groundkit_core.parsing.document import Cell, ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes
from groundkit_core.parsing.render import to_markdown

HELD = 0.5
RIGHT_TABLE, BAD_TABLE = 0.9, 0.7
"""F1 of the pairs of neighbouring cells."""
UNREADABLE = 0.2
"""The character error rate at which two words in three are misspelt."""
OCR_BANDS = (0.0, 0.25, 0.45, 0.55, 0.75, 0.85, 0.95, 1.001)
PASSAGES = 12
NO_OCR = ParseOptions(ocr=False)


def parsed(corpus: Path, format: str, options: ParseOptions = NO_OCR) -> Iterator[tuple[Path, ParsedDocument]]:
    for file in sorted((corpus / "docs").rglob("*.md" if format == "markdown" else "*.pdf")):
        yield file, parse_bytes(file.read_bytes(), format, options)


def ranks(values: Sequence[float]) -> list[float]:
    """Equal values share one."""
    return [sum((other < value) + (other == value) / 2 for other in values) for value in values]


def pages(arguments: argparse.Namespace) -> None:
    corpus, scores = arguments.corpora / "pages", {}
    with tempfile.TemporaryDirectory() as out:
        for file, document in parsed(corpus, "pdf", ParseOptions()):
            Path(out, f"{file.stem}.md").write_text(to_markdown(document), encoding="utf-8")
            scores[file.stem] = document.score or 0.0
        command = ["uv", "run", "--quiet", "--script", str(arguments.scorer), str(corpus), out, "--each"]
        *each, means = subprocess.check_output(command, text=True).splitlines()
    worst_first = [line.split()[0] for line in each]
    worst, lowest = worst_first[: round(len(each) / 10)], sorted(scores, key=scores.__getitem__)[: len(each) // 5]
    agreement = correlation(range(len(each)), ranks([scores[name] for name in worst_first]))
    print(f"pages: the {len(lowest)} lowest scores hold {len({*worst} & {*lowest})} of the {len(worst)} worst pages")
    print(f"  rank correlation {agreement:.2f}; fidelity {means}")


def neighbours(cells: Sequence[Cell]) -> Counter[tuple[int, str, str]]:
    """The pairs of filled cells that follow each other across or down, as the ICDAR 2013 competition counts them."""
    pairs: Counter[tuple[int, str, str]] = Counter()
    for axis in (0, 1):
        filled = sorted(
            (spot[axis], spot[1 - axis], number, key)
            for number, cell in enumerate(cells)
            if (key := "".join(filter(str.isalnum, cell.text)))
            for spot in restyling.spots(cell)
        )
        distinct = {(a[2:], b[2:]) for a, b in itertools.pairwise(filled) if a[0] == b[0] and a[2] != b[2]}
        pairs.update((axis, a[1], b[1]) for a, b in distinct)
    return pairs


def tables(arguments: argparse.Namespace) -> None:
    draw = random.Random(arguments.seed)
    documents = [*parsed(arguments.corpora / "manual", "markdown"), *parsed(arguments.corpora / "tables", "pdf")]
    sources = [table for _, document in documents for e in document.elements if (table := restyling.fitted(e.cells))]
    printed = sources * 2
    document = parse_bytes(restyling.print_tables(printed, draw, arguments.chromium), "pdf", NO_OCR)
    if len(document.pages) != len(printed):
        raise SystemExit("a table ran over its page; try another seed")
    found = []
    for element in document.elements:
        if element.page and element.score is not None:
            wanted, read = neighbours(printed[element.page - 1]), neighbours(element.cells)
            found.append((element.score, 2 * (wanted & read).total() / ((wanted + read).total() or 1)))
    print(f"tables: {len(printed)} printed, {len(found)} found")
    for name, least, most in (("right", RIGHT_TABLE, 2), ("flawed", BAD_TABLE, RIGHT_TABLE), ("bad", 0, BAD_TABLE)):
        scores = [score for score, f1 in found if least <= f1 < most]
        unsure = sum(score < UNSURE for score in scores)
        print(f"  {name}: {len(scores)}, median score {median(scores):.2f}, {unsure} under {UNSURE}")
    lost = [page.layout_score or 0 for page in document.pages if page.table_score is None]
    print(f"  not found: {len(lost)}, {sum(score < UNSURE for score in lost)} with a layout score under {UNSURE}")


def clean(arguments: argparse.Namespace) -> None:
    for name, format in (("filings", "pdf"), ("manual", "markdown")):
        read = [
            page for _, document in parsed(arguments.corpora / name, format, ParseOptions()) for page in document.pages
        ]
        held = sum(page.score is not None and page.score < HELD for page in read)
        flagged = sum(bool(page.flags) for page in read)
        print(f"{name}: {len(read)} pages, {held / len(read):.2%} held, {flagged / len(read):.2%} flagged")
        for flag, count in Counter(flag for page in read for flag in page.flags).most_common():
            print(f"  {count} {flag}")


def ocr(arguments: argparse.Namespace) -> None:
    draw = random.Random(arguments.seed)
    cases = list(itertools.product(degrading.printed(arguments.corpora / "papers", PASSAGES, draw), degrading.DAMAGE))
    cases += [
        (scan, damage)
        for scan in degrading.scanned(arguments.corpora / "scans")
        for damage in draw.sample(degrading.DAMAGE, 2)
    ]
    readings = []
    for scan, damage in cases:
        image = io.BytesIO()
        damage(scan.image, draw.random() ** 0.5).save(image, "PNG", compress_level=1)  # Most of them badly.
        document = parse_bytes(image.getvalue(), "image", ParseOptions())
        text = " ".join(t for e in document.elements for t in (e.marker, e.text, *(cell.text for cell in e.cells)))
        score = document.pages[0].ocr_score
        readings.append((1.0 if score is None else score, degrading.error_rate(scan.text, text)))  # None passes.
    scores, rates = zip(*readings, strict=True)
    unreadable = [score for score, rate in readings if rate >= UNREADABLE]
    print(f"ocr: {len(readings)} pages, rank correlation {correlation(ranks(scores), ranks(rates)):.2f}")
    print(f"  {len(unreadable)} with {UNREADABLE:.0%} of errors or more; their best score is {max(unreadable):.2f}")
    for least, most in itertools.pairwise(OCR_BANDS):
        if band := [rate for score, rate in readings if least <= score < most]:
            errors = f"median {median(band):.1%}, from {min(band):.1%} to {max(band):.1%}"
            print(f"  score {least:.2f} to {most:.2f}: {len(band)} pages, errors {errors}")


def main() -> None:
    parts = {part.__name__: part for part in (pages, tables, clean, ocr)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--scorer", type=Path, help="default: measure/score_parsing.py beside CORPORA")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=0, help="the weights were chosen on seeds 1 and 2")
    parser.add_argument("--chromium", default=shutil.which("chromium"), help="the browser that prints the tables")
    arguments = parser.parse_args()
    if not arguments.corpora.is_dir():
        parser.error(f"{arguments.corpora} is not a folder")
    arguments.scorer = arguments.scorer or arguments.corpora.resolve().parent / "measure" / "score_parsing.py"
    for name in arguments.only:
        parts[name](arguments)


if __name__ == "__main__":
    main()
