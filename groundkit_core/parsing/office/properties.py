"""An office document's title, date and page entries."""

from collections import defaultdict
from collections.abc import Sequence

from groundkit_core.parsing.document import Element, Page, ParsedDocument, Tier
from groundkit_core.parsing.legibility import text_score
from groundkit_core.parsing.metadata import clean_title, declared_date, iso_date
from groundkit_core.parsing.office.omissions import Omissions
from groundkit_core.parsing.office.package import Package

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
        title=clean_title(title),
        date=iso_date(created) or declared_date(elements),
        notes=omissions.notes(),
    )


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
            texts[element.page] += [element.text, *(cell.text for cell in element.cells)]
    width, height = size or (None, None)
    return tuple(
        Page(number, Tier.STRUCTURE, text_score("\n".join(lines)), width=width, height=height)
        for number, lines in texts.items()
    )
