"""What a file holds: its format and digest, and when they may be taken on trust."""

import errno
import hashlib
import os
import stat
import time
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import BinaryIO

from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.parsing import formats

_BLOCK_BYTES = 1 << 16
_CLOCK_RESOLUTION_NS = 2_000_000_000
"""FAT's, the coarsest in use."""


class FileChangedError(PassingError):
    """The file no longer holds the bytes that were fingerprinted."""


class WithheldError(PassingError):
    """A store that works does not give this one object."""


@dataclass(frozen=True, slots=True)
class Content:
    """The input of the parse stage."""

    digest: str
    format: str


def identify(location: str, max_mb: int, name: str | None = None) -> Content | None:
    """Resolve the format and hash the bytes. None for an unsupported file, which is not read through."""
    with open_regular(location) as file:
        format = formats.resolve_format(name or os.path.basename(location), file)  # noqa: PTH119
        if format is None:
            return None
        if file.seek(0, os.SEEK_END) > max_mb << 20:
            raise too_large(max_mb)
        file.seek(0)
        digest = hashlib.sha256()
        while block := file.read(_BLOCK_BYTES):  # `file_digest` clears 256 KB first, which outweighs a small file.
            digest.update(block)
        return Content(digest.hexdigest(), format)


def too_large(max_mb: int) -> DocumentError:
    return DocumentError(f"the file is larger than {max_mb} MB; split it, or raise `max_file_mb`")


def open_regular(location: str) -> BinaryIO:
    """A pipe or a device that has taken a file's place since it was listed is refused, not waited for."""
    unblocked = getattr(os, "O_NONBLOCK", 0)
    file = open(location, "rb", formats.HEAD_BYTES, opener=lambda path, flags: os.open(path, flags | unblocked))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, "it is no longer a regular file")
    return file


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def signature(status: os.stat_result) -> str:
    """While this is unchanged the file need not be hashed again. A change proves nothing."""
    return f"{formats.VERSION}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def is_fresh(changed_ns: tuple[int, ...]) -> bool:
    """Whether the file changed so lately that it could change again and keep its signature."""
    now = time.time_ns()
    return any(abs(now - moment) < _CLOCK_RESOLUTION_NS for moment in changed_ns)


def unsupported_reason(path: str) -> str:
    suffix = PurePosixPath(path).suffix.lower()
    return f"no parser reads this file's content ({suffix or 'no extension'})"
