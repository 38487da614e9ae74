"""Excel workbooks, streamed row by row.

Docling's backend holds every cell as two objects, which is several times slower, and it shows hidden rows.
"""

import functools
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain

from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.office import drawings
from groundkit_core.parsing.office.date_formats import EPOCH_1900, EPOCH_1904
from groundkit_core.parsing.office.encryption import unlock
from groundkit_core.parsing.office.grid import MOST_CELLS, Allowance, Grid, Row, sheet_elements
from groundkit_core.parsing.office.number_formats import BUILT_IN_CODES, Formatter, formatter, general
from groundkit_core.parsing.office.package import (
    RELATIONSHIP,
    Link,
    Node,
    Package,
    choose_alternatives,
    is_on,
    local_name,
    reading,
)
from groundkit_core.parsing.office.properties import described
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.options import ParseOptions

_COLUMNS = 16384
_DIGITS = "0123456789"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_VALUE_END = re.compile(rb"</(?<=[^>]</)(?:v>|t></is>)")
_PRINT_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[A-Za-z])')


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with reading(format):
        package = Package(unlock(data, options.passwords))
        omissions = Omissions(options.include_hidden)
        return described(format, list(_Workbook(package, omissions).elements()), package, omissions)


class _Workbook:
    def __init__(self, package: Package, omissions: Omissions) -> None:
        self.package, self.omissions = package, omissions
        self.allowance = Allowance()
        self.name, self.root = package.main_part("workbook")
        self.epoch = EPOCH_1904 if self.is_set("workbookPr", "date1904") else EPOCH_1900
        self.formatters = self.read_formatters()
        self.strings = [
            _string(item) for part in package.linked(self.name, "sharedStrings") for item in package.stream(part, "si")
        ]
        people = (person for part in package.linked(self.name, "person") for person in package.tree(part))
        self.people = {person.get("id"): person.get("displayName") for person in people}

    def is_set(self, tag: str, attribute: str) -> bool:
        return any(is_on(node.get(attribute)) for node in self.root.iterfind(f"{{*}}{tag}"))

    def read_formatters(self) -> dict[str, Formatter]:
        """By the style number that cells give."""
        formatters = {}
        for styles in map(self.package.tree, self.package.linked(self.name, "styles")):
            custom = styles.iterfind("{*}numFmts/{*}numFmt")
            codes = BUILT_IN_CODES | {int(code.get("numFmtId", 0)): code.get("formatCode", "") for code in custom}
            for number, style in enumerate(choose_alternatives(styles).iterfind("{*}cellXfs/{*}xf")):
                formatters[str(number)] = formatter(codes.get(int(style.get("numFmtId", 0)), ""), self.epoch)
        return formatters

    def elements(self) -> Iterator[Element]:
        links = self.package.links(self.name)
        self.refuse_excess(links)
        for page, sheet in enumerate(self.root.iterfind("{*}sheets/{*}sheet"), 1):
            if sheet.get("state", "visible") != "visible" and self.omissions.hides("sheet"):
                continue
            if not (id := sheet.get(f"{{{RELATIONSHIP}}}id")):
                continue  # A macro module, listed among the sheets by Excel 95.
            if id not in links:
                raise ValueError(f"its sheet {sheet.get('name')} is missing")
            part = links[id].target
            grid, furniture = self.read_sheet(part)
            extras = [*self.drawn(part), *self.comments(part, grid), *furniture]
            yield from sheet_elements(_unescaped(sheet.get("name", "")), page, grid.shown(self.omissions), extras)

    def refuse_excess(self, links: Mapping[str, Link]) -> None:
        """Counts the ends of values without parsing, since the most cells that are allowed take gigabytes.

        The few that it misses between two blocks are counted when the sheets are read.
        """
        ids = (
            sheet.get(f"{{{RELATIONSHIP}}}id", "")
            for sheet in self.root.iterfind("{*}sheets/{*}sheet")
            if self.omissions.include_hidden or sheet.get("state", "visible") == "visible"
        )
        parts, allowance = {links[id].target for id in ids if id in links}, Allowance()
        if sum(map(self.package.size, parts)) > MOST_CELLS * len("<c><v>1</v></c>"):
            for block in chain.from_iterable(map(self.package.blocks, parts)):
                allowance.spend(len(_VALUE_END.findall(block)), 0)

    def read_sheet(self, part: str) -> tuple[Grid, list[Element]]:
        grid, furniture = Grid(), []
        formulas: dict[tuple[int, int], str | None] = {}
        number = -1
        for node in self.package.stream(part, "row", "col", "mergeCell", "oddHeader", "oddFooter"):
            kind = local_name(node)
            if kind == "row" and not (node.text or "").isdigit():  # The anchors of controls have rows of their own.
                number = int(node.get("r", number + 2)) - 1
                if row := self.read_row(node, number, formulas):
                    self.allowance.spend(len(row), sum(map(len, row.values())))
                    grid.rows.setdefault(number, {}).update(row)
                if is_on(node.get("hidden")):
                    grid.hidden_rows.add(number)
            elif kind == "col" and is_on(node.get("hidden")):
                grid.hidden_columns.update(
                    range(max(int(node.get("min", 1)) - 1, 0), min(int(node.get("max", 0)), _COLUMNS))
                )
            elif kind == "mergeCell":
                first, last = map(_position, (node.get("ref", "").split(":") * 2)[:2])
                grid.merges[min(first, last)] = max(first[0], last[0]), max(first[1], last[1])
            elif kind.startswith("odd") and (text := " ".join(_PRINT_CODE.sub(" ", node.text or "").split())):
                furniture.append(Element(Label.PAGE_HEADER if kind == "oddHeader" else Label.PAGE_FOOTER, text))
        self.drop_uncalculated(grid, formulas)
        grid.rows = {number: row for number, row in sorted(grid.rows.items()) if row}
        return grid, furniture

    def read_row(self, node: Node, number: int, formulas: dict[tuple[int, int], str | None]) -> Row:
        """The row's texts. The saved results of its formulas are added to `formulas`."""
        row, column = {}, -1
        for cell in node:
            reference = cell.get("r")
            column = _column(reference.rstrip(_DIGITS)) if reference else column + 1
            kind, value, calculated = cell.get("t"), "", False
            for child in cell:
                ending = str(child.tag)[-2:]
                if ending == "}v":
                    value = child.text or ""
                elif ending == "is":
                    kind, value = "str", _string(child)
                calculated |= ending == "}f"
            if calculated:
                formulas[number, column] = value if value or kind == "str" else None
            if value and (text := self.shown(value, kind, cell.get("s", "0"))):
                row[column] = text
        return row

    def shown(self, value: str, kind: str | None, style: str) -> str:
        if kind == "s":
            return self.strings[int(value)]
        if kind == "b":
            return "TRUE" if is_on(value) else "FALSE"
        if kind not in (None, "n", "d"):
            return _unescaped(value).strip()
        try:
            number = self.serial(value) if kind == "d" else float(value)
        except ValueError:
            return value.strip()
        text = self.formatters.get(style, general)(number)
        if number and not text and not self.omissions.hides("value"):  # A format such as `;;;` shows nothing.
            return general(number)
        return text

    def serial(self, moment: str) -> float:
        return (datetime.fromisoformat(moment).replace(tzinfo=None) - self.epoch) / timedelta(days=1)

    def drop_uncalculated(self, grid: Grid, formulas: dict[tuple[int, int], str | None]) -> None:
        """Libraries that cannot calculate save no result, or 0 for every formula and a request to recalculate."""
        all_zero = self.is_set("calcPr", "fullCalcOnLoad") and set(formulas.values()) == {"0"}
        for (number, column), result in formulas.items():
            if result is None or all_zero:
                grid.rows.get(number, {}).pop(column, None)
                self.omissions.add("formula", outcome="without a saved result left empty")

    def drawn(self, part: str) -> Iterator[Element]:
        for name in self.package.linked(part, "drawing"):
            links = self.package.links(name)
            for shape in choose_alternatives(self.package.tree(name)).iter("{*}sp", "{*}pic", "{*}graphicFrame"):
                owners = (shape, *shape.iterancestors("{*}grpSp"))
                flags = (flag.get("hidden") for owner in owners for flag in owner.iterfind("*/{*}cNvPr"))
                content = [Element(Label.TEXT, text) for text in drawings.paragraphs(shape)]
                if local_name(shape) == "pic":
                    content.append(drawings.described_picture(shape, links))
                content += drawings.graphic(shape, self.package, links)
                if content and not (any(map(is_on, flags)) and self.omissions.hides("shape")):
                    yield from content

    def comments(self, part: str, grid: Grid) -> Iterator[Element]:
        """Threads, and the older notes. Excel also saves each thread as a note, which is skipped."""
        threads = [entry for name in self.package.linked(part, "threadedComment") for entry in self.package.tree(name)]
        found = [(e.get("ref", ""), self.people.get(e.get("personId")), e.findtext("{*}text") or "") for e in threads]
        threaded = {reference for reference, _, _ in found}
        for root in map(self.package.tree, self.package.linked(part, "comments")):
            authors = {str(place): author.text for place, author in enumerate(root.iterfind("{*}authors/{*}author"))}
            for note in root.iterfind("{*}commentList/{*}comment"):
                author, text = authors.get(note.get("authorId", "")), "".join(map(_string, note.iterfind("{*}text")))
                if note.get("ref") not in threaded:
                    found.append((note.get("ref", ""), author, text.removeprefix(f"{author}:")))
        for reference, author, text in found:
            hidden = reference and grid.is_hidden(*_position(reference.partition(":")[0]))
            if text.strip() and not (hidden and self.omissions.hides("comment")):
                yield drawings.comment(author, text.strip(), on=reference)


def _string(item: Node) -> str:
    """Plain or formatted text, without the phonetic guide that Japanese text carries."""
    pieces = (
        run.text if str(run.tag)[-1] == "t" else run.findtext("{*}t") for run in item.iterchildren("{*}t", "{*}r")
    )
    return _unescaped("".join(filter(None, pieces))).strip()


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).replace("\r\n", "\n").replace("\r", "\n")


@functools.lru_cache(maxsize=_COLUMNS)
def _column(letters: str) -> int:
    return functools.reduce(lambda column, letter: column * 26 + ord(letter) - ord("A") + 1, letters.upper(), 0) - 1


def _position(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]) - 1, _column(letters.replace("$", ""))
