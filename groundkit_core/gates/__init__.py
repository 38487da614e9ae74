"""Verdicts on what may be embedded."""
