"""Serving a collection. HTTP and MCP read through one `Reader`; HTTP also writes, through `Indexer`."""
