"""The YAML or TOML block at the top of a Markdown file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from groundkit_core.parsing.metadata import iso_date

_BLOCK = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:#.*\n|\n)*+[\w\"'\[][\w .\"'-]*[:=\]](?s:.*?)\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_FIELD = re.compile(r"^[\"']?([\w.-]+)[\"']?[ \t]*[:=](.*(?:\n+[ \t].*)*)", re.MULTILINE)
_DATE_KEY = re.compile(r"(?:\w+\.)?date|(?:date[_-]?)?(?:created|pub(?:lish|lished|lication)?)(?:[_-]?(?:date|at|on))?")
_SUMMARY_KEYS = ("subtitle", "abstract", "summary")


@dataclass(frozen=True, slots=True)
class FrontMatter:
    source: str = ""
    title: str | None = None
    date: str | None = None
    summaries: list[str] = field(default_factory=list)
    """The fields that are prose of the document, as opposed to settings for a site generator."""


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The front matter and the rest.

    Fields are read one at a time, so that a slip in one (a colon in an unquoted title, say) costs nothing.
    """
    block = _BLOCK.match(text)
    if not block:
        return FrontMatter(), text
    fields = {key.lower(): value for key, value in reversed(_FIELD.findall(block[2]))}
    summaries = [_scalar(fields[key]) for key in _SUMMARY_KEYS if key in fields]
    matter = FrontMatter(block[2].strip(), _scalar(fields.get("title", "")), _date(fields), [*filter(None, summaries)])
    return matter, text[block.end() :]


def _date(fields: Mapping[str, str]) -> str | None:
    keys = sorted(filter(_DATE_KEY.fullmatch, fields), key=lambda key: key != "date")
    return next(filter(None, (iso_date(_scalar(fields[key])) for key in keys)), None)


def _scalar(source: str) -> str:
    source = source.strip()
    if simple := re.fullmatch(r"""(["']?)(\w[^"'\\#\n]*|)\1""", source):
        return simple[2]
    import yaml

    try:
        events = yaml.parse(source, yaml.SafeLoader)  # Events, not values: no alias is expanded.
        values = [event.value for event in events if isinstance(event, yaml.ScalarEvent)]
    except yaml.YAMLError:
        values = []
    return " ".join((values[0] if len(values) == 1 else source).split())
