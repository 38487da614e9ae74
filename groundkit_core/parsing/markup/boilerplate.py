"""Takes out of a web page what a reader does not see, and what belongs to the site and not to the page."""

import re
from collections.abc import Callable
from typing import NamedTuple

from groundkit_core.parsing.markup.tags import CONTENTLESS
from groundkit_core.parsing.markup.trees import Node, node_text, remove

_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all)", re.IGNORECASE
)
_UNFOLDS = re.compile(r"tab-?pan|tab-?content|collaps|accordion|faq|answer|spoiler|until-found", re.IGNORECASE)
"""Hidden only until the reader clicks."""

_SITE_ROLES = frozenset({"navigation", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog"})
_SITE_NAMES = re.compile(
    r"""(?:^|\s)(?:
        (?:[\w-]+[-_])?(?:cookies?|consent|gdpr)[-_]*(?:banner|bar|notice|consent|popup|modal)[\w-]*
        | (?:site|page|global)[-_]footer | breadcrumbs? | skip[-_](?:link|nav|to)[\w-]* | ads? | advert(?:isement)?
        | ad[-_](?:banner|slot|container) | noprint | printfooter | mw-editsection | mw-cite-backlink | mw-jump-link
        | headerlink | hash-link | linenos | lineno | sr-only | screen-reader-text | visually-?hidden
    )(?=\s|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_MENU_NAMES = re.compile(
    r"(?<![a-z])(?:(?:top|main|side|sub)?(?:nav|menu)(?:bar|box|igation)?|sidebar|header|footer|toc|share|sharing"
    r"|social|related|pagination|pager|catlinks|portlet|dropdown|toolbar)(?![a-z])",
    re.IGNORECASE,
)
"""Names that content has too, such as a restaurant's `menu`. They count only for a block that is mostly links."""
_MAIN = ".//main | .//*[@role='main']"
_SECTIONS = ("article", "main", "section", "blockquote", "figure", "li")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt")


class _Size(NamedTuple):
    characters: int
    linked: int

    @property
    def mostly_links(self) -> bool:
        return 2 * self.linked > self.characters


def remove_hidden(root: Node) -> int:
    """Remove what attributes, inline styles or the page's plain style rules hide. Returns the characters removed."""
    selectors = _hiding_selectors(" ".join(style.text or "" for style in root.iter("style")))
    sizes = _sizes(root)

    def is_hidden(node: Node) -> bool:
        if not node.attrib:
            return False
        names = {f"#{node.get('id')}", *(f".{name}" for name in node.get("class", "").split())}
        style = node.get("style", "")
        hidden = (
            node.get("hidden") is not None
            or _HIDING_STYLE.search(style)
            or (names & selectors and "display" not in style)
            or (node.get("aria-hidden") == "true" and 2 * sizes[node].characters < sizes[root].characters)
        )
        return bool(hidden) and not _is_revealed(node)

    return _remove_all(_outermost(root, is_hidden), sizes)


def _is_revealed(node: Node) -> bool:
    """Content that only starts hidden: a whole page, a folded panel, or the MathML beside a formula's picture."""
    traits = " ".join(node.get(name, "") for name in ("class", "role", "hidden"))
    return bool(_UNFOLDS.search(traits) or node.xpath(f"self::body | self::main | math | {_MAIN}"))


def _hiding_selectors(css: str) -> set[str]:
    """The lone classes and ids that a rule hides, and that no rule shows again."""
    hiding: set[str] = set()
    showing: set[str] = set()
    openers: list[str] = []
    pieces = re.split(r"([{}])", re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.DOTALL))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            openers.append(text.rpartition(";")[2])
        elif openers:
            selectors = openers.pop()
            if _HIDING_STYLE.search(text):
                hiding.update(() if openers else map(str.strip, selectors.split(",")))
            elif "display" in text or "visibility" in text:
                showing.update(re.findall(r"[.#][\w-]+", selectors))
    return hiding - showing


def remove_site_parts(root: Node) -> int:
    """Remove menus, banners, footers and controls, unless the page has nothing else. Returns the characters removed."""
    page = _Page(root)
    parts = _outermost(root, page.is_site_part)
    is_all = sum(page.sizes[part].characters for part in parts) == page.sizes[root].characters
    return 0 if is_all else _remove_all(parts, page.sizes)


class _Page:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.sizes = _sizes(root)
        mains: list[Node] = root.xpath(_MAIN) or root.xpath(".//article")
        self.in_main = {node for main in mains for node in main.iter()}
        titles = [title for title in root.iter("h1") if node_text(title)]
        own_titles = [title for title in titles if title in self.in_main] or titles[-1:]
        self.protected = {node for core in mains + own_titles for node in (core, *core.iterancestors())}

    def is_site_part(self, node: Node) -> bool:
        size = self.sizes[node]
        if node in self.protected or node.tag in ("html", "body"):
            return False
        if node.tag in ("nav", "select", "dialog", "button") or node.get("role") in _SITE_ROLES:
            return not _is_question(node)
        names = f"{node.get('class', '')} {node.get('id', '')}"
        # A class such as `ad` or `noprint` may wrap the whole text. Then it is not what it seems.
        minor = bool(self.in_main) or size.characters - size.linked < 0.8 * self.sizes[self.root].characters
        if minor and (_SITE_NAMES.search(names) or self.is_frame(node)):
            return True
        if node.tag == "a":
            return node.get("href", "").startswith("#") and node_text(node) in ("¶", "#", "§", "🔗", "↩", "↩︎")
        beside_main = bool(self.in_main) and node not in self.in_main and node.tag in ("div", "ul", "table", "section")
        suspect = node.tag in ("header", "footer", "aside") or beside_main or _MENU_NAMES.search(names)
        return bool(suspect) and size.mostly_links and node.tag not in (*_HEADINGS, "td", "th", "tr")

    def is_frame(self, node: Node) -> bool:
        """Whether this is the site's header, footer or side bar, as opposed to an article's."""
        role = node.get("role", "")
        if node in self.in_main or "note" in f"{node.get('class')} {node.get('id')} {role}":
            return False
        if node.tag == "footer" or role == "contentinfo" or "footer" in (node.get("id"), node.get("class")):
            return next(node.iterancestors(*_SECTIONS), None) is None
        return bool(self.in_main) and (node.tag in ("header", "aside") or role in ("banner", "complementary"))


def _is_question(node: Node) -> bool:
    """A button that unfolds a panel carries that panel's heading."""
    unfolds = _UNFOLDS.search(node.get("class", "")) or node.get("role") == "tab" or node_text(node).endswith("?")
    return node.tag == "button" and (bool(unfolds) or next(node.iterancestors(*_HEADINGS), None) is not None)


def _sizes(root: Node) -> dict[Node, _Size]:
    sizes: dict[Node, _Size] = {}
    for node in reversed(list(root.iter())):
        characters, linked = len((node.text or "").strip()), 0
        for child in node:
            characters += sizes[child].characters + len((child.tail or "").strip())
            linked += sizes[child].linked
        is_link = node.tag == "a" and node.get("href") is not None
        sizes[node] = _Size(0, 0) if node.tag in CONTENTLESS else _Size(characters, characters if is_link else linked)
    return sizes


def _outermost(root: Node, matches: Callable[[Node], bool]) -> list[Node]:
    found = []
    pending = list(root)
    while pending:
        node = pending.pop()
        if matches(node):
            found.append(node)
        else:
            pending.extend(node)
    return found


def _remove_all(nodes: list[Node], sizes: dict[Node, _Size]) -> int:
    remove(nodes)
    return sum(sizes[node].characters for node in nodes)
