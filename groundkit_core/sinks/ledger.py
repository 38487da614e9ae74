"""What a collection has written to sinks outside its folder. By this it knows, without connecting, that one is current,
and that nothing else has written there since."""

import contextlib
import uuid
from dataclasses import dataclass
from pathlib import Path

from groundkit_core.collection.folder import Folder
from groundkit_core.embedding.binding import Binding
from groundkit_core.errors import SetupError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.settings.sinks import Place
from groundkit_core.sinks.sink import Cursor
from groundkit_core.sinks.state import read_json, write_json


@dataclass(frozen=True, slots=True)
class Entry:
    """Written before a sink is touched, and again once it has reached `revision`."""

    edition: str
    revision: int
    stamps: tuple[str, ...]
    """Those that its tables may bear."""
    is_reached: bool


class Ledger:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._root = folder, folder.path / "sinks"

    def edition(self, binding: Binding, *more: str) -> str:
        epoch = read_json(self._root / "epoch", str)
        return fingerprint(epoch, binding.model, binding.dimensions, binding.checksum, *more)

    def outdate_all(self) -> None:
        """Every sink has to be built anew, also one that is down or out of the settings for now."""
        write_json(self._root / "epoch", uuid.uuid4().hex)

    def entry(self, place: Place) -> Entry | None:
        return read_json(self._root / f"{key(place)}.json", Entry)

    def note(self, place: Place, entry: Entry) -> None:
        write_json(self._root / f"{key(place)}.json", entry)

    def has_reached(self, place: Place, binding: Binding, revision: int) -> bool:
        entry = self.entry(place)
        return bool(entry and entry.is_reached and (entry.edition, entry.revision) == (self.edition(binding), revision))

    def has_passed(self, binding: Binding, revision: int) -> bool:
        """Whether a sink was given more than the manifest holds, which has then been restored from a backup."""
        return any(entry.edition == self.edition(binding) and entry.revision > revision for entry in self._entries())

    def wrote(self, cursor: Cursor) -> bool:
        """Under any entry, since a sink's URL can change."""
        return any(cursor.stamp in entry.stamps for entry in self._entries())

    def require_own(self, cursor: Cursor) -> None:
        """Raise if the table belongs to another collection, or to one that this folder is a copy of."""
        other = Folder(Path(cursor.folder))
        if cursor.collection != self._folder.id:
            raise SetupError(
                f"Its table belongs to another collection, last seen at {other.path}. Name another `table`, or drop "
                "that one."
            )
        with contextlib.suppress(OSError):
            if other.exists() and not other.path.samefile(self._folder.path) and other.id == cursor.collection:
                raise SetupError(
                    f"Its table belongs to {other.path}, and this collection is a copy of that. Give the copy another "
                    "`table` or no sink, or move the original away."
                )

    def _entries(self) -> list[Entry]:
        return [entry for file in self._root.glob("*.json") if (entry := read_json(file, Entry))]


def key(place: Place) -> str:
    return fingerprint(place.kind, place.url, str(place.path), place.table)
