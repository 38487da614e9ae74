"""Bytes to text, however it was saved."""

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "euc_kr", "iso2022_jp_2", "koi8-r", "koi8-u"),
    *("iso8859-1", "iso8859-2", "iso8859-15", "mac-roman", "cp850", "cp866"),
)
"""What people's programs write. Each rarer code page that is added takes some short texts from the common ones."""


def encoding_of(data: bytes) -> str | None:
    """The name of the codec that reads `data`, or None if it is not text."""
    import chardet

    return chardet.detect(
        data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )["encoding"]


def decode(data: bytes) -> str:
    """The text without a byte order mark, and with `\\n` for every line ending. Unreadable bytes become U+FFFD."""
    text = data.decode(encoding_of(data) or "utf-8", errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
