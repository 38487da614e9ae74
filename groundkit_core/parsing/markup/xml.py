"""XML of no particular kind: prose such as DocBook, DITA or TEI, or else data."""

from itertools import groupby
from operator import attrgetter

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, ParsedDocument
from groundkit_core.parsing.markup.fields import Fields, Value, fields_document
from groundkit_core.parsing.markup.flow import read_flow
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.tags import translation
from groundkit_core.parsing.markup.trees import Node, local_name, node_text, xml_tree
from groundkit_core.parsing.metadata import iso_date
from groundkit_core.parsing.options import ParseOptions

_AS_HTML = translation(
    p="p para simpara paragraph",
    ul="ul itemizedlist list",
    ol="ol orderedlist procedure steps",
    li="li listitem list-item item step",
    pre="pre programlisting screen literallayout codeblock preformat",
    table="table tgroup simpletable",
    thead="thead",
    tbody="tbody",
    tr="tr row strow sthead",
    td="td entry cell stentry",
    th="th",
    figcaption="caption",
    sup="sup superscript",
    br="br lb break",
)
_TITLES = frozenset({"title", "head", "heading"})
_TITLE_WRAPPERS = frozenset({"info", "bookinfo", "articleinfo", "titleStmt", "title-group"})
_CAPTIONED = frozenset({"table", "figure", "fig", "example"})
_INLINE = frozenset({"emphasis", "em", "b", "i", "bold", "italic", "hi", "ph", "literal", "code", "link", "xref"})
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    root = xml_tree(decode(data))
    if not _is_prose(root):
        value = _value(root)
        return fields_document(format, [value if isinstance(value, Fields) else Fields([(str(root.tag), value)])])
    dates = (
        iso_date(node.get("when") or node_text(node)) for node in root.xpath("(*|*/*)/*[self::date|self::pubdate]")
    )
    date = next(filter(None, dates), None)
    return outlined(format, read_prose(root), date=date)


def _is_prose(root: Node) -> bool:
    """Whether most of the text is in paragraphs, or the root is that of a known kind of document."""
    paragraphs = list(root.iter("p", "para", "simpara", "paragraph"))
    if paragraphs and root.tag in ("article", "book", "chapter", "section", "topic", "concept", "task", "TEI"):
        return True
    return bool(paragraphs) and 2 * sum(len(node_text(node)) for node in paragraphs) > len(node_text(root))


def _has_own_text(node: Node) -> bool:
    return any(text and not text.isspace() for text in (node.text, *(child.tail for child in node)))


def _value(node: Node) -> Value:
    """Attributes and children become fields, and children that share a name become records of a list."""
    if not (len(node) or node.attrib):
        return (node.text or "").strip()
    fields = Fields((local_name(name), value) for name, value in node.items() if not name.startswith(_SCHEMA_HINT))
    if _has_own_text(node) or not len(node):
        text = node_text(node) if len(node) else (node.text or "").strip()
        return Fields([("", text)] * bool(text) + fields) if fields else text
    for name, run in groupby(node, attrgetter("tag")):
        values = list(map(_value, run))
        fields.append((name, values if len(values) > 1 else values[0]))
    return fields


def read_prose(root: Node) -> list[Element]:
    """Read any vocabulary by its likeness to HTML. Rewrites the tags under `root`."""
    _translate(root, 0, inline=False)
    return read_flow(root)


def _translate(parent: Node, rank: int, inline: bool) -> None:
    """`rank` is that of the nearest heading above. An unknown element is inline if there is text beside it."""
    inline = inline or _has_own_text(parent) or parent.tag == "p"
    rank += (
        any(_is_title(child) or child.tag in _TITLE_WRAPPERS for child in parent) and parent.tag not in _TITLE_WRAPPERS
    )
    for node in parent:
        name = str(node.tag)
        is_title = _is_title(node)
        _translate(node, rank, inline and name not in _AS_HTML)
        if is_title:
            node.tag = "caption" if parent.tag in _CAPTIONED else f"h{min(max(rank, 1), 6)}"
        else:
            node.tag = _AS_HTML.get(name, "span" if inline or name in _INLINE else "div")


def _is_title(node: Node) -> bool:
    return node.tag in _TITLES and _has_own_text(node)
