"""Opening password-protected Office and OpenDocument files."""

import hashlib
import zlib
from base64 import b64decode
from collections.abc import Sequence
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.office.package import LARGEST_TREE, Node, Package

OLE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
_BUILT_IN_PASSWORDS = ("VelvetSweatshop", "/01Hannes Ruescher/01")
"""Excel and PowerPoint encrypt with these when a file is only protected against editing, and open it unasked."""

_MANIFEST = "META-INF/manifest.xml"
_MANIFEST_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:manifest:1.0}"
_MOST_ITERATIONS = 10_000_000  # LibreOffice uses 100,000.
_UNKNOWN_METHOD = "is encrypted by a method that cannot be read; save a copy without the password"


def unlock(data: bytes, passwords: Sequence[str]) -> bytes:
    """A Microsoft Office file without its encryption, if it has any."""
    if not data.startswith(OLE_SIGNATURE):
        return data
    import msoffcrypto  # Loads the cryptography stack, which few files need.

    # The library raises bare `Exception` among others, both for a wrong password and for a file it does not know.
    try:
        if not msoffcrypto.OfficeFile(BytesIO(data)).is_encrypted():
            return data
    except Exception:
        return data  # The format's own reader says what is wrong with it.
    for password in (*passwords, *_BUILT_IN_PASSWORDS):
        try:
            file, plain = msoffcrypto.OfficeFile(BytesIO(data)), BytesIO()
            file.load_key(password=password)
            file.decrypt(plain)
        except Exception:
            continue
        return plain.getvalue()
    raise _locked(passwords)


def unlock_opendocument(package: Package, passwords: Sequence[str], picture: str | None = None) -> Package:
    """The package with its XML parts and `picture` decrypted, if they were encrypted. Other parts are then empty."""
    entries = package.tree(_MANIFEST) if _MANIFEST in package else ()
    locked = {entry.get(f"{_MANIFEST_NAMESPACE}full-path", ""): entry[0] for entry in entries if len(entry)}
    if "encrypted-package" in locked:
        raise DocumentError(_UNKNOWN_METHOD)
    if "content.xml" not in locked:
        return package
    for password in passwords:
        if not _decrypt(package.read("content.xml"), locked["content.xml"], password).startswith(b"<?xml"):
            continue
        buffer = BytesIO()
        with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
            for name, recipe in locked.items():
                if not name.endswith(".xml") and name != picture:
                    archive.writestr(name, b"")
                elif part := _decrypt(package.read(name), recipe, password):
                    archive.writestr(name, part)
        return Package(buffer.getvalue())
    raise _locked(passwords)


def _decrypt(content: bytes, recipe: Node, password: str) -> bytes:
    """Follow a manifest's `encryption-data`. A wrong password gives nothing, or noise."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    given = {name.rpartition("}")[2]: str(value) for step in recipe for name, value in step.items()}
    iterations = int(given.get("iteration-count", 0))
    if not given["algorithm-name"].endswith("aes256-cbc") or not 0 < iterations <= _MOST_ITERATIONS:
        raise DocumentError(_UNKNOWN_METHOD)
    start = hashlib.sha256(password.encode()).digest()
    key = hashlib.pbkdf2_hmac("sha1", start, b64decode(given["salt"]), iterations, dklen=32)
    packed = (
        Cipher(algorithms.AES(key), modes.CBC(b64decode(given["initialisation-vector"]))).decryptor().update(content)
    )
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        return inflater.decompress(packed, LARGEST_TREE + 1)  # One byte more, so that the package refuses it.
    except zlib.error:
        return b""


def _locked(passwords: Sequence[str]) -> DocumentError:
    cause = "none of the passwords in the settings opens it" if passwords else "the settings give none"
    return DocumentError(f"needs a password, and {cause}; add its password to the parsing settings", lacks="password")
