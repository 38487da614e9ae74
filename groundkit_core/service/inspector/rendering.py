"""Templates, and the filters that they use. Every value is escaped; only our own stylesheet is marked as safe."""

import base64
import hashlib
import itertools
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from groundkit_core.collection.folder import DEFAULT_COLLECTION, Folder
from groundkit_core.parsing.confidence import Grade
from groundkit_core.phrasing import counted
from groundkit_core.service.inspector.overview import survey

STATIC = Path(__file__).with_name("static")
_UNITS = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))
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


def _percent(share: float | None) -> str:
    """Never rounded to none or all."""
    if share is None:
        return "–"
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}".replace(".0%", "%")


def _score(score: float | None) -> str:
    return "–" if score is None else f"{score:.2f}"


def _money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${max(dollars, 0.0001):.4f}"


def _elapsed(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    length, unit = next((each for each in _UNITS if seconds >= each[0]), _UNITS[-1])
    return f"{seconds / length:.1f} {unit}"


def _moment(when: datetime | None) -> str:
    return f"{when:%Y-%m-%d %H:%M} UTC" if when else "never"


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
    "counted": counted,
    "percent": _percent,
    "score": _score,
    "money": _money,
    "elapsed": _elapsed,
    "moment": _moment,
    "marked": _marked,
    "blocks": _blocks,
}
