"""Whether the index shows what the manifest holds."""

from groundkit_core.collection import publication
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Transaction
from groundkit_core.sinks.state import read_state


def index_is_current(folder: Folder, manifest: Transaction, language: str) -> bool:
    """False if publishing would change what a search finds."""
    state = read_state(folder)
    cursor, has_language = (state.revision, state.language == language) if state else (0, True)
    return has_language and cursor == publication.revision(manifest) and not publication.is_due(manifest)
