"""What a materialization shows. Documents' text goes into tables, which the UI shows as text, never into Markdown."""

from collections.abc import Mapping, Sequence

import dagster as dg

from groundkit_core.retrieval.catalog import DocumentRecord

_ROWS_SHOWN = 100


def table(rows: Sequence[Mapping[str, str | int | float | None]]) -> dg.TableMetadataValue | str:
    if not rows:
        return "none"
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows[0]])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows[:_ROWS_SHOWN]], schema)


def document_table(records: Sequence[DocumentRecord], *columns: str) -> dg.TableMetadataValue | str:
    """Those that need attention come first, since only so many rows are shown."""
    ordered = sorted(records, key=lambda record: record.status not in ("quarantined", "held", "partial"))
    return table([{"document": r.source, **{column: _cell(r, column) for column in columns}} for r in ordered])


def _cell(record: DocumentRecord, column: str) -> str | int | float:
    value: str | int | float | None = getattr(record, column)
    return "" if value is None else round(value, 3) if isinstance(value, float) else value
