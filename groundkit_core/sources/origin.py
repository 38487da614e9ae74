"""Getting at a document's bytes in a child process, whether it is a file or a part of one, and parsing them."""

import contextlib
import errno
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from groundkit_core.errors import DocumentError, GroundkitError, Lack, SetupError
from groundkit_core.parsing.formats import CONTAINERS, resolve_format
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes
from groundkit_core.sources.content import FileChangedError, digest_of, open_regular, signature

if TYPE_CHECKING:
    from groundkit_core.parsing.containers import Member
    from groundkit_core.parsing.document import ParsedDocument

OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EROFS)


@dataclass(frozen=True, slots=True)
class Origin:
    """Where some content was seen. Reading it fails with `FileChangedError` if it is there no longer."""

    location: str
    digest: str
    format: str
    member: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """A file within an archive or a mail. It has a digest unless it is unsupported or has a problem."""

    member: str
    size: int
    digest: str | None
    format: str | None
    problem: str | None
    lacks: Lack | None


def parse_origin(origin: Origin, options: ParseOptions) -> "ParsedDocument":
    with blaming_the_document(origin.format):
        return parse_bytes(read_origin(origin, options), origin.format, options)


def list_parts(container: Origin, options: ParseOptions) -> list[Part]:
    from groundkit_core.parsing.containers import unpack

    with blaming_the_document(container.format):
        return [_part(member) for member in unpack(read_origin(container, options), container.format, options)]


def _part(member: "Member") -> Part:
    digest = digest_of(member.data) if member.format and not member.problem else None
    return Part(member.path, len(member.data), digest, member.format, member.problem, member.lacks)


def read_origin(origin: Origin, options: ParseOptions) -> bytes:
    path = Path(origin.location)
    data: bytes | None
    try:
        if origin.member is None:
            data = _read(path)
        else:
            member = _members(path, signature(path.stat()), options).get(origin.member)
            if member and member.lacks:  # It was listed by a run that had the password.
                raise DocumentError(str(member.problem), member.lacks)
            data = member.data if member else None
    except OSError as error:
        raise FileChangedError(f"{path} could not be read again: {error.strerror}") from None
    if data is None or digest_of(data) != origin.digest:
        raise FileChangedError(f"{path} changed while it was being read")
    return data


def _read(path: Path) -> bytes:
    with open_regular(str(path)) as file:
        return file.read()


@functools.lru_cache(maxsize=1)
def _members(path: Path, signature: str, options: ParseOptions) -> dict[str, "Member"]:
    """Parts are parsed in path order, so keeping the last container spares unpacking it for each of them."""
    from groundkit_core.parsing.containers import unpack

    data = _read(path)
    format = resolve_format(path.name, BytesIO(data))
    with contextlib.suppress(DocumentError):  # It could be unpacked when it was listed, so it has changed.
        if format in CONTAINERS:
            return {member.path: member for member in unpack(data, format, options)}
    return {}


@contextlib.contextmanager
def blaming_the_document(format: str) -> Iterator[None]:
    """A parser that fails on one file costs that file. One that cannot be loaded is a fault of the set-up."""
    try:
        yield
    except GroundkitError:
        raise
    except ImportError as error:
        raise SetupError(f"The {format} parser cannot be loaded; reinstall groundkit. {error}") from None
    except MemoryError:
        raise DocumentError("parsing ran out of memory; split the file, or allow more memory and replay") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in OF_THE_MACHINE:
            raise SetupError(f"A parser ran out of a resource: {error}. Mend that, then run again.") from None
        raise DocumentError(
            f"the {format} parser failed on this file, which may be damaged; save or export it again "
            f"({type(error).__name__}: {str(error)[:200]!a})"
        ) from None
