"""A killed run leaves claims, and may leave vectors that were paid for and that the manifest has not heard of."""

from groundkit_core.collection import claims
from groundkit_core.collection.manifest import Transaction
from groundkit_core.indexer.run import Run


def adopt_leftovers(run: Run, manifest: Transaction) -> bool:
    """Returns whether there was such a run."""
    killed = [other for other in claims.claimants(manifest) if other != run.id and not run.folder.is_running(other)]
    for other in killed:
        adopt(run, manifest, other)
        claims.release_all(manifest, other)
    return bool(killed)


def adopt(run: Run, manifest: Transaction, writer: str) -> set[str]:
    """Make current the vectors that the run `writer` has written and the manifest lacks. Returns their keys."""
    known = set(manifest.column("SELECT DISTINCT file FROM vectors WHERE contains(file, ?)", writer))
    unknown = set(run.files.vector_files_of(writer)) - known
    files = {key: file for file in unknown for key in run.files.read_file(file, ["key"])["key"]}
    claims.store(manifest, files)
    return set(files)
