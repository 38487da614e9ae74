"""The stages' fingerprints. Each hashes its input's fingerprint, its settings and its code version."""

import hashlib
from functools import cache, cached_property

from groundkit_core import chunking
from groundkit_core.collection import amendments
from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Transaction
from groundkit_core.collection.quarantine import Failure
from groundkit_core.embedding.model import Model
from groundkit_core.errors import DocumentError, Lack
from groundkit_core.fingerprint import chained, fingerprint
from groundkit_core.gates import quality
from groundkit_core.parsing import formats
from groundkit_core.parsing.registry import PARSERS, parser_fingerprint
from groundkit_core.settings import Settings
from groundkit_core.vision.reader import reader_of


class Keys:
    """The keys that these settings give to content. Computing one loads no parser, tokenizer or model."""

    def __init__(self, settings: Settings, folder: Folder) -> None:
        self.model = Model.of(settings)
        self._settings, self._folder, self._options = settings, folder, settings.parse_options
        self._chunker = fingerprint(
            quality.VERSION,
            (chunking.VERSION, settings.chunk_tokens, settings.tokenizer, settings.token_limit),
            self.model.identity,
        )
        self._standing = amendments.Standing()
        self._parsing = cache(lambda format: chained(parser_fingerprint(format, self._options)))
        self._chunking = cache(lambda source, *ids: chained(self._chunker, float(settings.hold_below_in(source)), ids))

    def refresh(self, manifest: Transaction) -> None:
        """Learn of the readings and decisions that chunk keys depend on."""
        self._standing = amendments.standing(manifest, self._settings)

    def with_parse_key(self, document: Document) -> Document:
        if document.digest is None or document.format is None:
            return document
        key = self._parsing(document.format)(document.digest)
        return document if key == document.parse_key else document._replace(parse_key=key)

    def applied_to(self, document: Document) -> Document:
        document = self.with_parse_key(document)
        if document.digest is None or document.parse_key is None:
            return document
        ids = self._standing.decisions.get(document.digest, [])
        readings = self._standing.readings.get(document.parse_key)
        if readings and (vision_below := self._settings.vision_below_in(document.source)) is not None:
            hold_below = self._settings.hold_below_in(document.source)
            ids = [*ids, *(id for id, doubt in readings if doubt.is_open(vision_below, hold_below))]
        key = self._chunking(document.source, *ids)(document.parse_key)
        return (
            document
            if key == document.chunk_key
            else document._replace(chunk_key=key, amendments=" ".join(ids) or None)
        )

    def unpacking(self, container: Document, locked: bool = False) -> str:
        """Only a result with locked parts depends on the passwords: what was opened once stays open without them."""
        passwords = [self._passwords] if locked else []
        return f"{container.digest}:{fingerprint(container.parse_key, formats.VERSION, passwords)}"

    def versions(self) -> dict[str, str]:
        """Each stage's own settings and code, without its input."""
        return {
            "discover": fingerprint(formats.VERSION),
            "parse": fingerprint([parser_fingerprint(format, self._options) for format in sorted(PARSERS)]),
            "chunk": fingerprint(self._chunker, self._gates),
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

    @property
    def _gates(self) -> list[object]:
        settings = self._settings
        thresholds = {(settings.hold_below_in(name), settings.vision_below_in(name)) for name in settings.sources}
        usual = settings.hold_below, settings.vision_below if settings.vision_model else None
        return [reader_of(settings), usual, sorted(map(str, thresholds - {usual}))]

    @cached_property
    def _passwords(self) -> str | None:
        """Salted, slow and cut to 16 bits: enough to notice a change, while one guess in 65,536 matches anyway."""
        if not self._options.passwords:
            return None
        secret = "\0".join(sorted(self._options.passwords)).encode(errors="replace")
        return hashlib.scrypt(secret, salt=self._folder.id.encode(), n=1 << 14, r=8, p=1, dklen=2).hex()
