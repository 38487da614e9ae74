"""Each stated limit, tried just past its default under a cap on memory.

    python -m benchmarks.limits [NAME...]

Prints the CPU time of `groundkit parse` and its workers, the peak memory of the largest of them, and the refusal.
No known file stalls or leaks, so a stand-in parser tries those two limits. `stall` takes five minutes.
"""

import bz2
import gzip
import io
import lzma
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from tests.parsing.office.files import opendocument, unzipped, word, workbook, zipped

MB = 1 << 20
CAP_MB = 1024
_SHEET, _BODY = "xl/worksheets/sheet1.xml", "word/document.xml"


def inflating(parts, name, head, block, count, tail):
    """A sound zip file with a part of `count` blocks, which is made without compressing more than one."""
    packer, checksum = zlib.compressobj(1, wbits=-15), 0
    first, middle, last = (packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH) for data in (head, block, tail))
    for data in (head, *[block] * count, tail):
        checksum = zlib.crc32(data, checksum)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for other, data in (parts | {name: first + middle * count + last + packer.flush()}).items():
            archive.writestr(other, data)
        entry = archive.getinfo(name)
        entry.compress_type, entry.CRC = zipfile.ZIP_DEFLATED, checksum
        entry.file_size = len(head) + len(block) * count + len(tail)
    return file.getvalue()


def padded(package, name, megabytes):
    parts = unzipped(package)
    return inflating(parts, name, parts.get(name, b" "), b" " * MB, megabytes, b"")


def sheet(cell, columns, rows, text="x"):
    """`text` is the workbook's one shared string."""
    parts = unzipped(workbook(lambda book: book.add_worksheet().write(0, 0, text)))
    head, tail = parts[_SHEET].split(b"<row")[0], parts[_SHEET].split(b"</row>")[1]
    return inflating(parts, _SHEET, head, b"<row>%s</row>" % (cell * columns) * 10, rows // 10, tail)


def pdf(pages):
    kids = b" ".join(b"%d 0 R" % (3 + page) for page in range(pages))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, kids)]
    objects += [b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]>>"] * pages
    data, index = bytearray(b"%PDF-1.4\n"), bytearray(b"xref\n0 %d\n0000000000 65535 f \n" % (pages + 3))
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj%sendobj\n" % (number, content)
    return data + index + b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (pages + 3, len(data))


def tiff(pages):
    """Each page is the same pixel."""
    tags = {256: 1, 257: 1, 258: 8, 262: 1, 273: 8, 279: 1}
    page = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", tag, 4, 1, n) for tag, n in tags.items())
    starts = [10 + number * (len(page) + 4) for number in range(1, pages)]
    return b"II*\0\x0a\0\0\0\xff\0" + b"".join(page + struct.pack("<I", start) for start in [*starts, 0])


def picture(format):
    Image.new("1", (15_000, 10_001)).save(file := io.BytesIO(), format)
    return file.getvalue()


def tar_header(size):
    entry = tarfile.TarInfo("a.txt")
    entry.size = size
    return entry.tobuf()


def stream(module, head=b" "):
    """1,024 MB after `head`."""
    return module.compress(head) + module.compress(bytes(MB)) * 1024


def nested(levels):
    return zipped({"in.zip": nested(levels - 1)} if levels > 1 else {"a.txt": "Text."})


def book():
    package = '<package><item id="a" href="a.html"/><itemref idref="a"/></package>'
    container = '<container><rootfile full-path="book.opf"/></container>'
    return zipped({"mimetype": "application/epub+zip", "META-INF/container.xml": container, "book.opf": package})


def mail(levels):
    opening = "Content-Type: multipart/mixed; boundary=b{0}x\n\n--b{0}x\n"
    closing = "".join(f"\n--b{level}x--\n" for level in reversed(range(levels)))
    return f"From: a@example.com\nSubject: Deep\n{''.join(map(opening.format, range(levels)))}\nText.{closing}"


_REPEATED = """<table:table><table:table-row table:number-rows-repeated="10001">
    <table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>
    </table:table-row></table:table>"""
_PARAGRAPH = "<w:p><w:r><w:t>Text.</w:t></w:r></w:p>"

