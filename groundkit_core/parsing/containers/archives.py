"""Zip and tar archives, single compressed files and mailboxes: containers with no text of their own."""

import bz2
import gzip
import hashlib
import lzma
import re
import stat
import tarfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any

import pyzipper

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.containers.parts import Part, damage_reported
from groundkit_core.parsing.decoding import encoding_of
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_GZIP_NAME = re.compile(rb"\x1f\x8b\x08\x08.{6}([^\0]+)\0", re.DOTALL)
_MAIL_START = re.compile(rb"^From \S+ .*\d{4}.*\n(?=[\w-]+:)", re.MULTILINE)


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """A document without elements. Raises `DocumentError` if the archive cannot be opened."""
    next(parts(data, format, options), None)
    return ParsedDocument(format, ())


def parts(data: bytes, format: str, options: ParseOptions) -> Iterator[Part]:
    """The regular files. Links and devices are left out."""
    with damage_reported("the archive"):
        match format:
            case "zip":
                yield from _zip_parts(data, options.passwords)
            case "tar":
                yield from _tar_parts(data)
            case "mbox":
                yield from _mailbox_parts(data)
            case _:
                yield _compressed_part(data)


def _zip_parts(data: bytes, passwords: tuple[str, ...]) -> Iterator[Part]:
    archive = pyzipper.AESZipFile(BytesIO(data))
    entries = [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith(("/", "\\")) and stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
    ]
    # Unless it says UTF-8, a name is in the code page of the machine that made the archive.
    legacy = {entry: entry.filename.encode("cp437") for entry in entries if not entry.flag_bits & _UTF8_NAME}
    encoding = encoding_of(b"\n".join(name for name in legacy.values() if not name.isascii())) or "cp437"
    for entry in entries:
        name = legacy[entry].decode(encoding, errors="replace") if entry in legacy else entry.filename
        yield Part(name, partial(_read_zipped, archive, entry, passwords), entry.file_size)


def _read_zipped(archive: Any, entry: Any, passwords: tuple[str, ...], limit: int) -> bytes:
    def read(password: bytes | None) -> bytes:
        with damage_reported("its entry in the archive"):
            try:
                return bytes(archive.open(entry, pwd=password).read(min(limit, entry.file_size + 1)))
            except NotImplementedError as error:
                raise DocumentError(f"cannot be extracted ({error}); zip it again with standard settings") from error

    if not entry.flag_bits & _ENCRYPTED:
        return read(None)
    for password in passwords:
        try:
            return read(password.encode())
        except DocumentError:  # One wrong password in 256 passes the first check, and then looks like damage.
            continue
    raise DocumentError("is encrypted and needs a password; add it to the passwords in the settings", "password")


def _tar_parts(data: bytes) -> Iterator[Part]:
    with tarfile.open(fileobj=BytesIO(data), errors="replace") as archive:
        for entry in archive:
            if entry.isreg():
                yield Part(entry.name, partial(_read_tarred, archive, entry), entry.size)


def _read_tarred(archive: tarfile.TarFile, entry: tarfile.TarInfo, limit: int) -> bytes:
    with damage_reported("its entry in the archive"):
        file = archive.extractfile(entry)
        return file.read(min(limit, entry.size)) if file else b""


def _compressed_part(data: bytes) -> Part:
    """Only gzip records a name, and not always."""
    stream = {b"B": bz2.BZ2File, b"\xfd": lzma.LZMAFile}.get(data[:1], gzip.open)(BytesIO(data))
    stream.peek(1)

    def measure(limit: int) -> int:
        with damage_reported("the compressed file"):
            return stream.seek(limit)

    def read(limit: int) -> bytes:
        size = measure(limit)
        stream.seek(0)
        return stream.read(size)

    name = _GZIP_NAME.match(data)
    return Part(name[1].decode(errors="replace") if name else "content", read, measure=measure)


def _mailbox_parts(data: bytes) -> Iterator[Part]:
    """A mail is named by its content, so that it keeps its name when others are added or deleted."""
    for escaped in _MAIL_START.split(data)[1:]:
        mail = re.sub(rb"(?m)^>(>*From )", rb"\1", escaped).rstrip() + b"\n"
        yield Part.of(f"{hashlib.sha256(mail).hexdigest()[:12]}.eml", mail)
