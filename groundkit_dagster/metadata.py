"""What a materialization shows. Documents' text goes into tables, which the UI shows as text, never into Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from groundkit_core.retrieval.catalog import DocumentRecord

_ROWS_SHOWN = 100


def table(rows: Sequence[Mapping[str, Any]]) -> dg.TableMetadataValue | dg.TextMetadataValue:
    if not rows:
        return dg.MetadataValue.text("none")
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in rows[:_ROWS_SHOWN]]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in rows[0]]))


def document_table(records: Sequence[DocumentRecord], *columns: str) -> dg.TableMetadataValue | dg.TextMetadataValue:
    """Those that need attention come first, since only so many rows are shown."""
    ordered = sorted(records, key=lambda record: record.status not in ("quarantined", "held", "partial"))
    return table([{"document": r.source, **{column: getattr(r, column) for column in columns}} for r in ordered])


def _cell(value: str | float | tuple[str, ...] | None) -> str | float:
    if isinstance(value, tuple):
        return ", ".join(value)
    return "" if value is None else round(value, 3) if isinstance(value, float) else value
