"""The plain text of a run of Markdown: no emphasis marks, link targets or tags."""

import html
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from groundkit_core.parsing.markup.tags import CONTENTLESS, HTML_TAGS, script_text

_PARSER = MarkdownIt("commonmark").enable("strikethrough")

_SYNTAX = re.compile(r"[\\`*_\[\]<&~]")
# Where every alternative starts with a literal, `re` skips to those characters, which is several times faster.
_MARKUP = re.compile(r"\\|`|\*|\[|<(?! )|&[#\w]+;|~~|_(?!\w)")
"""What can start a construct. Underscores before a letter close no emphasis, so alone they are text."""
_WORDS = r"(?:[^\\`*_\[\]<&~]++|_++(?=\w))++"
_CODE = r"[^`\s](?:[^`\n]*[^`\s])?"
_PHRASE = rf"(?:{_WORDS}|`{_CODE}`(?!`))++"
_LINK = rf"""({_PHRASE})\]\((?:[\w./#?=%:+~@&-]+(?: "[^"\\\n]*")?)?\)"""
_BESIDE = r"""\s.,;:!?()\[\]<>&"'/|-"""
_SIMPLE = re.compile(
    rf"\*(?<![^{_BESIDE}]\*)(\*?)(?!\s)({_PHRASE})(?<!\s)\*\1(?![^{_BESIDE}])"
    rf"|`({_CODE})`(?!`)"
    rf"|\[(?<![!\]]\[){_LINK}"
    rf"|!\[{_LINK}"
    r"|\\([!-/:-@\[-_{-~])"
)
"""Emphasis, code, a link, an image or an escape in its commonest form, whose meaning cannot depend on what is near."""
_ISOLATED = re.compile(
    r"""(<br ?/?>|<a (?:name|id)="[\w.-]*"></a>|<su[bp]>[A-Za-z\d, ]+</su[bp]>|&(?:emsp|ensp|nbsp|amp|lt|gt|quot);"""
    r"|\[(?:[^\W_]|[ .,:-])*\](?!\())"
)
"""Line breaks, anchors, raised and lowered marks, entities, and brackets that only a reference makes a link."""
_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*)([^>]*)>")
_VOID_TAGS = frozenset({"br", "hr", "img", "wbr"})
_LINE_BREAKS = frozenset({"br", "p", "li", "div", "tr", "dt", "dd"})


def inline_text(source: str, env: EnvType) -> str:
    """`env` holds the document's link references.

    The full parser costs twenty times as much as one pattern, so it gets only the text that needs it.
    """
    if not _SYNTAX.search(source):
        return source
    pieces = _SIMPLE.split(source)
    stride = _SIMPLE.groups + 1
    between = pieces[::stride]
    del pieces[1::stride]  # The second mark of strong emphasis.
    if not any(map(_MARKUP.search, between)):
        return "".join(filter(None, pieces)).replace("`", "").strip()
    parts = [_ISOLATED.split(piece) for piece in between]
    if env.get("references") or any(_MARKUP.search(rest) for part in parts for rest in part[::2]):
        return parsed_text(source, env)
    for part in parts:
        part[1::2] = map(_isolated_text, part[1::2])
    pieces[:: stride - 1] = map("".join, parts)
    return _trimmed("".join(filter(None, pieces)).replace("`", ""))


def _isolated_text(source: str) -> str:
    if source.startswith("<su"):
        return script_text(source[1:4], source[len("<sup>") : -len("</sup>")])
    return "\n" if source.startswith("<br") else "" if source.startswith("<") else html.unescape(source)


def parsed_text(source: str, env: EnvType) -> str:
    """What `inline_text` gives, always by way of the full parser."""
    closed = set(re.findall(r"</(\w+)>", source.lower()))
    return _trimmed("".join(_pieces(_PARSER.inline.parse(source, _PARSER, env, []), closed)))


def _trimmed(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def _pieces(tokens: Sequence[Token], closed: set[str]) -> Iterator[str]:
    enclosing = ""
    for token in tokens:
        match token.type:
            case "text" | "text_special" | "code_inline" if enclosing not in CONTENTLESS:
                yield script_text(enclosing, token.content)
            case "softbreak" | "hardbreak":
                yield "\n"
            case "s_open" | "s_close":
                yield "~~"  # Struck text is withdrawn, and would read as current without its marks.
            case "image":
                yield from _pieces(token.children or (), closed)
            case "html_inline" if tag := _TAG.match(token.content):
                if _is_markup(tag, closed):
                    enclosing = "" if tag[1] else tag[2].lower()
                    yield _tag_text(tag)
                else:
                    yield token.content


def _is_markup(tag: re.Match[str], closed: set[str]) -> bool:
    """Tells HTML from the likes of `vector<int>`, `#include <map>` and `<your name>`, which nothing closes."""
    closing, name, attributes = tag[1], tag[2].lower(), tag[3]
    if closing or name in closed:
        return name in HTML_TAGS
    return name in _VOID_TAGS or name in ("p", "li") or (name in HTML_TAGS and "=" in attributes)


def _tag_text(tag: re.Match[str]) -> str:
    if alternative := re.search(r"""\balt=(["'])(.*?)\1""", tag[3]):
        return html.unescape(alternative[2])
    return "\n" if tag[2].lower() in _LINE_BREAKS else " " * (tag[2].lower() in ("td", "th"))
