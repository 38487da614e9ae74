"""HTML and XML as trees. No entity is expanded, and nothing outside the document is read."""

import re
from collections.abc import Iterable
from html.entities import html5
from typing import TypeAlias

from lxml import etree

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.metadata import storable

Node: TypeAlias = "etree._Element"

MAX_DEPTH = 200
"""Elements within elements. Real pages stay under 100."""

_TOO_DEEP = f"its elements nest past the limit of {MAX_DEPTH} levels; flatten it, or save it as PDF or text"
_STYLING = ("font", "o:p", "wbr", "nobr")
"""Tags that say nothing about the text. Old pages leave thousands of them unclosed."""
_EMPTY_ELEMENT = re.compile(r"<(script|title|style|iframe|textarea)\b[^<>]*/>")
_ENTITY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)(?:([\w.-]+;))?", re.DOTALL)


def html_tree(text: str) -> Node:
    """The `html` element of a page or a fragment, however broken."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    text = _EMPTY_ELEMENT.sub("", text)  # XHTML may write these empty; in HTML they would swallow the page.
    text = re.sub(r"</(?:body|html)\s*>", "", text, flags=re.IGNORECASE)  # Browsers show what follows them.
    root = etree.fromstring(xml_safe(text).encode(), parser) if text.strip() else None
    if root is None:
        return etree.Element("html")
    _check_complete(parser)
    etree.strip_tags(root, *_STYLING)
    return _within_depth(root)


def xml_tree(text: str) -> Node:
    """The root element, with namespaces taken off the tags. Raises `DocumentError` unless the XML is well formed."""
    parser = etree.XMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, resolve_entities=False
    )
    try:
        root = etree.fromstring(xml_safe(_ENTITY.sub(_literal, text.lstrip())).encode(), parser)
    except etree.XMLSyntaxError as error:
        _check_complete(parser)
        raise DocumentError(f"is not well-formed XML ({error.msg}); mend it or export it again") from error
    for node in root.iter(etree.Element) if "xmlns" in text else ():
        node.tag = local_name(node.tag)
    return _within_depth(root)


def local_name(name: object) -> str:
    """A tag's or attribute's name without its namespace."""
    return str(name).rpartition("}")[2]


def node_text(node: "Node | None") -> str:
    """All the text within a node, on one line."""
    return "" if node is None else " ".join("".join(node.itertext()).split())


def remove(nodes: Iterable[Node]) -> None:
    """Take nodes out, and leave the text that follows each. It is joined once, however many stand in a row."""
    doomed = set(nodes)
    for parent in {parent for node in doomed if (parent := node.getparent()) is not None}:
        texts: dict[Node, list[str]] = {parent: [parent.text or ""]}
        holder = parent
        for child in list(parent):
            if child not in doomed:
                holder = child
            texts.setdefault(holder, []).append(child.tail or "")
            if child in doomed:
                parent.remove(child)
        parent.text = "".join(texts.pop(parent))
        for child, tails in texts.items():
            child.tail = "".join(tails)


def xml_safe(text: str) -> str:
    """With a space for each character that a tree cannot hold."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", storable(text))


def _literal(match: re.Match[str]) -> str:
    """A standard named character as its number, and any other entity, or a bare `&`, as the text it is written in."""
    if match[0].startswith("<"):
        return match[0]
    if match[1] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[match[1]])
    return "&amp;" + match[0][1:]


def _check_complete(parser: "etree.XMLParser | etree.HTMLParser") -> None:
    if any("depth" in error.message for error in parser.error_log):
        raise DocumentError(_TOO_DEEP)


def _within_depth(root: Node) -> Node:
    if root.xpath("/".join("*" * MAX_DEPTH)):
        raise DocumentError(_TOO_DEEP)
    return root
