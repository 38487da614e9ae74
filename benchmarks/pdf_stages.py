"""Where the CPU time of a PDF page goes, without OCR.

uv run python benchmarks/pdf_stages.py FILE...
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2

from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.layout import lay_out
from groundkit_core.parsing.pdf.tables import find_tables
from groundkit_core.parsing.pdf.text_layer import sheets_of
from groundkit_core.parsing.pdf.triage import add_images, examine

seconds: dict[str, float] = defaultdict(float)


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[name] += time.process_time() - start


def measure(data: bytes) -> int:
    """Time each stage on one file, and return its number of pages. A stage's part is timed by doing it again."""
    with closing(PdfFile(data)) as file:
        with stage("the text layer"):
            sheets = list(sheets_of(file))
        with stage("  of which PDFium"), pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                page.get_textpage()
                page.close()
        with stage("looking for images"):
            for sheet in sheets:
                add_images(file, sheet)
        with stage("judging the text layer"):
            for sheet in sheets:
                examine(file, sheet)
    with stage("layout"):
        lay_out(sheets)
    with stage("  of which tables"):
        for sheet in sheets:
            find_tables(sheet)
    return len(sheets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    pages = sum(measure(file.read_bytes()) for file in parser.parse_args().files)
    print(f"Milliseconds of CPU a page, over {pages:,} pages")
    for name, spent in seconds.items():
        print(f"{name:24}{1000 * spent / pages:6.1f}")


if __name__ == "__main__":
    main()
