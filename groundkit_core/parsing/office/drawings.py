"""The text in DrawingML, which Word, PowerPoint and Excel share: pictures, shapes, charts and diagrams."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from groundkit_core.parsing.document import Cell, Element, Label
from groundkit_core.parsing.office.lengths import UNITS_A_POINT, in_points
from groundkit_core.parsing.office.number_formats import BUILT_IN_CODES, formatter
from groundkit_core.parsing.office.package import OOXML, RELATIONSHIP, Link, Node, Package, local_name

DRAWING = f"{{{OOXML}/drawingml/2006/main}}"
_LOCAL_DATE_CODE = "m/d/yyyy"
"""How a chart spells the date format that follows the reader's computer."""
_LOCAL_DATE = 14
_STOCK_DESCRIPTION = re.compile(
    r"\A(?:.*\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)|(?:picture|image) ?\d*)\Z"
    r"|Description automatically generated.*|AI-generated content may be incorrect\.",
    re.IGNORECASE,
)
_VML_SIDE = re.compile(r"(?:^|;)\s*(?:width|height):\s*([^;\s]+)")
SMALLEST_SIDE = 36.0
"""Points. A picture that is shown narrower or lower is an icon, a bullet or a rule."""

Points = dict[int, str]


def paragraphs(node: Node | None) -> list[str]:
    """The paragraphs with text under a node."""
    found = () if node is None else node.iter(f"{DRAWING}p")
    texts = ("".join(_piece(piece) for piece in paragraph.iter("{*}t", "{*}br")).strip() for paragraph in found)
    return [text for text in texts if text]


def _piece(node: Node) -> str:
    return "\n" if local_name(node) == "br" else node.text or ""


def picture(*descriptions: str | None, part: str | None, sides: Iterable[float | None]) -> Element:
    """A picture with its alternative text, less what programs fill in where nobody has described it.

    `sides` are its width and height as it is shown, in points, where they are known.
    """
    texts = (_STOCK_DESCRIPTION.sub("", (description or "").strip()).strip() for description in descriptions)
    tiny = any(side is not None and side < SMALLEST_SIDE for side in sides)
    return Element(Label.PICTURE, "\n".join(dict.fromkeys(filter(None, texts))), image=None if tiny else part)


def described_picture(shape: Node, links: Mapping[str, Link], *frames: Node) -> Element:
    """A picture with the longest alternative text among the outermost properties of `shape` and of its frames."""
    references = (
        node.get(f"{{{RELATIONSHIP}}}{'embed' if local_name(node) == 'blip' else 'id'}", "")
        for node in shape.iter("{*}blip", "{*}imagedata")
    )
    part = next((links[reference].target for reference in references if reference in links), None)
    owners = (next(owner.iter("{*}docPr", "{*}cNvPr"), owner) for owner in (*frames, shape))
    pictures = (picture(*map(owner.get, ("title", "descr", "alt")), part=part, sides=_sides(shape)) for owner in owners)
    return max(pictures, key=lambda picture: len(picture.text))


def _sides(shape: Node) -> Iterator[float | None]:
    """Word sizes a lone picture by its frame, and a group scales its members."""
    if local_name(shape) == "shape":
        yield from map(in_points, _VML_SIDE.findall(shape.get("style", "")))
        return
    ancestors = list(shape.iterancestors())
    sizes = [size for frame in ancestors[2:3] for size in frame.iterfind("{*}extent")]
    size = sizes[0] if sizes else shape.find(".//{*}xfrm/{*}ext")
    groups = [scale for group in ancestors for scale in group.iterfind("{*}grpSpPr/{*}xfrm")]
    for axis in ("cx", "cy"):
        side = _extent(size, axis)
        for group in groups:
            outer, inner = (_extent(group.find(tag), axis) for tag in ("{*}ext", "{*}chExt"))
            side *= outer / inner if outer and inner else 1
        yield side / UNITS_A_POINT or None


def _extent(size: Node | None, axis: str) -> float:
    text = "" if size is None else size.get(axis, "")
    return int(text) if text.isdecimal() else 0


