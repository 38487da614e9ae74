"""The form in which a quote that a person copied out is compared with a document."""

import re
import unicodedata


def letters(text: str) -> str:
    """Without case, spacing or punctuation, and with ligatures and the like spelled out."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
