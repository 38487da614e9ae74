"""Whether the sinks show what the manifest holds."""

from groundkit_core.collection import publication
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Transaction
from groundkit_core.sinks.ledger import Ledger
from groundkit_core.sinks.state import read_state


def index_is_current(folder: Folder, manifest: Transaction, language: str) -> bool:
    """False if publishing would change any sink. It connects to none."""
    state, binding, revision = read_state(folder), stored_binding(manifest), publication.revision(manifest)
    if publication.is_due(manifest):
        return False
    if binding is None or not (revision or state):
        return state is None
    ledger = Ledger(folder)
    return (
        state is not None
        and (state.edition, state.revision) == (ledger.edition(binding, language), revision)
        and all(ledger.has_reached(place, binding, revision) for place in folder.settings({}).sinks.values())
    )
