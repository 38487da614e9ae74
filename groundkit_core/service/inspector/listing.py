"""A page of the documents that match, with the counts that its filters show."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from groundkit_core.collection.manifest import Manifest
from groundkit_core.retrieval.catalog import HAS_LABEL, RECORDS, DocumentRecord, label_parameters
from groundkit_core.service.access import Access

Order = Literal["name", "confidence", "size"]

_ORDERS = {"name": "", "confidence": "score, ", "size": "size DESC, "}
_REASONS_SHOWN = 6


@dataclass(frozen=True, slots=True)
class Listing:
    records: list[DocumentRecord]
    total: int
    statuses: dict[str, int]
    """How many would match for each status."""
    reasons: list[tuple[str, int]]
    """The commonest among the quarantined that match."""


def list_documents(
    manifest: Manifest,
    access: Access,
    status: str = "",
    source: str = "",
    containing: str = "",
    order: Order = "name",
    limit: int | None = None,
    offset: int = 0,
) -> Listing:
    """`containing` is text in a document's path, title or reason, in any case."""
    with manifest.transaction() as transaction:
        transaction.rows(
            f"""CREATE OR REPLACE TEMP TABLE matching AS FROM ({RECORDS}) WHERE {HAS_LABEL} AND ? IN ('', source_name)
                AND contains(lower(concat_ws(' ', source, title, reason)), lower(?))""",
            *label_parameters(access.labels),
            source,
            containing,
        )
        statuses = dict(transaction.rows("SELECT status, count(*) FROM matching GROUP BY ALL"))
        reasons = transaction.rows(
            """SELECT reason, count(*) FROM matching WHERE status = 'quarantined'
               GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT ?""",
            _REASONS_SHOWN,
        )
        rows = transaction.records(
            f"FROM matching WHERE ? IN ('', status) ORDER BY {_ORDERS[order]}source_name, source LIMIT ? OFFSET ?",
            status,
            limit,
            offset,
        )
    total = statuses.get(status, 0) if status else sum(statuses.values())
    return Listing(msgspec.convert(rows, list[DocumentRecord]), total, statuses, reasons)


def source_names(manifest: Manifest, access: Access) -> list[str]:
    """Those in which the caller has a document."""
    with manifest.transaction() as transaction:
        if not access.is_limited:
            return transaction.column("SELECT DISTINCT source FROM documents ORDER BY 1")
        return transaction.column(
            f"SELECT DISTINCT source FROM document_status WHERE {HAS_LABEL} ORDER BY 1",
            *label_parameters(access.labels),
        )
