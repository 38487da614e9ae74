"""How documents are read and cut."""

import os

from pydantic import Field, SecretStr

from groundkit_core.parsing.options import ModelPages, ParseOptions
from groundkit_core.settings.fields import Listed, Strict

DEFAULT_MAX_CONCURRENT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ParsingSettings(Strict):
    workers: int = Field(
        DEFAULT_MAX_CONCURRENT, ge=1, exclude=True, description="Child processes that parse and chunk."
    )
    parse_timeout: float = Field(300, gt=0, description="Seconds a parser may go without finishing a page.")
    parse_memory_mb: int = Field(4096, ge=64, description="Memory at which a parser is killed.")
    max_file_mb: int = Field(1024, ge=1, description="A larger file is quarantined unread.")
    passwords: Listed[SecretStr] = Field(
        (), exclude=True, description="Passwords to try on locked files. Never stored."
    )
    ocr: bool = Field(True, description="Read scans and images. When off, such pages are held.")
    ocr_language: str = Field("en", description="The language of scanned text.")
    layout_models: ModelPages = Field("off", description="PDF pages for Docling's models: `off`, `flagged` or `all`.")
    include_hidden: bool = Field(False, description="Keep hidden text, sheets and slides.")
    chunk_tokens: int = Field(256, ge=32, description="The most tokens in a chunk, header included.")

    @property
    def parse_options(self) -> ParseOptions:
        passwords = tuple(password.get_secret_value() for password in self.passwords)
        return ParseOptions(passwords, self.ocr, self.ocr_language, self.layout_models, self.include_hidden)
