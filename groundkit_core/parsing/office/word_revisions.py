"""A part of a Word file as it reads with every tracked change accepted and hidden text not shown."""

from lxml import etree

from groundkit_core.parsing.office.package import Node, choose_alternatives, local_name
from groundkit_core.parsing.office.word_styles import Styles, W
from groundkit_core.parsing.omissions import Omissions

_WRAPPERS = ("ins", "moveTo", "sdt", "sdtContent", "customXml", "smartTag", "hyperlink", "fldSimple", "dir", "bdo")
_BOOKKEEPING = ("sdtPr", "sdtEndPr", "customXmlPr", "smartTagPr", "pPrChange", "rPrChange", "sectPrChange")
_CONTENT = ("{*}t", f"{W}delText", f"{W}drawing", f"{W}pict", f"{W}object")


def accept(root: Node, styles: Styles, omissions: Omissions) -> Node:
    """Change `root` so that paragraphs and tables stand directly in their container, and runs in their paragraph."""
    choose_alternatives(root)
    etree.strip_elements(root, *(W + name for name in _BOOKKEEPING))
    joined = _accept_deletions(root, omissions)
    etree.strip_tags(root, *(W + name for name in _WRAPPERS))
    _drop_field_codes(root)
    if not omissions.include_hidden:
        _drop_hidden(root, styles, omissions)
    _join(joined)
    return root


def _accept_deletions(root: Node, omissions: Omissions) -> list[Node]:
    """Returns the paragraphs whose closing mark was deleted. The old place of moved text counts as deleted."""
    joined, doomed = [], []
    for mark in root.iter(f"{W}del", f"{W}moveFrom", f"{W}cellDel"):
        owners = list(mark.iterancestors())[:3]
        names = [local_name(owner) for owner in owners]
        if names[:2] == ["rPr", "pPr"]:
            joined.append(owners[2])
        else:
            doomed.append(owners[1] if names[0] in ("trPr", "tcPr") else mark)
    _spare_comments(root, doomed)
    for node in doomed:
        omissions.add("tracked deletion", _has_content(node))
        _remove(node)
    return joined


def _spare_comments(root: Node, doomed: list[Node]) -> None:
    """A comment on text that stays is kept, though its mark lies in the deletion that follows that text."""
    deleted = {text for node in doomed for text in node.iter(f"{W}t")}
    ranges: set[str | None] = set()
    staying: set[str | None] = set()
    for node in root.iter(f"{W}commentRangeStart", f"{W}commentRangeEnd", f"{W}t") if doomed else ():
        if node.tag == f"{W}commentRangeStart":
            ranges.add(node.get(f"{W}id"))
        elif node.tag == f"{W}commentRangeEnd":
            ranges.discard(node.get(f"{W}id"))
        elif node not in deleted:
            staying |= ranges
            ranges.clear()
    for node in doomed:
        for mark in node.findall(f"{W}r/{W}commentReference"):
            if mark.get(f"{W}id") in staying:
                node.addprevious(run := etree.Element(f"{W}r"))
                run.append(mark)


def _drop_field_codes(root: Node) -> None:
    """A field shows its result. Its instruction can hold the results of inner fields, which are not shown."""
    instructing: list[bool] = []
    unshown = []
    for node in root.iter(f"{W}fldChar", f"{W}t", f"{W}p"):
        kind = node.get(f"{W}fldCharType")
        if kind == "begin":
            instructing.append(True)
        elif kind and instructing:
            instructing[-1:] = [False] if kind == "separate" else []
        elif node.tag == f"{W}p":
            instructing.clear()  # So that a field that is never closed costs no more than its paragraph.
        elif any(instructing):
            unshown.append(node)
    for node in unshown:
        _remove(node)


def _drop_hidden(root: Node, styles: Styles, omissions: Omissions) -> None:
    for paragraph in list(root.iter(f"{W}p")):
        properties = paragraph.find(f"{W}pPr")
        hidden = [run for run in paragraph.iterfind(f"{W}r") if styles.is_hidden(run.find(f"{W}rPr"), properties)]
        if any(map(_has_content, hidden)):
            omissions.hides("passage")
        for run in hidden:
            paragraph.remove(run)
        if hidden and not _has_content(paragraph) and properties is not None:
            paragraph.remove(properties)  # A hidden list item takes no number.


def _join(paragraphs: list[Node]) -> None:
    """Give each paragraph's content to the next one that keeps its mark. The last go first, so each moves once."""
    for paragraph in reversed(paragraphs):
        following = next(paragraph.itersiblings(f"{W}p", f"{W}tbl"), None)
        if following is not None and following.tag == f"{W}p":
            start = int(following.find(f"{W}pPr") is not None)
            following[start:start] = [child for child in paragraph if child.tag != f"{W}pPr"]
            _remove(paragraph)


def _has_content(node: Node) -> bool:
    return next(node.iter(*_CONTENT), None) is not None


def _remove(node: Node) -> None:
    if (parent := node.getparent()) is not None:
        parent.remove(node)
