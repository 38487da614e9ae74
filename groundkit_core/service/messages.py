"""What callers send and get. The descriptions here are what OpenAPI and MCP clients show."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from groundkit_core.chunking.chunk import Region
from groundkit_core.retrieval.catalog import DocumentRecord
from groundkit_core.retrieval.passage import Copy
from groundkit_core.retrieval.search import MAX_NEIGHBOURS, MAX_QUERY_CHARACTERS, Mode

MAX_RESULTS = 100
MAX_PAGE = 1000
_MOST_VALUES = 50
_MOST_PATH_CHARACTERS = 4000

_Value = Annotated[str, Field(max_length=500)]
_Values = Annotated[list[_Value], Field(max_length=_MOST_VALUES)]

Query = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS, description="A question or keywords, as plain text.")]
Count = Annotated[int, Field(ge=1, le=MAX_RESULTS, description="How many results.")]
SearchMode = Annotated[Mode, Field(description="`dense` goes by meaning, `keyword` by words, `hybrid` by both.")]
Neighbours = Annotated[int, Field(ge=0, le=MAX_NEIGHBOURS, description="Add this many chunks before and after.")]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE, description="The most documents in the page.")]
Offset = Annotated[int, Field(ge=0, lt=1 << 53, description="The last page's `next_offset`.")]
DocumentStatus = Literal["indexed", "partial", "stale", "held", "quarantined", "unsupported", "empty", "pending"]


class _Request(BaseModel):
    """A misspelt filter is an error: ignoring it would widen the search."""

    model_config = ConfigDict(extra="forbid")


class SearchFilters(_Request):
    """A chunk has to meet every filter that is set, and any one value of a list."""

    sources: _Values = Field(default=[], description="Names of sources.")
    paths: _Values = Field(default=[], description="Files or folders, with `*`, `**` and `?`.")
    since: _Value | None = Field(default=None, description="The earliest date: 2025, 2025-11 or 2025-11-03.")
    until: _Value | None = Field(default=None, description="The latest date of a document.")
    metadata: dict[_Value, _Value] = Field(default={}, max_length=_MOST_VALUES, description="Attached keys and values.")
    labels: _Values | None = Field(default=None, description="Access labels. They only narrow the caller's.")

    @field_validator("paths")
    @classmethod
    def _fit_one_expression(cls, paths: list[str]) -> list[str]:
        if sum(map(len, paths)) > _MOST_PATH_CHARACTERS:
            raise ValueError(f"paths may have {_MOST_PATH_CHARACTERS:,} characters in all")
        return paths


class Search(_Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "how long is the warranty?", "k": 5}]})

    query: Query
    k: Count = 10
    mode: SearchMode = "hybrid"
    filters: SearchFilters = SearchFilters()
    neighbours: Neighbours = 0


class Excerpt(BaseModel):
    """A chunk's text, and where it stands."""

    model_config = ConfigDict(from_attributes=True)

    id: str
    citation: str = Field(description="Such as `report.pdf, Results > Europe, pp. 3-4`.")
    source: str = Field(description="The document's path within its source.")
    source_name: str
    section: list[str]
    pages: list[int] = Field(description="From 1. Empty for a format without pages.")
    text: str


class Result(Excerpt):
    """An excerpt with what a reader needs to weigh it."""

    score: float = Field(description="Higher is better. Scores compare only within one search.")
    title: str | None
    date: str | None
    generated: bool = Field(description="Whether a model wrote any of the text.")
    metadata: dict[str, str]
    before: list[Excerpt]
    after: list[Excerpt]


class Chunk(Result):
    """A result with all else that is known of it."""

    header: str
    tokens: int
    ordinal: int
    boxes: list[Region]
    kinds: list[str]
    tier: str | None
    confidence: float | None
    labels: list[str]
    copies: list[Copy] = Field(description="The other places that hold exactly this text.")


class DocumentPage(BaseModel):
    documents: list[DocumentRecord]
    next_offset: int | None = Field(description="Null on the last page.")


class Status(BaseModel):
    """The collection, as far as the caller may see it."""

    model_config = ConfigDict(from_attributes=True)

    model: str | None = Field(description="The embedding model. Null until something has been embedded.")
    dimensions: int | None
    sources: dict[str, dict[str, int]] = Field(description="For each source, its documents counted by status.")
    chunks: int
    near_duplicates: list[list[str]] = Field(description="Groups of documents, each named as `source name:path`.")
    index_is_current: bool | None = Field(description="Null for a caller who is limited to labels.")
    last_run: dict[str, Any] | None = Field(description="Null for a caller who is limited to labels.")
