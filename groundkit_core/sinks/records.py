"""A chunk as a row of another program's store, and comparing such rows."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

FIELDS = (
    "id", "document", "source_name", "source", "ordinal", "header", "text", "section", "pages", "metadata", "labels",
    "title", "date", "tokens", "boxes", "kinds", "tier", "confidence", "generated",
)  # fmt: skip
COMPARED = FIELDS[: FIELDS.index("title")]


class Record(NamedTuple):
    fields: dict[str, Any]
    vector: "Vectors"


def records(rows: pl.DataFrame) -> Iterator[Record]:
    """Of served chunks. Each vector is a view of the frame's memory."""
    named = rows.select(name for name in FIELDS if name in rows).iter_rows(named=True)
    for fields, vector in zip(named, rows["vector"].to_numpy(), strict=True):
        yield Record(fields | {"metadata": json.loads(fields["metadata"])}, vector)


def without_nul(value: Any) -> Any:
    """Postgres can store it neither in text nor in JSON."""
    if isinstance(value, dict):
        return {without_nul(key): without_nul(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_nul(item) for item in value]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def checksums(found: Iterable[Record]) -> Counter[str]:
    """A number for each document, whatever the order of its rows. It ignores only what some store cannot keep: NUL,
    and the digits of a vector beyond half precision."""
    sums: Counter[str] = Counter()
    for fields, vector in found:
        compared = msgspec.json.encode(without_nul([fields.get(name) for name in COMPARED]), order="sorted")
        digest = hashlib.sha256(compared + vector.astype(np.float16).tobytes()).digest()
        sums[str(fields.get("document"))] += int.from_bytes(digest[:8])
    return sums
