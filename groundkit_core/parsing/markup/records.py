"""JSON, JSON Lines and YAML. Values stay as they are written: `1.10` and `no` are not converted."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.markup.code import read_code
from groundkit_core.parsing.markup.fields import MAX_DEPTH, TOO_DEEP, Comment, Fields, Value, fields_document
from groundkit_core.parsing.options import ParseOptions

MAX_ALIASED = 2_000_000
"""Characters that YAML aliases may repeat in all. Aliases of aliases can make gigabytes from a few lines."""

_BETWEEN_RECORDS = re.compile(r"[\s\x1e\ufeff]*")
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*\w.*")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """Text that is not valid, such as a template or JSON with comments, is kept as it is written, with a note."""
    text = decode(data)
    try:
        records = _YamlReader(text).documents() if format == "yaml" else list(_json_records(text))
    except RecursionError as error:
        raise DocumentError(TOO_DEEP) from error
    except json.JSONDecodeError as error:
        if format == "jsonl":
            return _line_by_line(format, text)
        return _as_written(format, text, f"JSON at line {error.lineno}")
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):
            raise DocumentError(TOO_DEEP) from error
        mark = getattr(error, "problem_mark", None)
        return _as_written(format, text, f"YAML at line {mark.line + 1}" if mark else "YAML")
    return fields_document(format, records)


def _line_by_line(format: str, text: str) -> ParsedDocument:
    """For a log of records of which some are damaged, as the last is when its writer was stopped."""
    records: list[Value] = []
    faults = 0
    for line in text.split("\n"):
        try:
            records += list(_json_records(line))
        except (json.JSONDecodeError, RecursionError):
            records += [Fields([("", line)])]
            faults += 1
    return replace(fields_document(format, records), notes=(f"{faults} lines are not valid JSON, so read as text",))


def _as_written(format: str, text: str, fault: str) -> ParsedDocument:
    return ParsedDocument(format, read_code(text), notes=(f"not valid {fault}, so read as plain text",))


def _json_records(text: str) -> Iterator[Value]:
    """Any number of values, one after the other, so that JSON Lines may have either extension."""
    decoder = json.JSONDecoder(
        object_pairs_hook=lambda pairs: Fields((key, _spelled(value)) for key, value in pairs),
        parse_float=str,
        parse_int=str,
        parse_constant=str,
        strict=False,
    )
    position = 0
    while (gap := _BETWEEN_RECORDS.match(text, position)) and gap.end() < len(text):
        record, position = decoder.raw_decode(text, gap.end())
        yield _spelled(record)


def _spelled(value: object) -> Value:
    if isinstance(value, str | Fields):
        return value
    return list(map(_spelled, value)) if isinstance(value, list) else json.dumps(value)


@dataclass(slots=True)
class _Sized:
    value: Value
    size: int
    """In characters, with aliases expanded."""


class _YamlReader:
    """Builds values from the parser's events, so that no tag is constructed, and comments and aliases can be seen."""

    def __init__(self, text: str) -> None:
        self.lines = re.split("[\n\x85\u2028\u2029]", text)
        self.events = yaml.parse(text, _LOADER)
        self.anchors: dict[str, _Sized] = {}
        self.size = self.aliased = 0
        self.read_to = (0, 0)
        """The line and column at which the last scalar ended."""

    def documents(self) -> list[Value]:
        documents = [self.value(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent)]
        if closing := self.comments_before(len(self.lines)):
            last = documents.pop() if documents else Fields()
            documents.append(Fields([*(last if isinstance(last, Fields) else [("", last)]), *_keyless(closing)]))
        return documents

    def value(self, event: yaml.Event, depth: int) -> Value:
        assert isinstance(event, yaml.NodeEvent)
        if depth > MAX_DEPTH:
            raise DocumentError(TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor))
        before = self.size
        self.size += 1
        value: Value
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            self.size += len(event.value)
            self.read_to = (event.end_mark.line, event.end_mark.column) if event.end_mark else self.read_to
        else:
            value = self.mapping(depth) if isinstance(event, yaml.MappingStartEvent) else self.sequence(depth)
        if event.anchor:
            self.anchors[event.anchor] = _Sized(value, self.size - before)
        return value

    def alias(self, name: str) -> Value:
        target = self.anchors.get(name) or _Sized(f"*{name}", len(name))  # Undefined, or within its own anchor.
        self.size += target.size
        self.aliased += target.size
        if self.aliased > MAX_ALIASED:
            raise DocumentError(f"its aliases expand past the limit of {MAX_ALIASED:,} characters; use fewer of them")
        return target.value

    def entries(self) -> Iterator[tuple[list[Comment], yaml.Event]]:
        """The first event of each entry of the open collection, with the comments above it."""
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.comments_before(_line(event)), event

    def sequence(self, depth: int) -> Value:
        return [item for comments, event in self.entries() for item in (*comments, self.value(event, depth + 1))]

    def mapping(self, depth: int) -> Fields:
        fields = Fields()
        for comments, event in self.entries():
            key = self.value(event, depth + 1)
            if not isinstance(key, str):  # Legal, but in practice a template's `{{ name }}`.
                raise yaml.YAMLError("a key is a collection")
            fields += [*_keyless(comments), ("" if key == "<<" else key, self.value(next(self.events), depth + 1))]
        return fields

    def comments_before(self, end: int) -> list[Comment]:
        line, column = self.read_to
        if line >= end:
            return []
        self.read_to = (end, 0)
        gaps = [self.lines[line][column:], *self.lines[line + 1 : end]]
        return [Comment(found[0].rstrip()) for found in map(_COMMENT.search, gaps) if found]


def _line(event: yaml.Event) -> int:
    return event.start_mark.line if event.start_mark else 0


def _keyless(comments: list[Comment]) -> list[tuple[str, Value]]:
    return [("", comment) for comment in comments]
