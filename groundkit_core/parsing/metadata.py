"""A document's title and date, and the last step of every parse."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from groundkit_core.parsing.confidence import UNSURE, doubts
from groundkit_core.parsing.dates import iso_date
from groundkit_core.parsing.document import FURNITURE, HEADINGS, Element, Label, Page, ParsedDocument, Tier
from groundkit_core.parsing.mojibake import character_score

__all__ = ["clean_title", "complete", "declared_date", "first_line", "iso_date"]

LONGEST_TITLE = 200
"""Characters. The title heads every chunk, where it takes room from the text."""
LONGEST_FIRST_LINE = 100
"""Characters kept of a first line that stands in for a title."""
OPENING_ELEMENTS = 12
"""A heading further down than this names a part, and a date further down is about something else."""
_DECLARED = 1.0
"""The score of a table whose cells the format declares. A parser that guesses them gives a score of its own."""

_MACHINE_TITLE = re.compile(
    r"""
      microsoft\ (?:office\ )?(?:word|powerpoint|excel|visio|outlook)\ -\ .*
    | .*\.(?:do[ct][xm]?|rtf|pptx?|xls[xm]?|od[tsp]|pdf|indd|qx[dp]|dvi|tex|e?ps|wpd|fm|p65|pmd|cdr|psd|tmp
            |png|jpe?g|tiff?)
    | (?:[a-z]:\\|\\\\|file:|https?://|/(?:users|home|tmp)/).*
    | [(\[<]?(?:untitled(?:\ \w+)?|no\ (?:title|subject)|sheet|slide|(?:powerpoint[ -])?presentation)[ _-]?\d*[)\]>]?
    | \{?[0-9a-f-]{24,}\}?
    | \{\{.*\}\}
    | [\W_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""Never a title, wherever it stands."""
_PLACEHOLDER = re.compile(
    r"""
      [\w-]+\.(?:html?|txt|md|xml|csv)
    | [(\[<]?
      (?:unknown|unspecified|none|null|(?:document\ )?title|(?:new\ |word\ )?document|new\ page|doc|book|workbook
        |layout|print|scan|scanned\ (?:document|image)|anonymous|(?:powerpoint-)?pr[éä]sentation(?:\ powerpoint)?
        |dokument|documento|mappe|folie|diapositive|unbenannt|sans\ titre|sin\ título|无标题|無題)
      [ _-]?\d*[)\]>]?
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""No title among a file's properties, though an author may write it as a heading."""
_DATE_LINE = re.compile(
    r"(?:date|dated|published(?: on)?|publication date|issued|created(?: on)?|posted(?: on)?|sent"
    r"|datum|fecha|日付|日期)[ \t]*[:： \t](.+)",
    re.IGNORECASE,
)
_UNSTORABLE = re.compile("[\0\x1a\x1b\xad\ud800-\udfff]")
_CONTROL_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\0\x1a\xad]")
"""Terminal colours, NUL padding, DOS's end-of-file mark, and soft hyphens, which hide words from search."""


def clean_title(text: str | None) -> str | None:
    """One tidy line, or None for what programs write in place of a title, such as a file name or `Untitled`."""
    title = _written_title(text)
    return None if title is None or _PLACEHOLDER.fullmatch(title) else title


def _written_title(text: str | None) -> str | None:
    title = _shortened(storable(text or ""), LONGEST_TITLE)
    return None if _MACHINE_TITLE.fullmatch(title) else title


def declared_date(elements: Sequence[Element]) -> str | None:
    """The date that a document's opening states: after a word such as `Date:`, or else on a line of its own."""
    texts = (element.text for element in elements[:OPENING_ELEMENTS] if element.label is Label.TEXT)
    lines = [line for text in texts for line in text.split("\n", OPENING_ELEMENTS) if len(line) <= LONGEST_FIRST_LINE]
    labelled = [match[1] for line in lines if (match := _DATE_LINE.match(line))]
    alone = [line for line in lines if not line.replace(".", "", 1).isdigit()]  # A mere number is no date.
    return next(filter(None, map(iso_date, labelled + alone)), None)


def storable(text: str) -> str:
    """Text that UTF-8 and databases accept: without control codes, and with U+FFFD for half a surrogate pair."""
    if not (any(code in text for code in "\0\x1a\x1b") if text.isascii() else _UNSTORABLE.search(text)):
        return text
    return _CONTROL_CODES.sub("", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def complete(document: ParsedDocument) -> ParsedDocument:
    """Make the text safe to store, and supply what the parser left open: the title, the page entry, table scores."""
    elements = document.elements
    text = "\n".join(_texts(elements))
    if (stored := storable(text)) != text:
        elements = tuple(map(_storable_element, elements))
    elements = tuple(replace(e, score=_DECLARED) if e.label is Label.TABLE and e.score is None else e for e in elements)
    pages = document.pages or (Page(None, Tier.STRUCTURE, parse_score=character_score(stored)),)
    return replace(
        document,
        elements=elements,
        title=_written_title(document.title) or _opening_title(elements),
        pages=tuple(_scored(pages, elements)),
        notes=tuple(map(storable, document.notes)),
    )


def _scored(pages: Sequence[Page], elements: Sequence[Element]) -> Iterator[Page]:
    """A page that its format has structured gets the score of its least sure table, and its flags."""
    lowest: dict[int | None, float] = {}
    for element in elements:
        if element.score is not None:
            lowest[element.page] = min(element.score, lowest.get(element.page, element.score))
    for page in pages:
        if page.tier is Tier.STRUCTURE:
            garbled = ("has garbled characters",) if page.parse_score is not None and page.parse_score < UNSURE else ()
            table_score = lowest.get(page.number)
            yield replace(page, table_score=table_score, flags=garbled + doubts(None, table_score))
        else:
            yield page


def _texts(elements: Sequence[Element]) -> Iterator[str]:
    for element in elements:
        yield element.text
        if element.marker:
            yield element.marker
        for cell in element.cells:
            yield cell.text


def _storable_element(element: Element) -> Element:
    cells = tuple(replace(cell, text=storable(cell.text)) for cell in element.cells)
    return replace(element, text=storable(element.text), marker=storable(element.marker), cells=cells)


def _opening_title(elements: Sequence[Element]) -> str | None:
    body = (element for element in elements if element.label not in FURNITURE and (element.text or element.cells))
    opening = list(islice(body, OPENING_ELEMENTS))
    headings = sorted((e for e in opening if e.label in HEADINGS), key=lambda e: e.label is not Label.TITLE)
    candidates = [heading.text for heading in headings]
    candidates += [first_line(element) for element in sorted(opening, key=lambda e: e.label is Label.PICTURE)]
    return next(filter(None, map(_written_title, candidates)), None)


def first_line(element: Element) -> str:
    """The first line that has words, or a table's first row, short enough to stand in for a title."""
    first_row = (cell.text for cell in element.cells if cell.text and cell.row == element.cells[0].row)
    lines = (element.text or ", ".join(first_row)).split("\n")
    return _shortened(next((line for line in lines if any(map(str.isalnum, line))), ""), LONGEST_FIRST_LINE)


def _shortened(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else textwrap.wrap(line[: 2 * width], width - 1)[0] + "…"
