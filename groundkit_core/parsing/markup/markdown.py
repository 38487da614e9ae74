"""Markdown: CommonMark with tables, footnotes, display formulas and front matter."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token
from markdown_it.utils import EnvType

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import HEADINGS, Cell, Element, Label, ParsedDocument
from groundkit_core.parsing.markup.front_matter import split_front_matter
from groundkit_core.parsing.markup.markdown_blocks import block_tokens
from groundkit_core.parsing.markup.markdown_inline import inline_text
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.wrapping import join_lines
from groundkit_core.parsing.options import ParseOptions

_HARD_BREAK = re.compile(r"(?:  |\\)\n[ \t]*|\n[ \t]*(?=\**[A-Z][\w -]{0,24}\**:\**\s)")
"""A break as CommonMark writes it, or one before a line such as `Date: ...`."""
_HEADING_ID = re.compile(r"\{#[\w:.-]+\}$")
_ALERT = re.compile(r"\A\[!(note|tip|important|warning|caution)\]\s*", re.IGNORECASE)
_CONTAINER_FENCE = re.compile(r"^ *:{3,} *(?:(?:[\w-]*-end:*|\{.*\}|\w+(?: \w+=\"\d*\")*:::)? *$\n?)?", re.MULTILINE)
"""The colons of `::: warning`, and the whole of a line that only opens or closes such a block."""
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:[ \t]*", re.MULTILINE)
_LONE_IMAGE = re.compile(r"!\[[^\]]*\]\([^)]*\)")


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    matter, body = split_front_matter(decode(data))
    elements = read_markdown(body)
    below_heading = int(bool(elements) and elements[0].label in HEADINGS)
    elements[below_heading:below_heading] = [Element(Label.TEXT, summary) for summary in matter.summaries]
    if matter.source:
        elements.insert(0, Element(Label.PAGE_HEADER, matter.source))
    return outlined(format, elements, matter.title, matter.date)


def read_markdown(text: str) -> list[Element]:
    """The elements of a text without front matter. Headings have their ranks as written."""
    env: EnvType = {}
    tokens = block_tokens(text, env)
    return [element for element in _elements(tokens, env) if element.text or element.cells]


def _elements(tokens: Sequence[Token], env: EnvType) -> Iterator[Element]:
    markers: list[str] = []
    numbers: list[int | None] = []
    stream = iter(tokens)
    for token in stream:
        match token.type:
            case "inline" if markers:
                yield Element(Label.LIST_ITEM, _prose(token.content, env), len(numbers) - 1, markers.pop())
            case "inline":
                yield from _paragraph(token.content, env)
            case "bullet_list_open" | "ordered_list_open":
                numbers.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            case "bullet_list_close" | "ordered_list_close":
                numbers.pop()
            case "list_item_open":
                markers = [_next_marker(numbers, token.markup)]
            case "list_item_close":
                markers = []
            case "heading_open":
                text = _prose(_HEADING_ID.sub("", next(stream).content), env)
                yield Element(Label.SECTION_HEADER, " ".join(text.split()), int(token.tag[1]))
            case "fence" | "code_block":
                label = Label.FORMULA if token.info == "math" else Label.CODE
                yield Element(label, token.content.lstrip("\n").rstrip())
            case "table":
                yield Element(Label.TABLE, cells=_cells(token.meta["rows"], env))
            case "html_block":
                yield from _raw_html(token.content)


def _next_marker(numbers: list[int | None], delimiter: str) -> str:
    """Items are numbered as they are shown: authors often write `1.` before each."""
    number = numbers[-1]
    if number is None:
        return ""
    numbers[-1] = number + 1
    return f"{number}{delimiter}"


def _paragraph(source: str, env: EnvType) -> Iterator[Element]:
    if source.startswith("$$") and source.endswith("$$") and source.count("$$") == 2:
        yield Element(Label.FORMULA, source[2:-2].strip())
    elif source.startswith("[^") and _FOOTNOTE.match(source):
        _, *parts = _FOOTNOTE.split(source)
        for name, note in zip(parts[::2], parts[1::2], strict=True):
            yield Element(Label.FOOTNOTE, f"[^{name}] {_prose(note.strip(), env)}")
    else:
        yield Element(Label.PICTURE if _LONE_IMAGE.fullmatch(source) else Label.TEXT, _prose(source, env))


def _prose(source: str, env: EnvType) -> str:
    if source.startswith("[!"):
        source = _ALERT.sub(lambda alert: f"{alert[1].capitalize()}: ", source)
    if ":::" in source:
        source = _CONTAINER_FENCE.sub("", source)
    if "\n" in source:
        source = "\n".join(join_lines(part.split("\n")) for part in _HARD_BREAK.split(source))
    return inline_text(source, env).strip()


def _cells(rows: Sequence[Sequence[str]], env: EnvType) -> tuple[Cell, ...]:
    headed = any(rows[0])  # An empty header is how Markdown writes a table without one.
    return tuple(
        Cell(inline_text(source, env), row, column, header=headed and row == 0)
        for row, sources in enumerate(rows if headed else rows[1:])
        for column, source in enumerate(sources)
        if source
    )


def _raw_html(source: str) -> list[Element]:
    from groundkit_core.parsing.markup.flow import read_flow  # Few files have HTML blocks, so few need lxml.
    from groundkit_core.parsing.markup.trees import html_tree

    return read_flow(html_tree(source))
