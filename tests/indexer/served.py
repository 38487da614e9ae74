"""What a collection serves, by the manifest and by the index."""

from groundkit_core import Catalog, Searcher
from groundkit_core.collection.folder import Folder
from groundkit_core.sinks import index


def statuses(collection=None):
    return {record.source: record.status for record in Catalog(collection).documents()}


def reason(path, collection=None):
    return next(record.reason for record in Catalog(collection).documents() if record.source == path)


def found(words, collection=None):
    """The documents in which keyword search finds the words, copies included."""
    hits = Searcher(collection).search(words, mode="keyword")
    return {place.source for hit in hits for place in (hit, *hit.copies)}


def exported(collection=None):
    """After checking that the index holds exactly the same chunks."""
    passages = list(Catalog(collection).export())
    table = index.live_table(Folder(collection))
    rows = [] if table is None else table.to_arrow().to_pylist()
    assert sorted((row["id"], row["ordinal"], row["header"], row["text"]) for row in rows) == sorted(
        (passage.id, passage.ordinal, passage.header, passage.text) for passage in passages
    )
    return passages
