"""Getting at a document's own bytes again: in its folder, or in the spool if its source is a URL."""

import hashlib
import time
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from groundkit_core.collection import amendments
from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.errors import DocumentError, PassingError, SetupError
from groundkit_core.settings import Settings
from groundkit_core.sources.content import FileChangedError
from groundkit_core.sources.origin import Origin
from groundkit_core.sources.spool import Spool

if TYPE_CHECKING:
    from groundkit_core.sources.remote import Remote

_PATIENCE_S = 3600


def spool_of(folder: Folder) -> Spool:
    return Spool(folder.path / "spool")


def origin_of(document: Document, settings: Settings, folder: Folder) -> Origin:
    """Where a child process on this machine can read a document that has content.

    An object that the spool lacks is downloaded, and `PassingError` is raised if that fails or it has changed.
    """
    source = settings.sources[document.source]
    if isinstance(source.path, Path):
        location = source.path / _within(document)
    elif not spool_of(folder).use(location := spooled_at(document, folder)):
        from groundkit_core.sources.remote import Remote

        try:
            with Remote(source) as remote:
                fetch(remote, document, settings, folder)
        except SetupError as error:
            raise PassingError(str(error).rstrip(".")) from None
        spool_of(folder).trim(settings.spool_mb << 20, {location})
    return Origin(str(location), str(document.digest), str(document.format), document.member)


def spooled_at(document: Document, folder: Folder) -> Path:
    """For a part, that is where its outermost container lies."""
    return spool_of(folder).place(document.file_digest, _within(document) or document.path.partition("!/")[0])


def fetch(remote: "Remote", document: Document, settings: Settings, folder: Folder) -> None:
    """Put a listed document's file in the spool, if it still has the bytes that were fingerprinted."""
    changed = FileChangedError(f"{remote.url_of(_within(document))} has changed since it was listed")
    with spool_of(folder).arriving() as partial:
        try:
            remote.download(_within(document), partial, settings.max_file_mb)
        except DocumentError:  # It has outgrown the limit.
            raise changed from None
        with partial.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != document.file_digest:
                raise changed
        partial.replace(spooled_at(document, folder))


def empty_spool(folder: Folder, digests: Collection[str]) -> None:
    spool_of(folder).drop(lambda digest, _: digest in digests)


def prune_spool(folder: Folder, manifest: Transaction, settings: Settings, patient: bool = True) -> None:
    """Drop all that waits neither for a parser nor for the vision model.

    What the manifest has not heard of may belong to a listing or a plan under way, so with `patient` it has an hour.
    """
    spool = spool_of(folder)
    if not (digests := spool.digests()):
        return
    waits = dict(
        manifest.rows(
            f"""SELECT CASE WHEN member IS NULL THEN digest ELSE signature END AS file_digest,
                    bool_or(has_work AND parsed_file IS NULL)
                FROM document_state WHERE file_digest IN {AMONG} GROUP BY ALL""",
            digests,
        )
    )
    waits |= {document.file_digest: True for document in amendments.open_doubts(manifest, settings, settings.sources)}
    cutoff = time.time() - _PATIENCE_S
    spool.drop(lambda digest, used: not waits.get(digest, patient and used > cutoff))


def _within(document: Document) -> str:
    return unquote(document.file, errors="surrogateescape")
