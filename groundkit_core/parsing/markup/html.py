"""Web pages."""

import re

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, ParsedDocument
from groundkit_core.parsing.markup.boilerplate import remove_hidden, remove_site_parts
from groundkit_core.parsing.markup.flow import read_flow
from groundkit_core.parsing.markup.outline import outlined
from groundkit_core.parsing.markup.trees import Node, html_tree, node_text
from groundkit_core.parsing.metadata import clean_title, iso_date
from groundkit_core.parsing.options import ParseOptions

_DATE_NAME = re.compile(
    r"article:published_time|date_?published|citation_(?:publication_)?date|pub(?:lish)?[-_]?date"
    r"|(?:dc\.|dcterms\.|ms\.)?(?:date(?:\.issued|\.created)?|created|issued)"
)
_LINKED_DATA_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_MARKED_TIME = "//time[@pubdate or @itemprop='datePublished' or ancestor::header[ancestor::article or h1]]/@datetime"


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    root = html_tree(decode(data))
    date = _date(root)
    elements, notes = read_page(root, options, on_site=True)
    return outlined(format, elements, _title(root), date, notes)


def read_page(root: Node, options: ParseOptions, on_site: bool) -> tuple[list[Element], list[str]]:
    """The elements, and notes of what was left out. Only a page `on_site` has navigation: a mail or a book has none."""
    removed = {
        "hidden text": 0 if options.include_hidden else remove_hidden(root),
        "navigation and other boilerplate": remove_site_parts(root) if on_site else 0,
    }
    return read_flow(root), [f"{count:,} characters of {what} left out" for what, count in removed.items() if count]


def _title(root: Node) -> str | None:
    """The page's own heading where `<title>` only adds the site's name to it."""
    declared = clean_title(node_text(root.find("head/title")))
    headings = [text for heading in root.iter("h1") if (text := node_text(heading))]
    separator = r"(?: [-|–—·•:»]+ |: )"
    for heading in headings[:2]:
        if declared and re.search(rf"^{re.escape(heading)} [-|–—·•]|{separator}{re.escape(heading)}$", declared):
            return heading
    return declared


def _date(root: Node) -> str | None:
    candidates = [
        meta.get("content")
        for meta in root.iter("meta")
        if _DATE_NAME.fullmatch((meta.get("name") or meta.get("property") or meta.get("itemprop", "")).lower())
    ]
    for script in root.iterfind(".//script[@type='application/ld+json']"):
        candidates += _LINKED_DATA_DATE.findall(script.text or "")
    return next(filter(None, map(iso_date, [*candidates, *root.xpath(_MARKED_TIME)])), None)
