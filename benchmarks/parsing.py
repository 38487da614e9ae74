"""Scores and CPU time of groundkit's parsers beside plain liteparse, plain RapidOCR and Docling, in one run.

    uv run python benchmarks/parsing.py CORPORA [--sample N] [--only pages tables scans filings]

CORPORA holds `pages`, `tables`, `scans` and `filings`, each with `docs` and, but for the last, `truth`.
Each reader first reads one file untimed, so imports and the loading of models do not count. Time is CPU time
on all threads. Turning a result into Markdown for the scorer is timed only where a reader has no other output.
"""

import argparse
import functools
import io
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pypdfium2
from PIL import Image

from groundkit_core.errors import SetupError
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.models import require_models
from groundkit_core.parsing.registry import parse_bytes
from groundkit_core.parsing.render import to_markdown

CORPORA = ("pages", "tables", "scans", "filings")
MEASURES = ("overall", "text", "tables", "headings")

Markdown = Callable[[], str]
"""Renders a result, once the clock has stopped."""


@dataclass(frozen=True)
class Reader:
    name: str
    read: Callable[[bytes], Markdown]


@dataclass(frozen=True)
class Run:
    seconds: float
    failures: int


def groundkit(format: str, ocr: bool = True) -> Reader:
    def read(data: bytes) -> Markdown:
        document = parse_bytes(data, format, ParseOptions(ocr=ocr))
        msgspec.json.encode(document)
        return functools.partial(to_markdown, document)

    return Reader("groundkit" if ocr else "groundkit, OCR off", read)


def liteparse() -> Reader:
    """With its page limit lifted and its OCR, which would download Tesseract's data, off."""
    from liteparse import LiteParse

    parser = LiteParse(ocr_enabled=False, max_pages=1_000_000, output_format="markdown", quiet=True)

    def read(data: bytes) -> Markdown:
        text = parser.parse(data).text
        return lambda: text

    return Reader("liteparse", read)


def rapidocr(name: str, settings: dict[str, int]) -> Reader:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "critical", **settings})

    def read(data: bytes) -> Markdown:
        lines = getattr(engine(data), "txts", None) or ()
        return lambda: "\n".join(lines)

    return Reader(name, read)


@functools.cache
def docling_has_models() -> bool:
    try:
        require_models(ParseOptions(layout_models="all"))
    except SetupError as error:
        print(f"Docling runs without its models, and so not on scans. {error}", file=sys.stderr)
        return False
    return True


def docling(suffix: str) -> Reader:
    """Its standard pipeline with its own defaults, or, where the models cannot be loaded, its model-free one."""
    from docling.datamodel.base_models import InputFormat
    from docling.document_converter import DocumentConverter, NativePdfFormatOption
    from docling_core.types.io import DocumentStream

    logging.getLogger("docling").setLevel(logging.CRITICAL)
    whole = docling_has_models()
    converter = DocumentConverter(format_options=None if whole else {InputFormat.PDF: NativePdfFormatOption()})

    def read(data: bytes) -> Markdown:
        return converter.convert(
            DocumentStream(name=f"document{suffix}", stream=io.BytesIO(data))
        ).document.export_to_markdown

    return Reader("Docling" if whole else "Docling, no models", read)


def readers(suffix: str, with_docling: bool) -> Iterator[Reader]:
    if suffix == ".pdf":
        yield groundkit("pdf")
        yield groundkit("pdf", ocr=False)  # Like for like: a single page of OCR outweighs hundreds of others.
        yield liteparse()
    else:
        yield groundkit("image")
        yield rapidocr("RapidOCR", {})
        yield rapidocr("RapidOCR, one thread", {"EngineConfig.onnxruntime.intra_op_num_threads": 1})
    if with_docling and (suffix == ".pdf" or docling_has_models()):
        yield docling(suffix)


def page_count(file: Path) -> int:
    if file.suffix == ".pdf":
        with pypdfium2.PdfDocument(file) as pdf:
            return len(pdf)
    with Image.open(file) as image:
        return getattr(image, "n_frames", 1)


def run(reader: Reader, files: Sequence[Path], out: Path) -> Run:
    """Write each file's Markdown to `out`. A file on which the reader fails gets none, and so scores 0."""
    seconds, failures = 0.0, 0
    for file in files:
        data = file.read_bytes()
        start = time.process_time()
        try:
            markdown = reader.read(data)
        except Exception as error:
            print(f"{reader.name} failed on {file.name}: {error}", file=sys.stderr)
            failures += 1
            continue
        finally:
            seconds += time.process_time() - start
        (out / f"{file.name}.md").write_text(markdown(), encoding="utf-8")
    return Run(seconds, failures)


def score(scorer: Path, corpus: Path, files: Sequence[Path], out: Path) -> dict[str, float]:
    """The scorer's means over these files. It is shown only their truth, or it would count the rest as missing."""
    if not (corpus / "truth").is_dir():
        return {}
    names = {file.stem for file in files}
    with tempfile.TemporaryDirectory() as sample:
        Path(sample, "truth").mkdir()
        for truth in (corpus / "truth").iterdir():
            if truth.stem in names:
                Path(sample, "truth", truth.name).symlink_to(truth.resolve())
        command = ["uv", "run", "--quiet", "--script", str(scorer), sample, str(out)]
        means: dict[str, float] = json.loads(subprocess.check_output(command))
    return means


def compare(corpus: Path, scorer: Path, sample: int | None, with_docling: bool) -> Iterator[list[str]]:
    """A row of the table for each reader."""
    files = sorted((corpus / "docs").iterdir())
    if sample:
        files = files[:: max(1, len(files) // sample)][:sample]
    pages = sum(map(page_count, files))
    smallest = min(files, key=lambda file: file.stat().st_size)
    for reader in readers(files[0].suffix, with_docling):
        with tempfile.TemporaryDirectory() as out:
            run(reader, [smallest], Path(out))
            result = run(reader, files, Path(out))
            means = score(scorer, corpus, files, Path(out))
        scores = [f"{means[measure]:.3f}" if measure in means else "" for measure in MEASURES]
        milliseconds = f"{1000 * result.seconds / pages:.1f}"
        yield [corpus.name, str(pages), reader.name, *scores, milliseconds, str(result.failures)]


def print_row(cells: Sequence[str]) -> None:
    widths = (7, 5, 20, 7, 5, 6, 8, 13, 6)
    print("|", " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--scorer", type=Path, help="default: measure/score_parsing.py beside CORPORA")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--sample", type=int, metavar="N", help="read only N evenly spaced files of each corpus")
    parser.add_argument("--without-docling", action="store_true", help="it takes ten minutes over `filings`")
    arguments = parser.parse_args()
    scorer = arguments.scorer or arguments.corpora.resolve().parent / "measure" / "score_parsing.py"
    for needed in (scorer, *(arguments.corpora / name / "docs" for name in arguments.only)):
        if not needed.exists():
            parser.error(f"{needed} does not exist")
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    header = ["corpus", "pages", "reader", *MEASURES, "CPU ms a page", "failed"]
    print_row(header)
    print_row(["---"] * len(header))
    for name in arguments.only:
        for row in compare(arguments.corpora / name, scorer, arguments.sample, not arguments.without_docling):
            print_row(row)


if __name__ == "__main__":
    main()
