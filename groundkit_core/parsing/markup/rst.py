"""reStructuredText, with Sphinx's directives and roles read as plain content."""

import re
from typing import Any, ClassVar

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from lxml import etree

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.markup.flow import read_flow
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.tags import script_text, translation
from groundkit_core.parsing.markup.trees import Node, xml_safe
from groundkit_core.parsing.metadata import storable
from groundkit_core.parsing.omissions import noted
from groundkit_core.parsing.options import ParseOptions

MAX_LINE = 10_000
"""Characters, in a line or in an expanded substitution. docutils slows down with the square of a line's length."""

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 1,
    "halt_level": 5,
    "warning_stream": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": MAX_LINE,
}
_AS_HTML = translation(
    ul="bullet_list",
    ol="enumerated_list",
    li="list_item",
    pre="literal_block doctest_block math_block",
    table="tgroup",
    thead="thead",
    tbody="tbody",
    tr="row",
    td="entry",
    figcaption="caption",
    sup="superscript",
    img="image",
)
_UNSEEN = (nodes.comment, nodes.substitution_definition, nodes.colspec, nodes.pending)
_CODE_DIRECTIVES = frozenset({"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython"})
_SILENT_DIRECTIVES = frozenset(
    {"include", "literalinclude", "raw", "date", "contents", "toctree", "index", "highlight", "currentmodule", "role"}
    | {"default-role", "tabularcolumns", "sectnum"}
)
"""They read other files or the clock, change docutils for later documents, or are navigation."""


class _AnyDirective(Directive):
    """Keeps a directive's argument and content, whatever its options are."""

    has_content = True
    option_spec: ClassVar[dict[str, Any]] = {}

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        if name in _SILENT_DIRECTIVES:
            return []
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        content = self.content[bool(argument) :]
        while content and re.match(r":[\w-]+:(?: |$)", content[0]):
            content = content[1:]
        if name in _CODE_DIRECTIVES:
            return [nodes.literal_block(text="\n".join(content))]
        block = nodes.container()
        if argument:
            lead = f"{name}: " if name.startswith(("version", "deprecated", "seealso", "todo")) else ""
            block += nodes.paragraph("", lead, *self.state.inline_text(argument, self.lineno)[0])
        self.state.nested_parse(content, self.content_offset, block)
        return [block]


def _any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    """The text that a cross-reference shows: `title` of `title <target>`."""
    return [nodes.Text(re.sub(r"(?<=\S)\s+<[^<>]*>$", "", text).lstrip("~!"))], []


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    text = storable(decode(data))
    if max(map(len, text.expandtabs().split("\n"))) > MAX_LINE:
        raise DocumentError(f"has a line past the limit of {MAX_LINE:,} characters; wrap it, or rename it to .txt")
    _register_unknown(text)
    root = etree.Element("div")
    try:
        _convert(publish_doctree(text, settings_overrides=_SETTINGS), root, 0)
        elements = read_flow(root)
    except RecursionError as error:
        raise DocumentError("nests past the limit of about 50 levels; flatten it") from error
    includes = len(re.findall(r"^ *\.\. +(?:literal)?include::", text, re.MULTILINE))
    return outlined(format, elements, notes=noted(includes, "include", "not followed"))


def _register_unknown(text: str) -> None:
    """docutils discards what it does not know. Its tables are global, but a name always gets the same entry."""
    for name in {name.lower() for name in re.findall(r"\.\. +(?:\|[^|\n]+\| +)?([\w.:+-]+?) ?::(?=\s|$)", text)}:
        if name not in en.directives or name in _CODE_DIRECTIVES | _SILENT_DIRECTIVES | {"class"}:
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in re.findall(r"(?<![\w:]):([\w.:+-]+):`", text)}:
        if name not in en.roles:
            roles.register_local_role(name, _any_role)


def _convert(source: nodes.Node, parent: Node, rank: int) -> None:
    """Append the HTML for a node of the document tree. `rank` counts the sections around it."""
    if isinstance(source, nodes.system_message):  # Not the complaint, but the text that it is about.
        for quoted in source.findall(nodes.literal_block):
            if "underline too short" not in source.astext():
                _convert(quoted, parent, rank)
    elif isinstance(source, nodes.Text | nodes.problematic | nodes.field_name | nodes.label | nodes.footnote_reference):
        etree.SubElement(parent, "span").text = xml_safe(script_text(str(parent.tag), _spelling(source)))
    elif isinstance(source, nodes.Element) and not isinstance(source, _UNSEEN):
        if "system-messages" in source["classes"]:
            return
        node = etree.SubElement(parent, _tag(source, rank), _attributes(source))
        if isinstance(source, nodes.Admonition) and source.tagname != "admonition":
            node.text = f"{source.tagname.capitalize()}: "
        for child in source.children:
            _convert(child, node, rank + isinstance(source, nodes.section))


def _spelling(source: nodes.Node) -> str:
    if isinstance(source, nodes.field_name):
        return f"{source.astext()}: "
    if isinstance(source, nodes.label | nodes.footnote_reference):
        return f"[{source.astext()}]" + " " * isinstance(source, nodes.label)
    return source.astext()


def _tag(source: nodes.Element, rank: int) -> str:
    parent = source.parent
    if isinstance(source, nodes.title):
        return (
            f"h{min(rank, 6)}" if isinstance(parent, nodes.section) else "caption" if parent.tagname == "table" else "p"
        )
    if source.tagname in _AS_HTML:
        return _AS_HTML[source.tagname]
    # The first paragraph of a field, a note or a footnote goes on the line of its name.
    led = isinstance(parent, nodes.field_body | nodes.Admonition | nodes.footnote | nodes.citation)
    first = led and source is next(child for child in parent.children if not isinstance(child, nodes.label))
    return "span" if first or isinstance(source, nodes.Inline | nodes.field_body) else "div"


def _attributes(source: nodes.Element) -> dict[str, str]:
    spans = {"colspan": source.get("morecols", 0) + 1, "rowspan": source.get("morerows", 0) + 1}
    values = {"alt": source.get("alt", ""), "start": source.get("start", 1), **spans}
    return {name: xml_safe(str(value)) for name, value in values.items()}
