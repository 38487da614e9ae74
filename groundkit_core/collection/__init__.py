"""The collection: a folder with a DuckDB manifest and immutable Parquet files. docs/storage.md describes both."""