FILES = {
    "size.txt": ("larger than 1024 MB", None),
    "pages.pdf": ("50,000 pages", lambda: pdf(50_001)),
    "pages.tiff": ("10,000 pages", lambda: tiff(10_001)),
    "pixels.png": ("150,000,000 pixels", lambda: picture("PNG")),
    "pixels.tiff": ("150,000,000 pixels", lambda: picture("TIFF")),
    "cells.csv": ("10,000,000 filled cells", lambda: ("12," * 9 + "12\n") * 1_000_000 + "12"),
    "cells.xlsx": ("10,000,000 filled cells", lambda: sheet(b"<c><v>12</v></c>", 10, 1_000_100)),
    "cells.ods": ("10,000,000 filled cells", lambda: opendocument("spreadsheet", _REPEATED)),
    "characters.xlsx": ("500,000,000 characters", lambda: sheet(b'<c t="s"><v>0</v></c>', 10, 2010, "x" * 25_000)),
    "part.docx": ("limit of 256 MB", lambda: padded(word(_PARAGRAPH), _BODY, 256)),
    "part.xlsx": ("limit of 2048 MB", lambda: padded(sheet(b"<c><v>1</v></c>", 1, 10), _SHEET, 2048)),
    "ratio.docx": ("300 times", lambda: word(_PARAGRAPH + " " * 16 * MB)),
    "size.zip": ("limit of 1,024 MB", lambda: padded(zipped({}), "a.txt", 1024)),
    "size.tar.gz": ("limit of 1,024 MB", lambda: stream(gzip, tar_header(1024 * MB + 1) + bytes(1536))),
    "size.gz": ("limit of 1,024 MB", lambda: stream(gzip)),
    "size.bz2": ("limit of 1,024 MB", lambda: stream(bz2)),
    "size.xz": ("limit of 1,024 MB", lambda: stream(lzma)),
    "size.epub": ("limit of 200 MB", lambda: padded(book(), "a.html", 200)),
    "count.zip": ("100,000 files", lambda: zipped({f"{number}.txt": "" for number in range(100_001)})),
    "count.tar.gz": ("100,000 files", lambda: gzip.compress(tar_header(0) * 100_001 + bytes(1024), 1)),
    "depth.zip": ("8 levels", lambda: nested(9)),
    "depth.html": ("200 levels", lambda: "<div>" * 201 + "Text."),
    "depth.xml": ("200 levels", lambda: "<a>" * 202 + "Text." + "</a>" * 202),
    "depth.json": ("250 levels", lambda: '{"a":' * 252 + "1" + "}" * 252),
    "depth.md": ("100 levels", lambda: ">" * 101 + " Text."),
    "depth.eml": ("50 levels", lambda: mail(51)),
    "aliases.yaml": ("2,000,000 characters", lambda: f"a: &a [{'x' * 1000}]\nb: [{'*a, ' * 2001}]"),
    "attributes.adoc": ("2,000,000 characters", lambda: f"= T\n:a: {'x' * 1000}\n\n" + "{a}\n" * 2001),
    "line.rst": ("10,000 characters", lambda: "x" * 10_001),
}
"""By name: the words that its refusal must have, and what makes its content."""

STAND_INS = {"stall": ("for 300 s", "time.sleep, 310"), "leak": ("4096 MB", "mischief.leak, 4096, 60")}
_STANDING_IN = """
import time
from groundkit_core.settings import validate
from groundkit_core.workers.pool import WorkerPool
from tests.workers import mischief
with WorkerPool.of(validate({{}})) as pool:
    print(pool.submit({}).exception())"""


def make(file):
    _, content = FILES[file.name]
    data = content() if content else "Some words. " * 10_000
    file.write_bytes(data.encode() if isinstance(data, str) else data)
    if not content:
        os.truncate(file, 1024 * MB + 1)


def capped(arguments, megabytes=CAP_MB):
    """What Python says to these arguments, and what it and its children used. Each of them has the cap."""
    command = ["prlimit", f"--data={megabytes * MB}", sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        return process.stdout.read(), os.wait4(process.pid, 0)[2]


def parsing(path, out):
    return ["-m", "groundkit_core.cli", "parse", path, "--out", out]


def main(names):
    misses = 0
    for name in names:
        if name in STAND_INS:
            said, usage = capped(["-c", _STANDING_IN.format(STAND_INS[name][1])], 4096 + CAP_MB)
        else:
            # Made elsewhere, because a child's peak starts at its parent's.
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:
                maker.submit(make, Path(folder, name)).result()
                said, usage = capped(parsing(Path(folder, name), Path(folder, "out")))
        refusal = next((line for line in said.splitlines() if (FILES | STAND_INS)[name][0] in line), None)
        misses += refusal is None
        seconds, outcome = usage.ru_utime + usage.ru_stime, refusal or f"MISSED: {said!r}"
        print(f"{name:16}{seconds:5.1f} s{usage.ru_maxrss >> 10:6} MB  {outcome[-300:]}", flush=True)
    return misses


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*FILES, *STAND_INS]))
