"""The stages' fingerprints. Each hashes its input's fingerprint, its settings and its code version."""

import hashlib
from functools import cached_property

from groundkit_core import chunking
from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.quarantine import Failure
from groundkit_core.embedding.model import Model
from groundkit_core.errors import DocumentError, Lack
from groundkit_core.fingerprint import fingerprint
from groundkit_core.gates import quality
from groundkit_core.parsing import formats
from groundkit_core.parsing.registry import PARSERS, parser_fingerprint
from groundkit_core.settings import Settings


class Keys:
    """The keys that these settings give to content. Computing one loads no parser, tokenizer or model."""

    def __init__(self, settings: Settings, folder: Folder) -> None:
        self.model = Model.of(settings)
        self._settings, self._folder, self._options = settings, folder, settings.parse_options
        self._chunker = fingerprint(
            (quality.VERSION, settings.hold_below),
            (chunking.VERSION, settings.chunk_tokens, settings.tokenizer, settings.token_limit),
            self.model.identity,
        )

    def applied_to(self, document: Document) -> Document:
        if document.digest is None or document.format is None:
            return document
        parse_key = fingerprint(document.digest, parser_fingerprint(document.format, self._options))
        chunk_key = fingerprint(parse_key, self._chunker)
        if chunk_key == document.chunk_key:
            return document
        return document._replace(parse_key=parse_key, chunk_key=chunk_key)

    def unpacking(self, container: Document, locked: bool = False) -> str:
        """Only a result with locked parts depends on the passwords: what was opened once stays open without them."""
        passwords = [self._passwords] if locked else []
        return f"{container.digest}:{fingerprint(container.parse_key, formats.VERSION, passwords)}"

    def versions(self) -> dict[str, str]:
        """Each stage's own settings and code, without its input."""
        return {
            "discover": fingerprint(formats.VERSION),
            "parse": fingerprint([parser_fingerprint(format, self._options) for format in sorted(PARSERS)]),
            "chunk": self._chunker,
            "embed": fingerprint(self.model.identity),
            "publish": fingerprint(self._settings.language),
        }

    def failure(self, key: str, stage: str, error: DocumentError) -> Failure:
        return Failure(key, stage, str(error), error.lacks, error.lacks and self.state_of(error.lacks))

    def state_of(self, lack: Lack) -> str | None:
        """Something that changes when what a document lacked does. None while there is none of it."""
        if lack == "password":
            return self._passwords
        from groundkit_core.parsing.office.libreoffice import find_libreoffice

        return find_libreoffice()

    @cached_property
    def _passwords(self) -> str | None:
        """Salted, slow and cut to 16 bits: enough to notice a change, while one guess in 65,536 matches anyway."""
        if not self._options.passwords:
            return None
        secret = "\0".join(sorted(self._options.passwords)).encode(errors="replace")
        return hashlib.scrypt(secret, salt=self._folder.id.encode(), n=1 << 14, r=8, p=1, dklen=2).hex()
