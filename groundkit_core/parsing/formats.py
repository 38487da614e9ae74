"""Which format a file has. Its content decides; its name settles only what content cannot.

Every run imports this module and few resolve a format, so here and in what it imports, patterns compile at first use.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import BinaryIO

from groundkit_core.parsing.credentials import is_credential
from groundkit_core.parsing.decoding import encoding_of
from groundkit_core.parsing.signatures import signed_format

VERSION = 1
"""Raised by any change that gives some file another format, so that known files are resolved again."""

CONTAINERS = frozenset({"zip", "tar", "compressed", "mbox", "eml", "msg"})
"""The formats that have members."""

HEAD_BYTES = 8192
_LEAST_TEXT_SCORE = 0.9
"""Almost any bytes can be decoded as UTF-16, but tables of numbers then come out as control characters."""


def _by_suffix(**suffixes: str) -> dict[str, str]:
    return {suffix: format for format, names in suffixes.items() for suffix in names.split()}


_BINARY_SUFFIXES = _by_suffix(
    pdf="pdf",
    image="png jpg jpeg tif tiff webp bmp gif",
    docx="docx docm dotx dotm",
    pptx="pptx pptm ppsx potx",
    xlsx="xlsx xlsm xltx xltm",
    odt="odt ott",
    ods="ods ots",
    odp="odp otp",
    doc="doc",
    ppt="ppt pps",
    xls="xls",
    rtf="rtf",
    epub="epub",
    msg="msg",
    zip="zip",
    tar="tar tgz tbz2 txz",
    compressed="gz bz2 xz",
)
_TEXT_SUFFIXES = _by_suffix(
    markdown="md markdown mdown mkd mdx qmd rmd",
    html="html htm xhtml shtml",
    asciidoc="adoc asciidoc",
    rst="rst rest",
    xml="xml nxml",
    vtt="vtt srt",
    notebook="ipynb",
    json="json jsonld geojson",
    jsonl="jsonl ndjson",
    yaml="yaml yml",
    csv="csv tsv psv",
    eml="eml mht mhtml",
    code="""asm bash bat c cc cfg cjs clj cmake cmd conf cpp cs css cu cxx dart dockerfile el erl ex exs f90 fs go
        gradle graphql groovy h hcl hpp hs ini java jl js jsonc jsx kt kts less lisp lua m makefile mjs mk ml php pl pm
        properties proto ps1 py pyi r rb rs sass scala scss sh sql svelte swift tex tf toml ts tsx vb vue zig zsh""",
)
_NOT_DOCUMENTS = frozenset(
    """aar apk egg ipa jar npz nupkg pt pth vsix war whl xpi key numbers pages
    cer crt csr dxf eps lock map obj ps stl svg""".split()  # noqa: SIM905
)
"""Programs and application bundles that happen to be zip files, and machine output that happens to be text."""

_CONTROL_BYTES = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_OPENINGS = {
    "jats": _PROLOGUE + r"(?:<!doctype[^>]*(?://NLM//DTD (?:JATS|Journal))|(?:<!doctype[^>]*>\s*)?<article\b.*<front>)",
    "html": _PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]",
    "xml": r"\s*<\?xml\s",
    "vtt": r"WEBVTT(?:\s|$)",
    "notebook": r'\s*\{\s*"(?:cells"\s*:\s*\[\s*\{.*"cell_type"|nbformat")',
    "mbox": r"From \S+ +\w{3} \w{3} [^\n]*\d{4}[^\n]*\n[\w-]+:",
}
"""Openings that outweigh any name."""
_HINTS = {
    "html": _PROLOGUE + r"<(?:table|div|meta|style|title|h1|p)[\s>]",
    "json": r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
    "code": r"#! ?/",
}
"""Openings that count where the name says nothing, or is plainly wrong."""
_HEADER_BLOCK = r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){2,}"
_TRANSPORT_HEADER = r"(?im)^(?:received|message-id|mime-version|return-path):"


def resolve_format(name: str, file: BinaryIO) -> str | None:
    """A key of `PARSERS`, or None if the file is unsupported. Reads little of `file`, and leaves it at its start.

    Junk under a document's extension keeps that format, so that its parser says what is wrong with it.
    """
    basename = name.rstrip("/").rpartition("/")[2].lower()
    suffix = basename.rpartition(".")[2] if "." in basename or basename in ("dockerfile", "makefile") else ""
    try:
        file.seek(0)
        head = file.read(HEAD_BYTES)
        if not head:
            return "text"
        claimed = _BINARY_SUFFIXES.get(suffix)
        signed = signed_format(head, file, claimed)
    finally:
        file.seek(0)
    if suffix in _NOT_DOCUMENTS and signed in (None, "zip"):
        return None
    if signed:
        return signed if signed != "foreign" else None
    text = _as_text(head)
    if text is None:
        return claimed
    return None if is_credential(basename, text) else _text_format(text, _TEXT_SUFFIXES.get(suffix), claimed)


def _as_text(head: bytes) -> str | None:
    """Enough of a reading to recognise markup by, or None for binary data."""
    if len(head.translate(None, _CONTROL_BYTES)) == len(head):
        return head.decode("utf-8-sig", errors="replace")
    from groundkit_core.parsing.legibility import text_score

    encoding = encoding_of(head)
    text = head.decode(encoding, errors="replace").removeprefix("\ufeff") if encoding else ""
    has_words = re.search(r"[ \n]", text) or head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return text if has_words and (text_score(text) or 0) >= _LEAST_TEXT_SCORE else None


def _text_format(text: str, named: str | None, claimed: str | None) -> str:
    if named == "code":
        return named
    if opening := _first_match(_OPENINGS, text):
        return "html" if (opening, named) == ("xml", "html") else opening
    if named:
        return named
    if (headers := re.match(_HEADER_BLOCK, text)) and re.search(_TRANSPORT_HEADER, headers[0]):
        return "eml"
    if claimed is None:
        return _first_match(_HINTS, text) or "text"
    # Programs that "export to Excel" or "to Word" often write a web page or plain text under that extension.
    if claimed in ("xls", "doc") and _first_match(_HINTS, text) == "html":
        return "html"
    if claimed in ("xls", "doc", "msg") and "\n" in text.strip():
        return "csv" if claimed == "xls" else "text"
    return claimed


def _first_match(patterns: dict[str, str], text: str) -> str | None:
    return next((format for format, pattern in patterns.items() if re.match("(?is)" + pattern, text)), None)