def comment(author: str | None, text: str, page: int | None = None, on: str = "") -> Element:
    """A reviewer's comment, worded so that it cannot be taken for the document's own text."""
    author = (author or "").strip()
    lead = " ".join(filter(None, ["Comment", on and f"on {on}", author and f"by {author}"]))
    return Element(Label.TEXT, f"{lead}: {text}", page=page)


def graphic(frame: Node, package: Package, links: Mapping[str, Link]) -> list[Element]:
    """The content of the charts and SmartArt diagrams that a frame refers to."""
    elements: list[Element] = []
    for reference in frame.iter("{*}chart", "{*}relIds"):
        if link := links.get(reference.get(f"{{{RELATIONSHIP}}}id") or reference.get(f"{{{RELATIONSHIP}}}dm", "")):
            read = _chart if local_name(reference) == "chart" else _diagram
            elements.extend(read(package.tree(link.target)))
    return elements


def _chart(root: Node) -> Iterator[Element]:
    """The titles, and the values that the chart last showed: one table for each set of categories."""
    titles = [" ".join(paragraphs(title)) or title.findtext(".//{*}v") for title in root.iter("{*}title")]
    if caption := "; ".join(filter(None, titles)):
        yield Element(Label.CAPTION, caption)
    tables: defaultdict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = defaultdict(list)
    newer_data = {data.get("id"): data for data in root.iterfind("{*}chartData/{*}data")}
    for series in root.iter("{*}ser", "{*}series"):
        name = " ".join(value.text or "" for value in series.iterfind("{*}tx//{*}v"))
        reference = series.find("{*}dataId")
        source = series if reference is None else newer_data.get(reference.get("val"), series)
        categories = tuple(_points(source, "cat", "xVal", "strDim").items())
        for suffix, tags in (("", ("val", "yVal", "numDim")), (" (size)", ("bubbleSize",))):
            if values := _points(source, *tags):
                tables[categories].append((name + suffix, values))
    for categories, columns in tables.items():
        yield _chart_table([("", dict(categories)), *columns] if categories else columns)


def _points(series: Node, *tags: str) -> Points:
    """Cached values by position. Categories of several levels are joined, the outermost first."""
    points: Points = {}
    for source in series.iterchildren(*(f"{{*}}{tag}" for tag in tags)):
        code = source.findtext(".//{*}formatCode")
        for point in source.iter("{*}pt"):
            text = (point.findtext("{*}v") or point.text or "").strip()
            place = int(point.get("idx", 0))
            points[place] = f"{_shown(text, point.get('formatCode', code))} {points.get(place, '')}".strip()
    return points


def _shown(text: str, code: str | None) -> str:
    try:
        return (
            formatter(BUILT_IN_CODES[_LOCAL_DATE] if code == _LOCAL_DATE_CODE else code)(float(text)) if code else text
        )
    except ValueError:
        return text


def _chart_table(columns: Sequence[tuple[str, Points]]) -> Element:
    places = sorted({place for _, points in columns for place in points})
    names = [Cell(name, 0, column, header=True) for column, (name, _) in enumerate(columns) if name]
    rows = {place: row for row, place in enumerate(places, bool(names))}
    values = [Cell(text, rows[at], column) for column, (_, points) in enumerate(columns) for at, text in points.items()]
    return Element(Label.TABLE, cells=(*names, *sorted(values, key=lambda cell: cell.row)))


def _diagram(root: Node) -> Iterator[Element]:
    """SmartArt as the nested list that its text pane shows."""
    texts = {point.get("modelId"): " ".join(paragraphs(point)) for point in root.iterfind("{*}ptLst/{*}pt")}
    children = defaultdict(list)
    for link in sorted(root.iterfind("{*}cxnLst/{*}cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")].append(link.get("destId"))
    owned = {child for family in children.values() for child in family}
    pending = [(point, 0) for point in reversed(texts) if point not in owned]
    while pending:
        point, depth = pending.pop()
        if text := texts.pop(point, ""):
            yield Element(Label.LIST_ITEM, text, level=depth)
        pending += [(child, depth + bool(text)) for child in reversed(children.pop(point, []))]
