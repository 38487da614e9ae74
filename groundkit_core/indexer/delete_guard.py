"""The guard against taking an accident, such as an unmounted share, for a deletion."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from groundkit_core.collection.documents import Document
from groundkit_core.errors import MassDeleteError

_FEW = 10
ADVICE = "Nothing was removed. If that is meant, run again with --confirm-deletes."


def check_losses(
    root: Path | str,
    before: Mapping[str, Document],
    after: Mapping[str, Document],
    digests: Collection[str | None],
    empty_folders: Collection[str],
) -> None:
    """Raise if too much is gone. Content that is still among `digests` has only moved."""
    held = [document for document in before.values() if document.digest]
    # A part that leaves a file which is still there is an edit of that file.
    files = {document.file for document in after.values() if document.digest or document.obstacle}
    lost = [d for d in held if d.path not in after and d.digest not in digests and not (d.member and d.file in files)]
    if len(lost) <= _FEW:
        return
    by_folder = Counter(folder for d in lost if d.member is None for folder in PurePosixPath(d.path).parents)
    for folder, count in by_folder.items():
        within = f"{folder}/" if folder.name else ""
        if count > _FEW and within in empty_folders:
            place = f"{root}/{within}".rstrip("/")
            raise MassDeleteError(
                f"{place} held {count} documents and is now empty, as an unmounted share would be. {ADVICE}"
            )
    if len(lost) > len(held) / 2:
        raise MassDeleteError(f"{len(lost)} of the {len(held)} documents in {root} are gone or excluded. {ADVICE}")
