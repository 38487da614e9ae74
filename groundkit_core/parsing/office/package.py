"""The zip file of XML parts that Office and OpenDocument files both are, read within limits."""

import posixpath
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile, ZipInfo

from lxml import etree

from groundkit_core.errors import DocumentError

Node: TypeAlias = etree._Element

MEGABYTE = 1 << 20
LARGEST_TREE = 256 * MEGABYTE
"""For a part that is held in memory, where it takes ten times its size. A thousand pages are about 20 MB."""
MOST_XML = 2048 * MEGABYTE
"""For all that is read from one file. Pictures and media are never unpacked, so they do not count."""
HIGHEST_RATIO = 300
SUSPECT_SIZE = 16 * MEGABYTE
"""Real XML packs ten- to fiftyfold. A part above this size that packs far better is padding."""

OOXML = "http://schemas.openxmlformats.org"
RELATIONSHIP = f"{OOXML}/officeDocument/2006/relationships"
_TYPES, _LINKS = f"{{{OOXML}/package/2006/content-types}}", f"{{{OOXML}/package/2006/relationships}}"
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


class Link(NamedTuple):
    """A relationship to another part of the same file."""

    kind: str
    target: str


@contextmanager
def reading(format: str) -> Iterator[None]:
    """Report what a broken archive, a missing part or a malformed value raises as a fault of the document."""
    try:
        yield
    except RecursionError as error:
        raise DocumentError("its content is nested past the limit of about 200 levels; simplify it") from error
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, SyntaxError, LookupError, ValueError) as error:
        raise DocumentError(
            f"is damaged or is not a {format.upper()} file ({error}); open it and save it again, or restore a copy"
        ) from error


class Package:
    """Part names are matched without regard to case, as Office does."""

    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        self._members = {member.filename.replace("\\", "/").lower(): member for member in self._zip.infolist()}
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def read(self, name: str) -> bytes:
        member = self._admit(name, LARGEST_TREE)
        with self._zip.open(member) as part:
            return part.read(member.file_size)  # With a size, a part that understates its own is not unpacked whole.

    def tree(self, name: str) -> Node:
        """The part's root, with the namespaces of Strict Open XML changed to the usual ones."""
        content = _STRICT_NAMESPACE.sub(OOXML.encode() + rb"/\1/2006/", self.read(name))
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        _refuse_entities(root := etree.fromstring(content, parser))
        return root

    def stream(self, name: str, *tags: str) -> Iterator[Node]:
        """The elements with these local names, each freed when the next is asked for."""
        with self._zip.open(self._admit(name, MOST_XML)) as part:
            nodes = etree.iterparse(part, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False)
            for number, (_, node) in enumerate(nodes):
                if not number:
                    _refuse_entities(node)
                yield node
                node.clear()
                if (parent := node.getparent()) is not None:
                    del parent[: parent.index(node)]

    def size(self, name: str) -> int:
        return self._members[name.lower()].file_size

    def blocks(self, name: str) -> Iterator[bytes]:
        """A look ahead at a part's bytes, which does not count as reading it."""
        member = self._admit(name, MOST_XML)
        self._unpacked -= member.file_size
        with self._zip.open(member) as part:
            while block := part.read(MEGABYTE):
                yield block

    def links(self, name: str) -> dict[str, Link]:
        """A part's relationships by id, or the file's for the empty name. Those that lead outside are left out."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        links = {}
        for node in self.tree(listing) if listing in self else ():
            path = posixpath.normpath(posixpath.join("/", folder, node.get("Target", "").replace("\\", "/")))
            target = next((target for target in (path[1:], unquote(path[1:])) if target in self), None)
            if target and node.get("TargetMode") != "External":
                links[node.get("Id", "")] = Link(node.get("Type", "").rpartition("/")[2], target)
        return links

    def linked(self, name: str, *kinds: str) -> list[str]:
        return [link.target for link in self.links(name).values() if link.kind in kinds]

    def main_part(self, root_name: str) -> tuple[str, Node]:
        for name in self.linked("", "officeDocument"):
            if local_name(root := self.tree(name)) == root_name:
                return name, root
        raise ValueError(f"it holds no {root_name}")

    def _admit(self, name: str, largest: int) -> ZipInfo:
        if name not in self:
            raise ValueError(f"its part {name} is missing")
        member = self._members[name.lower()]
        if member.flag_bits & 1:
            raise DocumentError("is locked as a zip archive; unpack it with its password and save it again")
        self._unpacked += member.file_size
        if member.file_size > max(SUSPECT_SIZE, HIGHEST_RATIO * member.compress_size):
            excess = f"{name} unpacks to more than the limit of {HIGHEST_RATIO} times its stored size"
        elif member.file_size > largest:
            excess = f"{name} unpacks to more than the limit of {largest // MEGABYTE} MB"
        elif self._unpacked > MOST_XML:
            excess = f"its text unpacks to more than the limit of {MOST_XML // MEGABYTE} MB"
        else:
            return member
        raise DocumentError(f"{excess}; split it into smaller files")


def _refuse_entities(node: Node) -> None:
    """Whatever it is told, libxml2 expands them in an attribute that is read."""
    if (declarations := node.getroottree().docinfo.internalDTD) is not None and declarations.entities():
        raise DocumentError("declares XML entities, which office programs never write; open it and save it again")


def pack(main: str, parts: Mapping[str, tuple[str, Node]], links: Mapping[str, Mapping[str, Link]]) -> bytes:
    """An Open XML file of just these parts, each given with the end of its content type, for Docling to read."""
    buffer = BytesIO()
    types = etree.Element(f"{_TYPES}Types")
    with ZipFile(buffer, "w") as archive:
        for name, (kind, root) in parts.items():
            archive.writestr(name, etree.tostring(root, encoding="utf-8"))
            content_type = f"application/vnd.openxmlformats-officedocument.{kind}+xml"
            etree.SubElement(types, f"{_TYPES}Override", PartName=f"/{name}", ContentType=content_type)
        archive.writestr("[Content_Types].xml", etree.tostring(types))
        for name, targets in {"": {"main": Link("officeDocument", main)}, **links}.items():
            listing = etree.Element(f"{_LINKS}Relationships")
            for id, link in targets.items():
                if link.target in parts:
                    attributes = {"Id": id, "Type": f"{RELATIONSHIP}/{link.kind}", "Target": f"/{link.target}"}
                    etree.SubElement(listing, f"{_LINKS}Relationship", attributes)
            folder, base = posixpath.split(name)
            archive.writestr(posixpath.join(folder, "_rels", f"{base}.rels"), etree.tostring(listing))
    return buffer.getvalue()


def local_name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def is_on(value: str | None) -> bool:
    return value in ("1", "true", "on")


def choose_alternatives(root: Node) -> Node:
    """Keep only the first form of content that is stored twice, for new programs and for old."""
    compatibility = f"{{{OOXML}/markup-compatibility/2006}}"
    for alternatives in list(root.iter(f"{compatibility}AlternateContent")):
        del alternatives[1:]
    etree.strip_tags(root, f"{compatibility}*")
    return root
