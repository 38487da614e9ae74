"""What the document view shows at once: a page with the chunks that stand on it, or a run of chunks."""

import functools
from dataclasses import dataclass, replace
from http import HTTPStatus

import polars as pl

from groundkit_core.collection import publication
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.parquet import ParquetFiles
from groundkit_core.collection.served import served_chunks
from groundkit_core.gates.doubts import DRAWN_FORMATS
from groundkit_core.metrics.stories import PageScores, Stories, Story
from groundkit_core.parsing.document import FURNITURE, Element, Page
from groundkit_core.retrieval.catalog import Catalog, DocumentRecord
from groundkit_core.retrieval.passage import Passage, passage_of
from groundkit_core.review.markdown import as_markdown
from groundkit_core.service.access import Access
from groundkit_core.service.inspector.visits import ROWS
from groundkit_core.service.refusals import RefusalError

_DOCUMENTS_KEPT = 2
_MOST_SECTIONS = 150
_MOST_UNSERVED = 10


@dataclass(frozen=True, slots=True)
class Unserved:
    """A page whose text no search finds."""

    page: PageScores
    text: str
    elements: list[Element]


@dataclass(frozen=True, slots=True)
class Spread:
    record: DocumentRecord
    story: Story
    sheet: Page | None
    """The page that is pictured, with the size that boxes are measured in."""
    chunks: list[Passage]
    start: int
    total: int
    """Of the chunks on the page or, without a picture, in the document."""
    chosen: str | None
    """The chunk that was asked for, if it is still served."""
    is_outdated: bool
    """Whether the chunks are of an earlier version than the picture, so that their boxes do not fit it."""
    unserved: list[Unserved]
    furniture: list[Element]
    sections: list[tuple[list[str], str]]
    """Each with the id of its first chunk."""


class Spreads:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._manifest, self._files = folder, Manifest(folder), ParquetFiles(folder)
        self._catalog, self._stories = Catalog(folder.path), Stories(folder.path)
        # Files never change, and turning a page should not read a long document again.
        self._parsed = functools.lru_cache(_DOCUMENTS_KEPT)(self._files.read_parsed)
        self._served = functools.lru_cache(_DOCUMENTS_KEPT)(lambda version: served_chunks(self._files, [version]))

    def require(self, access: Access, source: str, path: str) -> None:
        _seen_by(access, self._catalog.document(source, path))

    def open(
        self, access: Access, source: str, path: str, page: int | None = None, chunk: str = "", start: int = 0
    ) -> Spread:
        """At `chunk` if there is one, on `page` if the chunk stands on several."""
        story = self._stories.tell(source, path, chunks=False)
        record = _seen_by(access, story.record)
        if access.is_limited:  # These tell of other documents that have the same content.
            story = replace(story, copies=(), versions=(), reviews=())
        with self._folder.running(self._folder.new_run_id()):
            with self._manifest.transaction() as manifest:
                stored = manifest.rows(
                    """SELECT parse_key, parsed_file, served_parse_key != parse_key FROM document_state
                       WHERE source = ? AND path = ? AND parsed_file IS NOT NULL""",
                    source,
                    path,
                )
                versions = publication.versions(manifest, document=(source, path))
            parsed = self._parsed(*stored[0][:2]) if stored else None
            served = self._served(versions[0]) if versions else None
        served = _NO_CHUNKS if served is None else served
        chosen = next(served.filter(pl.col("id") == chunk).iter_rows(named=True), None)
        sheet, sections = None, []
        if parsed and parsed.pages and record.format in DRAWN_FORMATS:
            if chosen and chosen["pages"] and page not in chosen["pages"]:
                page = chosen["pages"][0]
            sheet = min(parsed.pages, key=lambda each: abs((each.number or 0) - (page or 1)))
            served = served.filter(pl.col("pages").list.contains(sheet.number))
        else:
            sections = _sections(served)
        if chosen:
            start = (served["id"].index_of(chunk) or 0) // ROWS * ROWS
        elements = parsed.elements if parsed else ()
        if sheet:
            elements = tuple(element for element in elements if element.page == sheet.number)
        shown = [each for each in story.pages if not sheet or each.number == sheet.number]
        is_outdated = bool(stored and stored[0][2])
        lacking = [each for each in shown if (each.held and not is_outdated) or served.is_empty()]
        return Spread(
            record=record,
            story=story,
            sheet=sheet,
            chunks=[passage_of(row) for row in served.slice(start, ROWS).iter_rows(named=True)],
            start=start,
            total=len(served),
            chosen=chunk if chosen else None,
            is_outdated=is_outdated,
            unserved=[_unserved(each, elements) for each in lacking[:_MOST_UNSERVED]],
            furniture=[element for element in elements if sheet and element.label in FURNITURE],
            sections=sections,
        )


_NO_CHUNKS = pl.DataFrame(schema={"id": pl.String, "pages": pl.List(pl.Int32), "section": pl.List(pl.String)})


def _seen_by(access: Access, record: DocumentRecord | None) -> DocumentRecord:
    """A hidden document answers as a missing one does."""
    if record is None or (access.is_limited and not access.among(record.labels)):
        raise RefusalError(HTTPStatus.NOT_FOUND, "There is no such document. It may have been moved or removed.")
    return replace(record, labels=access.among(record.labels))


def _sections(chunks: pl.DataFrame) -> list[tuple[list[str], str]]:
    """As deep as still makes a short list."""
    for depth in (4, 3, 2, 1):
        section = pl.col("section").list.head(depth)
        firsts = chunks.select(section, "id").filter(section.ne_missing(section.shift()), section.list.len() > 0)
        if len(firsts) <= _MOST_SECTIONS:
            return firsts.rows()
    return []


def _unserved(page: PageScores, elements: tuple[Element, ...]) -> Unserved:
    own = [element for element in elements if element.page == page.number and element.label not in FURNITURE]
    return Unserved(page, as_markdown(own), own)
