"""Validated text in, unit vectors out."""
