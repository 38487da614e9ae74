"""An office document's title, date and page entries."""

import re
from collections import defaultdict
from collections.abc import Sequence

from groundkit_core.parsing.document import FURNITURE, HEADINGS, Element, Label, Page, ParsedDocument, Tier
from groundkit_core.parsing.metadata import clean_title, declared_date, iso_date
from groundkit_core.parsing.mojibake import character_score
from groundkit_core.parsing.office.package import Package
from groundkit_core.parsing.omissions import Omissions

_STOCK_MOMENTS = (
    "1996-10-14T23:33",  # The blank workbooks of Excel 97, 2007 and 2016.
    "1996-10-08T23:32",
    "2006-09-16T00:00",
    "2006-09-13T11:21",
    "2015-06-05T18:17",
    "2015-06-05T18:19",
    "2006-08-16T00:00",  # The blank presentation of PowerPoint 2007.
    "2013-01-27T09:14",  # The templates of python-pptx and python-docx.
    "2013-12-23T23:15",
    "1970-01-01T00:00",  # A clock that was never set.
    "1980-01-01T00:00",
)
"""Creation times that every file made from one template inherits."""
_FIRST_OFFICE_YEAR = "1970"
_WORKBOOKS = ("xlsx", "ods")
_WORD = re.compile(r"[^\W\d_]{4,}")


def described(
    format: str,
    elements: Sequence[Element],
    package: Package,
    omissions: Omissions,
    size: tuple[float, float] | None = None,
) -> ParsedDocument:
    """The finished document. `size` is that of its slides, if it has any."""
    title, created = _properties(package)
    if created.startswith(_STOCK_MOMENTS) or created < _FIRST_OFFICE_YEAR:
        created = ""
    return ParsedDocument(
        format,
        tuple(elements),
        _pages(elements, size),
        title=_title(format, clean_title(title), elements),
        date=iso_date(created) or declared_date(elements),
        notes=omissions.notes(),
    )


def _title(format: str, declared: str | None, elements: Sequence[Element]) -> str | None:
    """A template or an earlier draft leaves its title in the properties. It shows by words that the text lacks."""
    if declared is None or format in _WORKBOOKS or not (shown := _shown_title(elements)):
        return declared
    text = " ".join(text for element in elements for text in _texts(element)).casefold()
    words = _WORD.findall(declared.casefold())
    return declared if 2 * sum(word in text for word in words) >= len(words) else shown


def _shown_title(elements: Sequence[Element]) -> str | None:
    """The opening heading, if it heads the whole: by its style, by the first slide, or as the only one of its rank."""
    body = [element for element in elements if element.label not in (*FURNITURE, Label.PICTURE)]
    if not body or (first := body[0]).label not in HEADINGS:
        return None
    alone = not any(element.label in HEADINGS and element.level <= first.level for element in body[1:])
    return clean_title(first.text) if first.label is Label.TITLE or first.page == 1 or alone else None


def _texts(element: Element) -> list[str]:
    return [element.text, *(cell.text for cell in element.cells)]


def _properties(package: Package) -> tuple[str, str]:
    for name in ["meta.xml"] if "meta.xml" in package else package.linked("", "core-properties"):
        try:
            root = package.tree(name)
        except SyntaxError:
            break  # The text gives the title instead.
        created = root.findtext(".//{*}created") or root.findtext(".//{*}creation-date") or ""
        return root.findtext(".//{*}title") or "", created.strip()
    return "", ""


def _pages(elements: Sequence[Element], size: tuple[float, float] | None) -> tuple[Page, ...]:
    texts: defaultdict[int, list[str]] = defaultdict(list)
    for element in elements:
        if element.page is not None:
            texts[element.page] += _texts(element)
    width, height = size or (None, None)
    return tuple(
        Page(number, Tier.STRUCTURE, character_score("\n".join(lines)), width=width, height=height)
        for number, lines in texts.items()
    )
