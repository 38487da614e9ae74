"""Fingerprints: the names under which every stage stores its results."""

import hashlib
import json
from collections.abc import Callable


def fingerprint(*parts: object) -> str:
    """128 bits of SHA-256 over JSON values, the same in every process and release."""
    return _hashed(json.dumps(parts))


def chained(*rest: object) -> Callable[[str], str]:
    """`fingerprint(key, *rest)` as a function of a hexadecimal key, at a quarter of the cost."""
    ending = json.dumps(rest)[1:]
    return lambda key: _hashed(f'["{key}", {ending}')


def vector_key(model: str, enriched: str) -> str:
    """The embed stage's fingerprint: the model's identity and the exact text."""
    return fingerprint(model, enriched)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
