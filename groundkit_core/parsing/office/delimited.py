"""CSV and its relatives, as people and spreadsheets save them."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.metadata import declared_date
from groundkit_core.parsing.office.grid import MOST_CELLS, MOST_CHARACTERS, Allowance, Grid, arrange
from groundkit_core.parsing.options import ParseOptions

_DELIMITERS = "\t;|,"
"""In order of preference: the comma is the likeliest to be part of a value."""
_DECLARATION = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d+")
_LINE = re.compile(r".*\n|.+")
_SAMPLED_LINES = 200
_LONGEST_RECORD = 100
"""Lines. In a file with broken quoting, a quote that stays open longer is taken to have been left open."""
_MENDED = 0.9
_RAGGED = 0.6
"""What a table loses of its score if every record is ragged."""
_FEW_RECORDS = 3
"""So that the one step from a remark to a header does not condemn a short file."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    csv.field_size_limit(MOST_CHARACTERS)
    text = decode(data)
    declared = _DECLARATION.match(text)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else _delimiter(list(islice(_lines(text), _SAMPLED_LINES)))
    _refuse_excess(text, delimiter)
    lines = list(_lines(text))
    try:
        grid, score = _grid(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        grid, score = _grid(_mended_records(lines, delimiter))
        score *= _MENDED
    elements = [replace(element, score=round(score, 2)) if element.cells else element for element in arrange(grid)]
    return ParsedDocument(format, tuple(elements), date=declared_date(elements))


def _lines(text: str) -> Iterator[str]:
    return map(itemgetter(0), _LINE.finditer(text))


def _refuse_excess(text: str, delimiter: str) -> None:
    """Before any cell is kept, since the most that are allowed take gigabytes."""
    if text.count(delimiter) + text.count("\n") >= MOST_CELLS:
        values = chain.from_iterable(csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True))
        with contextlib.suppress(csv.Error):
            Allowance().spend(sum(1 for _ in islice(filter(str.strip, values), MOST_CELLS + 1)), 0)


def _grid(records: Iterator[list[str]]) -> tuple[Grid, float]:
    """The grid, and its score: a record with more or fewer fields than the one above may have them shifted."""
    grid, allowance = Grid(), Allowance()
    above = pairs = ragged = 0
    for number, record in enumerate(records):
        if row := {column: text for column, value in enumerate(record) if (text := value.strip())}:
            allowance.spend(len(row), 0)
            grid.rows[number] = row
        width = len(record) if len(row) > 1 else 0
        if above and width:
            pairs += 1
            ragged += width != above
        above = width
    return grid, 1 - _RAGGED * ragged / max(pairs, _FEW_RECORDS)


def _mended_records(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    """Read a line with a stray quote on its own, so that it cannot swallow the records after it."""
    start = 0
    while start < len(lines):
        window = lines[start : start + _LONGEST_RECORD]
        reader = csv.reader(window, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            yield next(reader)
            start += reader.line_num
        except csv.Error:
            quote = None if window[0].count('"') % 2 else '"'
            yield next(csv.reader(window[:1], delimiter=delimiter, skipinitialspace=True, quotechar=quote))
            start += 1


def _delimiter(lines: Sequence[str]) -> str:
    """The one that splits most rows alike. `csv.Sniffer` is misled by titles, ragged rows and decimal commas."""
    filled = [line.strip() for line in lines if line.strip()]
    if filled and "," not in filled[0] and all(map(_DECIMAL_COMMA.fullmatch, filled[1:])) and len(filled) > 1:
        return ";"  # One column of numbers under its name.
    return max(_DELIMITERS, key=lambda delimiter: _fit(lines, delimiter))


def _fit(lines: Sequence[str], delimiter: str) -> tuple[float, int]:
    records = [record for record in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if record]
    widths = Counter(len(record) for record in records if len(record) > 1)
    if not widths or (widths.total() * 3 < len(records) and len(records[0]) == len(records[-1]) == 1):
        return 0, 0  # One column, with this character in a few of its values.
    width, alike = widths.most_common(1)[0]
    miscut = sum(any(value.count('"') % 2 for value in record) for record in records)
    return (widths.total() + alike - miscut) / len(records), width
