"""A large manifest from a small one. The copies have rows, and no files."""

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest

_DIFFERING = {
    "documents": ("path", "digest", "parse_key", "chunk_key"),
    "changes": ("path", "digest", "parse_key", "chunk_key"),
    "published": ("path", "parse_key", "chunk_key"),
    "parses": ("key", "digest"),
    "chunkings": ("key", "digest"),
    "findings": ("key", "id", "mark"),
    "pages": ("key",),
    "quarantine": ("key",),
}


def crowd(collection, copies):
    with Manifest(Folder(collection)).transaction() as manifest:
        for table, columns in _DIFFERING.items():
            changed = ", ".join(
                "n || '/' || path AS path" if name == "path" else f"md5({name} || n) AS {name}" for name in columns
            )
            manifest.rows(f"INSERT INTO {table} SELECT t.* REPLACE ({changed}) FROM {table} t, range(?) r(n)", copies)
