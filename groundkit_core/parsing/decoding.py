"""Bytes to text, however it was saved."""

import chardet


def encoding_of(data: bytes) -> str | None:
    """The name of the codec that reads `data`, or None if it is not text."""
    return chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True, compat_names=False)["encoding"]


def decode(data: bytes) -> str:
    """The text without a byte order mark, and with `\\n` for every line ending. Unreadable bytes become U+FFFD."""
    text = data.decode(encoding_of(data) or "utf-8", errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
