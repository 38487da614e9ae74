"""Jupyter notebooks: text, code, and the outputs that are text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.markup.flow import read_flow
from groundkit_core.parsing.markup.markdown import read_markdown
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.trees import html_tree
from groundkit_core.parsing.omissions import noted
from groundkit_core.parsing.options import ParseOptions

_OBJECT_NAME = re.compile(r"\[?<[\w.]+[ :>].*>?\]?")
"""What Python prints for an object without a text form, such as `<Figure size 640x480 with 1 Axes>`."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    try:
        notebook = json.loads(decode(data), strict=False)
        sheets = notebook.get("worksheets", [notebook])  # Before version 4 of the format.
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        elements = [element for cell in cells for element in _cell(cell) if element.text or element.cells]
        pictures = sum(_is_picture(output) for cell in cells for output in cell.get("outputs", ()))
        title = _text(notebook.get("metadata", {}).get("title"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise DocumentError(f"is not a valid notebook ({error}); open it in Jupyter and save it again") from error
    return outlined(format, elements, title, notes=noted(pictures, "picture", "in outputs left out"))


def _cell(cell: dict[str, Any]) -> Iterator[Element]:
    source = _text(cell.get("source", cell.get("input")))
    match cell["cell_type"]:
        case "markdown":
            yield from read_markdown(source)
        case "heading":
            yield Element(Label.SECTION_HEADER, source, int(cell.get("level", 1)))
        case kind:
            yield Element(Label.CODE if kind == "code" else Label.TEXT, source)
    for output in cell.get("outputs", ()):
        yield from _output(output)


def _output(output: dict[str, Any]) -> list[Element]:
    forms = output.get("data", {})
    if "text/markdown" in forms:
        return read_markdown(_text(forms["text/markdown"]))
    if shown := "text/html" in forms and read_flow(html_tree(_text(forms["text/html"]))):
        return shown
    if "ename" in output:
        text = f"{output['ename']}: {output.get('evalue', '')}"
    else:
        text = _text(output.get("text", forms.get("text/plain")))
    # A progress bar rewrites its line, of which only the last state is shown.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return [] if forms and _OBJECT_NAME.fullmatch(text) else [Element(Label.CODE, "\n".join(lines))]


def _is_picture(output: dict[str, Any]) -> bool:
    return any(kind.startswith("image/") for kind in output.get("data", ()))


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or ()).replace("\r\n", "\n").lstrip("\n").rstrip()
