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
_MARKUP = re.compile(r"[\\`*\[]|<(?! )|&[#\w]+;|~~|_(?<![^\W_]_)|_(?![^\W_])")
"""What can start a construct. An underscore within a word cannot."""
_WORDS = r"(?:[^\\`*_\[\]<&~]++|(?<=[^\W_])_(?=[^\W_]))++"
_CODE = r"`[^`\s](?:[^`\n]*[^`\s])?`(?!`)"
_PHRASE = rf"(?:{_WORDS}|{_CODE})++"
_SIMPLE = re.compile(
    rf"(?=[`*\[\\])(?:({_CODE})"
    rf"|(?<![!\]])\[({_PHRASE})\]\([\w./#?=%:+~@&-]*\)"
    rf"|(?<![^\s(])(\*\*?)(?!\s)({_PHRASE})(?<!\s)\3(?![^\s.,;:)])"
    r"|\\([!-/:-@\[-_{-~]))"
)
"""A code span, link, emphasis or escape in its commonest form, where its meaning cannot depend on its surroundings."""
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
    if any(map(_MARKUP.search, pieces[::stride])):
        return parsed_text(source, env)
    del pieces[3::stride]  # The emphasis marks.
    return "".join(filter(None, pieces)).replace("`", "").strip()


def parsed_text(source: str, env: EnvType) -> str:
    """What `inline_text` gives, always by way of the full parser."""
    closed = set(re.findall(r"</(\w+)>", source.lower()))
    text = "".join(_pieces(_PARSER.inline.parse(source, _PARSER, env, []), closed))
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
