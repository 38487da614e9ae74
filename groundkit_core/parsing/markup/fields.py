"""Nested data as lines that can be read alone: `path.to.key: value`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.metadata import clean_title, iso_date

MAX_DEPTH = 250
TOO_DEEP = f"its data nests past the limit of {MAX_DEPTH} levels; flatten it"

_LONGEST_PATH = 200
"""Characters. A longer path loses its start, so that output stays in proportion to input."""
_LONGEST_LISTED = 60
"""Characters. Values up to this length share a line with the others of their list."""
_TITLE_PATHS = ("title", "info.title", "channel.title", "metadata.title", "name", "metadata.name")
_DATE_PATHS = ("date", "published", "created", "created_at", "metadata.date")


class Fields(list[tuple[str, "Value"]]):
    """A mapping that keeps repeated keys. A value under the empty key has the path of the mapping itself."""


@dataclass(frozen=True, slots=True)
class Comment:
    text: str


Value: TypeAlias = "str | Comment | Fields | list[Value]"


def fields_document(format: str, records: Sequence[Value]) -> ParsedDocument:
    """A paragraph for each record, and for each record in a list. A lone record may declare a title and a date."""
    runs = groupby(_lines(list(records), "", 0), bool)
    elements = tuple(Element(Label.TEXT, "\n".join(lines)) for is_text, lines in runs if is_text)
    top = records[0] if len(records) == 1 else ""
    title = next(filter(None, (clean_title(_look_up(top, path)) for path in _TITLE_PATHS)), None)
    date = next(filter(None, (iso_date(_look_up(top, path)) for path in _DATE_PATHS)), None)
    return ParsedDocument(format, elements, title=title, date=date)


def _look_up(value: Value, path: str) -> str | None:
    for key in path.split("."):
        value = dict(value).get(key, "") if isinstance(value, Fields) else ""
    return value if isinstance(value, str) else None


def _lines(value: Value, path: str, depth: int) -> Iterator[str]:
    """An empty line stands between paragraphs. Places in lists are not in the path, so an insertion moves nothing."""
    if depth > MAX_DEPTH:
        raise DocumentError(TOO_DEEP)
    if isinstance(value, Comment):
        yield value.text
    elif isinstance(value, Fields):
        if not value:
            yield from _lines("", path, depth)
        for key, inner in value:
            inner_path = (f"{path}.{key}" if path and key else path or key)[-_LONGEST_PATH:]
            if depth == 1 and isinstance(inner, Fields) and _is_nested(inner):
                yield from ("", *_lines(inner, inner_path, depth + 1), "")
            else:
                yield from _lines(inner, inner_path, depth + 1)
    elif isinstance(value, str):
        yield f"{path}: {value}".strip() if path else value.strip()
    elif all(isinstance(item, str) and len(item) <= _LONGEST_LISTED for item in value):
        yield from _lines(", ".join(map(str, value)), path, depth)
    else:
        for item in value:
            apart = [""] * (isinstance(item, Fields) or not path)
            yield from apart
            yield from _lines(item, path, depth + 1)
        yield ""


def _is_nested(fields: Fields) -> bool:
    return any(isinstance(value, Fields) for _, value in fields)
