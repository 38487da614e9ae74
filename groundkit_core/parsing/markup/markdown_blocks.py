"""markdown-it-py's block parser, with the rules replaced that would drop text."""

import re

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.markup.tags import HTML_TAGS

MAX_NESTING = 100
"""Levels of quotes and lists, where a list takes two."""

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ONLY_PROSE = re.compile(r"[^\W\d_]|\*\*?[\w`]|`\w|\[[^\]\\\n]*\]\(")
"""Openings with which no other kind of block can start."""
_PLAIN_BLOCK = re.compile(
    r"(?:(?P<marks>#{1,6}) +(?P<heading>[^\s|][^|\n]*)(?<![#\s])(?:\n|\Z)"
    rf"|(?P<line>(?:{_ONLY_PROSE.pattern}).*)(?:\n\n|\n?\Z)"
    r"|```(?P<info>[^`|\n]*)\n(?P<code>(?:(?! *```).*\n)*+)```(?:\n|\Z))\n*"
)
_BULLET = re.compile(r"[-*+] +[^\s|:-]")
_FIRST_TAG = re.compile(r"</?([A-Za-z][\w-]*)")


def block_tokens(text: str, env: EnvType) -> list[Token]:
    """Inline content is left unparsed, and a paragraph may be a bare `inline` token.

    A table is one `table` token, with its rows under `meta["rows"]`.
    """
    tokens: list[Token] = []
    _PARSER.block.parse(text, _PARSER, env, tokens)
    if any(token.level >= MAX_NESTING for token in tokens):
        raise DocumentError(f"its lists or quotes nest past the limit of {MAX_NESTING} levels; flatten them")
    return tokens


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _plain_blocks(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Most blocks are a heading, one line of prose or fenced code, which one pattern reads in half the time."""
    first = position = state.bMarks[start]
    while not state.level and (block := _PLAIN_BLOCK.match(state.src, position)):
        if block.lastgroup == "line":
            state.tokens.append(Token("inline", "", 0, content=block["line"].rstrip()))
        elif block.lastgroup == "heading":
            state.tokens.append(Token("heading_open", f"h{len(block['marks'])}", 0))
            state.tokens.append(Token("inline", "", 0, content=block["heading"]))
        else:
            state.tokens.append(Token("fence", "code", 0, info=block["info"], content=block["code"]))
        position = block.end()
    if position == first:
        return False
    state.line = end if position == len(state.src) else start + state.src.count("\n", first, position)
    return True


def _lone_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Most list items and quotes are one line of prose, which would otherwise be tried against every rule in turn."""
    line = _line(state, start)
    ends_here = start + 1 >= end or _ends_paragraph(state, start + 1)
    if not ends_here or not _ONLY_PROSE.match(line) or state.is_code_block(start):
        return False
    state.push("inline", "", 0).content = line.rstrip()
    state.line = start + 1
    return True


def _ends_paragraph(state: StateBlock, number: int) -> bool:
    line = _line(state, number)
    return not line or (0 <= state.sCount[number] < 4 and bool(_BULLET.match(line)))


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps the cells of a row that is longer than the header, which the stock rule drops."""
    if "|" not in _line(state, start) or not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    terminators = state.md.block.ruler.getRules("blockquote")
    rows = [_line(state, start)]
    number = start + 2
    while number < end and state.sCount[number] >= state.blkIndent and (row := _line(state, number)):
        if row[0] != "|" and any(rule(state, number, end, True) for rule in terminators):
            break
        rows.append(row)
        number += 1
    state.push("table", "table", 0).meta["rows"] = [_cells(row) for row in rows]
    state.line = number
    return True


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(row.removeprefix("|"))]


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short footnote looks like a link definition, and would vanish as one."""
    return not _line(state, start).startswith("[^") and rules_block.reference(state, start, end, silent)


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line such as `<vector>` or `<your name>` is text."""
    line = _line(state, start)
    tag = _FIRST_TAG.match(line)
    if tag and tag[1].lower() not in HTML_TAGS and "=" not in line:
        return False
    if not rules_block.html_block(state, start, end, silent):
        return False
    if not silent:
        _take_in_open_table(state, start, end)
    return True


def _take_in_open_table(state: StateBlock, start: int, end: int) -> None:
    """A blank line ends a block of HTML, which would tear a table that has one apart."""
    block = state.tokens[-1]
    if block.content.count("<table") <= block.content.count("</table"):
        return
    depth = 0
    for number in range(start, end):
        line = _line(state, number)
        depth += line.count("<table") - line.count("</table")
        if number >= state.line and (line.startswith("#") or "<table" in line):
            return  # Never closed.
        if number >= state.line and depth <= 0:
            state.line = number + 1
            block.content = state.getLines(start, state.line, state.blkIndent, True)
            return


_PARSER = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table")
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
_PARSER.block.ruler.before("table", "plain_blocks", _plain_blocks)
_PARSER.block.ruler.before("table", "lone_line", _lone_line)
_PARSER.block.ruler.at("reference", _reference)
_PARSER.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
