"""Templates, and the filters that they use. Every value is escaped; only our own stylesheet is marked as safe."""

import base64
import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from groundkit_core import phrasing
from groundkit_core.collection.folder import DEFAULT_COLLECTION, Folder
from groundkit_core.parsing.confidence import Grade
from groundkit_core.service.inspector.overview import survey

STATIC = Path(__file__).with_name("static")
_SHORTEST_MARKED, _MOST_MARKED = 4, 30


def url(page: str, /, **query: object) -> str:
    """Relative, as all pages are in one folder, so that a proxy may put them anywhere."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"./{page}?{given}" if given else f"./{page}"


def name_of(folder: Folder) -> str:
    return folder.path.parent.name if folder.path.name == DEFAULT_COLLECTION else folder.path.name


def render(template: str, /, **values: object) -> str:
    return _templates.get_template(template).render(values)


def report(collection: Path | None) -> str:
    """The overview as a page that needs no other file and has no script."""
    folder = Folder(collection)
    overview, style = survey(folder), (STATIC / "inspector.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return render("report.html", collection=name_of(folder), overview=overview, style=style, style_digest=digest)


def _number(value: float) -> str:
    return f"{value:,.0f}"


def _brief(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"


def _marked(text: str, query: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it starts with a word of the query."""
    words = [word for word in re.findall(r"\w+", query) if len(word) >= _SHORTEST_MARKED or not word.islower()]
    pattern = rf"\b((?:{'|'.join(map(re.escape, words[:_MOST_MARKED]))})\w*)"
    return zip(re.split(pattern, text, flags=re.IGNORECASE) if words else [text], itertools.cycle((False, True)))


def _blocks(text: str) -> Iterator[str | list[list[str]]]:
    """A chunk's runs of prose, and its runs of table rows as cells."""
    for is_table, lines in itertools.groupby(text.split("\n"), lambda line: " | " in f" {line}"):
        if is_table:
            yield [[cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)] for line in lines]
        elif prose := "\n".join(lines).strip():
            yield prose


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"url": url, "zip": zip}
_templates.filters |= {
    "grade": Grade.of,
    "number": _number,
    "brief": _brief,
    "counted": phrasing.counted,
    "dollars": phrasing.dollars,
    "duration": phrasing.duration,
    "moment": phrasing.moment,
    "percent": phrasing.percent,
    "score": phrasing.score,
    "marked": _marked,
    "blocks": _blocks,
}
