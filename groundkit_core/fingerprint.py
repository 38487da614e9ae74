"""Fingerprints: the names under which every stage stores its results."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """128 bits of SHA-256 over JSON values, the same in every process and release."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def vector_key(model: str, enriched: str) -> str:
    """The embed stage's fingerprint: the model's identity and the exact text."""
    return fingerprint(model, enriched)
