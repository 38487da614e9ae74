"""Source code and configuration, in any language."""

import re

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.options import ParseOptions

_BETWEEN_BLOCKS = re.compile(r"\n(?:[^\S\n]*\n)++(?![\s})\]]|end\b|else\b|elif\b|except\b|finally\b|fi\b|done\b)")
"""Blank lines before a line at the margin that does not go on with the block above."""
_OPENING_COMMENT = re.compile(r"""(?:\#!.*\n|\s)*+(?:\"\"\"|'''|/\*+[\s*]*|//+|\#+\ |--\ |;+\ )\s*(\w.*)""")
_LEGAL_NOTICE = re.compile(r"copyright|licen[sc]e|spdx|\(c\)|coding[:=]|generated|^\w+: ?\w+$", re.IGNORECASE)


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """The title is the first line of an opening comment, unless that is a legal notice."""
    text = decode(data)
    comment = _OPENING_COMMENT.match(text)
    title = comment[1].rstrip("\"'*/. ") if comment and not _LEGAL_NOTICE.search(comment[1]) else None
    return ParsedDocument(format, read_code(text), title=title)


def read_code(text: str) -> tuple[Element, ...]:
    """An element for each top-level block, with its indentation kept."""
    blocks = (block.lstrip("\n").rstrip() for block in _BETWEEN_BLOCKS.split(text))
    return tuple(Element(Label.CODE, block) for block in blocks if block)
