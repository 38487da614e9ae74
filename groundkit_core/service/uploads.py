"""The uploads source: a folder within the collection, and the only one that a request can change."""

import contextlib
import errno
import json
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from groundkit_core.collection.folder import Folder
from groundkit_core.indexer import Indexer
from groundkit_core.service.access import Access
from groundkit_core.service.refusals import RefusalError
from groundkit_core.sources.attachments import Attacher
from groundkit_core.sources.listing import discover_files
from groundkit_core.sources.naming import names_for

_NAME = re.compile(r'[^\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd\\:*?"<>|]+(?<![ .!])')
_LONGEST_NAME_BYTES, _LONGEST_PATH, _DEEPEST = 255, 500, 16


@dataclass(frozen=True, slots=True)
class Upload:
    source: str
    """Its path within the source."""
    source_name: str
    labels: tuple[str, ...]


def check_path(path: str) -> None:
    """Refuse all but a plain relative path, the same on every system. `!/` would pose as a part of an archive."""
    names = path.split("/")
    is_plain = all(_NAME.fullmatch(name) and len(name.encode()) <= _LONGEST_NAME_BYTES for name in names)
    if not is_plain or len(path) > _LONGEST_PATH or len(names) > _DEEPEST:
        raise RefusalError(
            HTTPStatus.BAD_REQUEST,
            f"Name an upload by a relative path such as hr/leave.pdf, of up to {_LONGEST_PATH} characters and "
            f"{_DEEPEST} names. A name has up to {_LONGEST_NAME_BYTES} bytes, has no control character and none of "
            '\\ : * ? " < > |, and does not end with a dot, a space or `!`.',
        )


class Uploads:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._root = folder, folder.uploads
        self._changing = threading.Lock()

    def admit(self, access: Access, path: str) -> Upload:
        """Decided by the path alone, so a refusal never tells whether a document is there."""
        check_path(path)
        settings = self._folder.settings({})
        (name,) = names_for([self._root], settings.sources)
        labels = json.loads(Attacher(settings.attach, name).attributes(path) or "{}").get("labels", [])
        if not access.may_change(labels):
            raise RefusalError(
                HTTPStatus.FORBIDDEN, "This token may change only paths that are given its labels, and no others."
            )
        if (self._root / path).resolve() != self._root / path:
            raise RefusalError(HTTPStatus.BAD_REQUEST, "That path leads through a link.")
        return Upload(path, name, tuple(labels))

    @contextlib.contextmanager
    def receiving(self, upload: Upload) -> Iterator[BinaryIO]:
        """A file to write to. It joins the source, whole, only if the block ends well."""
        self._root.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".incoming-", dir=self._root) as staging:
            staged = Path(staging, upload.source)
            staged.parent.mkdir(parents=True, exist_ok=True)
            with staged.open("wb") as file:
                if not discover_files(staging, exclude=self._folder.settings({}).exclude).files:
                    raise RefusalError(
                        HTTPStatus.BAD_REQUEST, "A sync would pass over that name as hidden, temporary or excluded."
                    )
                yield file
                file.flush()
                os.fsync(file.fileno())
            # Its own `include` keeps one that is meant for the user's folders from passing over uploads.
            Indexer(self._folder.path).add_source(self._root, name=upload.source_name, include=["*"])
            self._place(staged, self._root / upload.source)

    def delete(self, upload: Upload) -> None:
        """No search finds the document once this returns. It waits for no parsing or embedding."""
        file = self._root / upload.source
        with self._changing:
            if not file.is_file():
                raise RefusalError(HTTPStatus.NOT_FOUND, "There is no such upload.")
            file.unlink()
            with contextlib.suppress(OSError):  # Ends at the first folder that holds something else.
                for folder in Path(upload.source).parents[:-1]:
                    (self._root / folder).rmdir()
        indexer = Indexer(self._folder.path)
        if upload.source_name in indexer.settings.sources:
            indexer.discover(sources=[upload.source_name])
            indexer.publish()

    def _place(self, staged: Path, file: Path) -> None:
        try:
            with self._changing:
                file.parent.mkdir(parents=True, exist_ok=True)
                staged.replace(file)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.EISDIR):
                raise
            raise RefusalError(HTTPStatus.CONFLICT, "A file and a folder cannot have the same path.") from None
