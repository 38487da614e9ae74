"""Getting at a document's own bytes again."""

from urllib.parse import unquote

from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.settings import Settings
from groundkit_core.sources.origin import Origin


def origin_of(document: Document, settings: Settings, folder: Folder) -> Origin:
    """Where a child process on this machine can read a document that has content."""
    location = settings.sources[document.source].path / unquote(document.file, errors="surrogateescape")
    return Origin(str(location), str(document.digest), str(document.format), document.member)
