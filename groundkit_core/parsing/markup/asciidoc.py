"""AsciiDoc. Docling's backend reads the blocks; comments, attributes and inline marks are resolved before it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from docling.backend.asciidoc_backend import AsciiDocBackend
from docling.datamodel.base_models import InputFormat

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.metadata import declared_date, iso_date
from groundkit_core.parsing.omissions import noted
from groundkit_core.parsing.options import ParseOptions

MAX_SUBSTITUTED = 2_000_000
"""Characters that attribute references may add in all. Attributes made of attributes can make gigabytes."""

_VERBATIM_FENCE = re.compile(r"-{4,}|\.{4,}|/{4,}|```")
_ATTRIBUTE = re.compile(r":(!?[\w-]+!?):(?:\s+(.*))?")
_DIRECTIVE = re.compile(r"//.*|(?:include|ifdef|ifndef|ifeval|endif|toc)::\S*\[.*\]|<<<|'{3,}")
_REVISION = re.compile(r"(?:v?[\d.]+, *)?([^:]+)(?::.*)?")
_INLINE_MARKS = (
    (r"<<[^,<>]+, *([^<>]+)>>", r"\1"),
    (r"<<([^,<>\s]+)>>", r"\1"),
    (r"\b(?:btn|kbd|pass):\w*\[([^\]\[]*)\]", r"\1"),
    (r"\b(?:xref:|link:|mailto:|https?://)[^\s\[]+\[([^\]\[]+?)\^?\]", r"\1"),
    (r"footnote:[\w-]*\[([^\]\[]*)\]", r" (\1)"),
    (r"(?<![\w*])(\*\*?|__?)(?=[^\s*_])([^*`]*?[^\s*`])\1(?![\w*])", r"\2"),
)
_ITEM = re.compile(r"\s*(?:\*+|\.+|-|\d+\.) +\S")
_RUNS_ON = re.compile(r"\s*(?![\w-]+::)[\w(`\"'{]")
_DESCRIPTION = re.compile(r'^image::[^\[\n]*\[("[^"\n]*"|[^,=\]\n]*(?=[,\]])|)', re.MULTILINE)
_CODE_SPAN = re.compile(r"(`[^`]*`)")


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    text = decode(data)
    source = _Source()
    resolved = "".join(source.lines(text)).removeprefix("\n")
    elements = tuple(_elements(resolved, format)) if resolved.strip() else ()
    includes = len(re.findall(r"^include::", text, re.MULTILINE))
    notes = noted(includes, "include", "not followed")
    return ParsedDocument(format, elements, date=source.date(text) or declared_date(elements), notes=notes)


def _elements(text: str, format: str) -> Iterator[Element]:
    """The backend drops a picture's description, and leaves backticks everywhere but in paragraphs."""
    converted = from_docling(run_backend(AsciiDocBackend, text.encode(), InputFormat.ASCIIDOC), format).elements
    descriptions = _DESCRIPTION.findall(text)
    if len(descriptions) != sum(element.label is Label.PICTURE for element in converted):
        descriptions = []
    unused = iter(descriptions)
    for element in converted:
        if element.label is Label.PICTURE:
            yield replace(element, text=next(unused, "").strip('"'))
        elif element.label is Label.CODE:
            yield element
        else:
            cells = tuple(replace(cell, text=_unquoted(cell.text)) for cell in element.cells)
            yield replace(element, text=_unquoted(element.text), cells=cells)


def _unquoted(text: str) -> str:
    return _CODE_SPAN.sub(lambda span: span[0][1:-1], text)


class _Source:
    def __init__(self) -> None:
        self.attributes = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+"}
        self.substituted = 0

    def lines(self, text: str) -> Iterator[str]:
        """Each with the break before it. That is a space within a list item, which the backend takes as one line."""
        fence = ""
        in_item = False
        for line in map(str.rstrip, text.split("\n")):
            if fence:
                if not fence.startswith("/"):
                    yield f"\n{line}"
                fence = "" if line == fence else fence
            elif opening := _VERBATIM_FENCE.fullmatch(line[:3] if line.startswith("```") else line):
                fence = opening[0]
                in_item = False
                yield "\n" if fence.startswith("/") else f"\n{line}"
            elif attribute := _ATTRIBUTE.fullmatch(line):
                self.attributes[attribute[1]] = self.substitute(attribute[2] or "")
            elif not _DIRECTIVE.fullmatch(line):
                runs_on: bool = in_item and bool(_RUNS_ON.match(line)) and not _ITEM.match(line)
                in_item = runs_on or bool(_ITEM.match(line))
                yield (" " if runs_on else "\n") + _unmarked(self.substitute(line))

    def substitute(self, line: str) -> str:
        def value(reference: re.Match[str]) -> str:
            text = self.attributes.get(reference[1], reference[0])
            self.substituted += len(text)
            if self.substituted > MAX_SUBSTITUTED:
                raise DocumentError(
                    f"its attributes expand past the limit of {MAX_SUBSTITUTED:,} characters; use fewer"
                )
            return text

        return re.sub(r"\{([\w-]+)\}", value, line)

    def date(self, text: str) -> str | None:
        """From an attribute, or from the revision line, which is the second under the title."""
        header = re.search(r"^= .+\n[^:\n].*\n(.+)", text, re.MULTILINE)
        revision = header and _REVISION.fullmatch(header[1].strip())
        return iso_date(self.attributes.get("revdate") or self.attributes.get("date") or (revision and revision[1]))


def _unmarked(line: str) -> str:
    """The backend resolves few inline marks, and those only in paragraphs."""
    pieces = _CODE_SPAN.split(line)
    for pattern, replacement in _INLINE_MARKS:
        pieces[::2] = [re.sub(pattern, replacement, piece) for piece in pieces[::2]]
    return "".join(pieces)
