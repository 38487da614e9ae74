"""Bytes in, `ParsedDocument` out. Importing this package loads no parser."""
